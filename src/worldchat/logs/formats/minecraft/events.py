"""Players' deaths, kills, advancements, comings and goings, and the server's lag and crashes."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct, microseconds, with_columns
from worldchat.logs.formats.minecraft import deaths
from worldchat.logs.formats.minecraft.players import ACCOUNT, JOINED, LOGIN
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.display_names import SHOWN, known_player, only_name
from worldchat.logs.formats.shared.repeats import REMOVALS, by_player, without_repeats
from worldchat.logs.identities import Roster
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS
from worldchat.wording import counted

RECONNECT = 60 * MICROSECONDS
_ADVANCEMENT = (
    r" has (?:made the advancement|reached the goal|completed the challenge|just earned the achievement) "
)
_OF_PLAYERS = (
    ("join", f"{ACCOUNT}{LOGIN}"),
    ("join", f"(?P<shown>{SHOWN}){JOINED}"),
    ("leave", f"{ACCOUNT} lost connection:"),
    ("leave", rf"(?P<shown>{SHOWN}) left the game\.?$"),
    ("advancement", rf"(?P<shown>[^<]+?){_ADVANCEMENT}(?:[^\[]*\[(?P<name>.*?)\]*$)?"),
)
_OF_SERVER = {
    "lag": r"Can't keep up!|The server has not responded for \d+ seconds",
    "crash": "Encountered an unexpected exception|Unexpected exception$|This crash report has been saved"
    "|Considering it to be crashed|The server has stopped responding!",
}
_REMOVAL_SIGN = r"(?i:kick|\bbann(?:ed|ing)|tempbann|idl(?:e for|ing)|flying)"
# The game's own reports, of an operator or the console, and then those of plugins.
_ORDERED = re.compile(
    r"(?:\[[^\]:]+: |\w+: )?(?P<verb>Kicked|Banned|Kicking|Banning) (?:player )?(?!IP\b|ip\b|all\b)"
    r"(?P<shown>[^:]+?)(?: from the game\b.*|: .*|\]?)"
)
_REMOVED = r"(?:temporarily |permanently |temp-?|IP[ -])?(?P<verb>kicked|banned)"
_ANNOUNCED = [
    re.compile(
        rf"(?:\[\w+\] |(?P<plugin>\w+) ?[>»] )?{form}(?:[.!]| (?:for|by|from|with|because|until|permanently)\b.*|: .*)?"
    )
    for form in (
        rf"(?:Player )?(?P<by>\S+) (?:has )?{_REMOVED} (?P<shown>\S+?)",
        rf"(?:Player )?(?P<shown>\S+) (?:was|has been|got) {_REMOVED}(?: by (?P<by>\w+))?",
    )
]
_FROM_A_GROUP = re.compile(
    r"(?i)(?:(?! for )[^:])* from (?:\w+ )?(?:party|town|nation|faction|guild|clan|team|island|plot|claim|channel)"
)
_THROWN_OUT = re.compile(
    r"(?P<shown>[^\[(<:/]+) lost connection: .{0,60}?(?:(?P<ban>(?<!be )\bbanned)|(?P<flying>flying)"
    r"|(?P<idle>idle for too long|idling)|(?P<spam>spam)|kicked)",
    re.IGNORECASE,
)
SIGN = "|".join([_ADVANCEMENT, _REMOVAL_SIGN, f" {deaths.DEATH}", f"^(?:{'|'.join(_OF_SERVER.values())})"])
# The lines that tell of one event come within this many seconds of each other.
_ONE_EVENT = {"join": 10, "leave": 10, "crash": 60}
_NO_PLAYERS = deaths.MOBS | {
    "Server",
    "Thread",
    "Connection",
    "Process",
    "Task",
    "Player",
    "Entity",
    "Someone",
}
_EVENT = pa.struct({"type": pa.string(), "name": pa.string(), "participants": pa.list_(pa.string())})
_DEATH_LINE = rf"(?P<shown>[^<]{{1,120}}?) (?={deaths.DEATH})"


def events(rows: pa.Table, players: Roster) -> pa.Table:
    """A row for each line that tells of an event in the game's own words, and two for a kill."""
    found = []
    for kind, pattern in _OF_PLAYERS:
        told = matching.matches(rows, f"^{pattern}")
        player = map_distinct(told["shown"], lambda shown: _subject(shown, players))
        told = matching.with_columns(told, type=kind, participants=matching.singletons(player))
        found.append(told.filter(player.is_valid()))
    for kind, pattern in _OF_SERVER.items():
        found.append(matching.with_columns(matching.having(rows, f"^(?:{pattern})"), type=kind))
    found.append(_told(matching.having(rows, f" {deaths.DEATH}"), lambda line: _death(line, players)))
    found.append(_told(matching.having(rows, _REMOVAL_SIGN), lambda line: _removal(line, players)))
    return matching.stack(found, *_EVENT.names)


def reworded_deaths(rows: pa.Table, happened: pa.Table, log: LogFile) -> pa.Table:
    """The deaths that a plugin or mod tells of in its own words, unless the game tells of them too."""
    players, broadcast = log.players, rows["broadcast"]
    worded = _told(matching.having(rows, deaths.REWORDED), lambda line: deaths.reworded(line, players))
    guessed = _told(
        matching.without(rows.filter(broadcast), worded), lambda line: deaths.guessed(line, players)
    )
    if len(guessed):
        log.facts.setdefault("guessed deaths", [guessed["line"][0].as_py(), 0])[1] += len(guessed)
    found = matching.stack([worded, guessed], *_EVENT.names)
    if not len(found):
        return found
    known, own = (_victims(table) for table in (happened, found))
    near = {(name, second + step) for name, second, _ in known for step in (-1, 0, 1)}
    again = [line for name, second, line in own if (name, second) in near]
    return found.filter(np.isin(found["line"].to_numpy(), again, invert=True))


def note_guessed_deaths(logs: list[LogFile]) -> None:
    if own := [log for log in logs if "guessed deaths" in log.facts]:
        lines = counted(sum(log.facts["guessed deaths"][1] for log in own), "line")
        own[0].note(
            f"A mod's own words about a player were taken for a death in {lines}, such as {own[0].path}, "
            f"line {own[0].facts['guessed deaths'][0]}."
        )


def _victims(found: pa.Table) -> list[tuple[str, int, int]]:
    died = found.filter(pc.field("type") == "death").filter(pc.field("time").is_valid())
    columns = (pc.list_flatten(died["participants"]).to_pylist(), microseconds(died) // MICROSECONDS)
    return list(zip(*columns, died["line"].to_pylist(), strict=True))


def _told(rows: pa.Table, read: Callable[[str], list[deaths.Event]]) -> pa.Table:
    lists = map_distinct(rows["body"], read, pa.list_(_EVENT))
    rows = rows.select(["line", "time"]).take(pc.list_parent_indices(lists))
    return with_columns(rows, **dict(zip(_EVENT.names, lists.flatten().flatten(), strict=True)))


def _subject(shown: str, players: Roster) -> str | None:
    """A name that stands alone needs no other witness."""
    name = only_name(shown) or shown
    if re.fullmatch(r"[~*]?\.?[\w-]+", shown) and (name in players.names or "-" not in name):
        return name if name not in _NO_PLAYERS or name in players else None
    return deaths.subject(shown, players) or (name if re.fullmatch(r"\w[\w-]+", shown) else None)


def _death(line: str, players: Roster) -> list[deaths.Event]:
    if not (found := re.match(_DEATH_LINE, line)) or not (victim := _subject(found["shown"], players)):
        return []
    return deaths.events_of(victim, *deaths.cause_of(line[found.end() :], players))


def _removal(line: str, players: Roster) -> list[deaths.Event]:
    """An operator's reason is their own text, and is not read."""
    if found := _THROWN_OUT.match(line):
        name, reason = _subject(found["shown"], players), found.lastgroup
        why = reason if reason in ("flying", "idle", "spam") else None
        return [("ban" if reason == "ban" else "kick", why, [name])] if name else []
    if found := _ORDERED.fullmatch(line):
        is_order = True
    elif found := next(filter(None, (form.fullmatch(line) for form in _ANNOUNCED)), None):
        tag = line[1:].split("]")[0] if line.startswith("[") else found["plugin"]
        forged = line.startswith("* ") or (tag and not deaths.is_tag(tag, players))
        # The game repeats `for floating` until the player is gone, and a plugin may let them stay.
        if forged or "for floating" in line or _FROM_A_GROUP.match(line):
            return []
        is_order = bool(found["by"]) and (found["by"].lower() == "console" or found["by"] in players)
    else:
        return []
    kind = "ban" if found["verb"].lower().startswith("ban") else "kick"
    # Whoever is banned may not have been online since the logs began.
    offline = is_order and kind == "ban" and re.fullmatch(r"\.?\w{3,16}", found["shown"])
    name = found["shown"] if offline else known_player(found["shown"], players)
    return [(kind, None, [name])] if name else []


def link_sessions(events: pa.Table) -> pa.Array:
    """Keeps one of the lines that tell of an event, and turns a leave that a join follows into a `reconnect`."""
    types = without_repeats(events, _ONE_EVENT, *REMOVALS)
    rows, kind, player = by_player(with_columns(events, type=types), ["leave", "join"])
    pair = (np.diff(kind) == 1) & (np.diff(player) == 0) & (np.diff(microseconds(events)[rows]) <= RECONNECT)
    left, back = np.zeros((2, len(events)), bool)
    left[rows[:-1][pair]] = back[rows[1:][pair]] = True
    return pc.if_else(back, None, pc.if_else(left, "reconnect", types))
