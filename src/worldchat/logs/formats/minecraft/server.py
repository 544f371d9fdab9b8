"""A server's log lines, and its folder as one world.

2011-02-05 20:07:23 [INFO] <Mira> hello
[20:07:23] [Server thread/INFO]: <Mira> hello
[20:07:23 INFO]: <Mira> hello
[05Feb2021 20:07:23.120] [Server thread/INFO] [net.minecraft.server.MinecraftServer/]: <Mira> hello
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.minecraft import events, players
from worldchat.logs.formats.minecraft.chat import AWAY, Chat
from worldchat.logs.formats.minecraft.client import ChatBox
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import CLOCK, MONTHS, Calendar, day_number, settle_dates
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

# Forge spells the month in the machine's language. Unless that is English, the date is left unread.
_DATE = rf"(?P<date>\d{{4}}-\d\d-\d\d|\d\d(?i:{'|'.join(MONTHS)})t?\.?\d{{4}})[ T]|\d\d[^ :\]]+\d{{4}} "
_LEVEL = "INFO|WARN(?:ING)?|ERROR|SEVERE|FATAL|DEBUG|TRACE|FINE[A-Z]*"
_STAMP = rf"[>\s]*\[?(?:{_DATE})?(?P<clock>{CLOCK})\]? \[?(?P<thread>(?:[^\]]*/)?(?:{_LEVEL}))\]"
_LOGGER = r"(?: \[(?P<logger>[^\]]*)\]:|:| \(Minecraft[^)]*\)| \[Minecraft(?:-Server)?\])?"
_MARKS = r"(?:System chat: )?(?:\[Not Secure\] )?"
_PREFIX = rf"{_STAMP}{_LOGGER} ?{_MARKS}"
# RE2 reads this in one pass, several times as fast.
_USUAL_PREFIX = rf"\[(?P<clock>\d\d:\d\d:\d\d)\] \[(?P<thread>[^\]]*)\]: {_MARKS}"
_OWN_WORDS = re.compile(
    r"thread[^\]]*/[A-Z]+\]|minecraft|bukkit|\]:? <\S|logged in with|the game|keep up", re.I
)
# Section signs, as they are or decoded twice or not at all, and a terminal's codes that lost their escape.
_COLOUR = r"(?i)(?:[ÂВ]?§|┬º|\x7f|\x{FFFD})[0-9a-fk-orx]|\[\d+(?:;\d+)+m|\[0?m$"
# Where a code page lacks the section sign it is written as `?`, and a plugin may leave its own `&`. These are
# also punctuation, so they count only in a line that shows one before its text, and only at a word's edge.
_LOST_CODE = r"(?:[?&](?:[0-9a-fk-or]|#[0-9a-fA-F]{6}))+"
_LOST_COLOURS = rf"^(?:(?:[^:>]*[^\w:>?&])?{_LOST_CODE}|[^:> ]*\?r\W|<[^>]*> ?\?r.*\?r$)"
# What the server says of players all day, and is of no use.
_ROUTINE = (
    r"^\[[^\]:]*: [^\[\]]*(?:\[[^\]]*\][^\[\]]*)*\]$| (?:issued server|tried) command: |^UUID of player |GameProfile@"
    r"| lost connection\b|^Disconnecting |^(?:De-)?[Oo]pped |^Made \S+ (?:no longer )?a server operator$"
    r"| moved (?:too quickly|wrongly)!|^Named entity |^Villager \w+\[|^There are \d+"
    r"|^(?:From|To) [^:]*: |^\S+ whispers? |^[^:>]* -> "
)
_COMMAND = (
    r"(?i)^(?:(.*?(?:command|cmd)\]?(?: \S+)?:? +/?[\w:-]+)|(\S+ whispers?|(?:From|To) [^:]*:)"
    r"|(\[[^\]: ]+:)|([^/]*[ :]/[a-z]+)"
    r"|(.*?) -> .*|(.*spy\W).*|.*(<--\[HERE\]))(?: .*)?$"
)
_WITHIN_SERVER = re.compile(r"(?:(?:old|archived?)[-_ ]?)?logs?|old|archives?|[\d._-]+", re.IGNORECASE)


def _day(date: str) -> int | None:
    return day_number(*date.split("-")) if "-" in date else day_number(date[-4:], date[2:5], date[:2])


def detect(log: LogFile) -> float:
    """Many programs begin their lines in one of these ways, so without the game's words it is a weak guess."""
    sure = matching.confidence(log, f"^{_STAMP}")
    return sure if sure and _OWN_WORDS.search(log.head) else min(sure, 0.3)


def read(log: LogFile) -> Iterator[Batch]:
    calendar, chat, box = Calendar(log, _day), Chat(log.players), ChatBox()
    for lines in log.lines():
        calendar.read_days(lines)
        rows = _with_origins(box.as_server_lines(calendar.stamp(_entries(_colourless(lines)))))
        typed = pc.or_(pc.starts_with(rows["body"], "<"), rows["chatty"])
        system = rows.filter(pc.invert(typed))
        notable = matching.having(system, f"{players.SIGN}|{events.SIGN}")
        players.learn_players(notable, log)

        routine = pc.match_substring_regex(system["body"], _ROUTINE)
        rest = pa.concat_tables([rows.filter(typed), system.filter(pc.invert(routine))])
        rest = matching.kept(rest, rest["info"])
        sure = chat.in_own_form(rest)
        happened = events.events(matching.without(notable, sure), log.players)
        rest = matching.without(rest, sure, happened)
        rest = matching.with_columns(
            rest, threaded=rest["chatty"], chatty=pc.or_(rest["chatty"], rest["boxed"])
        )
        said = chat.messages(sure, rest, bool(pc.any(rows["chatty"]).as_py()))
        rest = matching.without(rest, said)
        reworded = events.reworded_deaths(rest.filter(pc.invert(rest["threaded"])), happened, log)
        happened = matching.stack([happened, reworded], "type", "name", "participants")

        rest = matching.lacking(rest.filter(pc.or_(rest["own"], rest["threaded"])), rf"^\* .* {AWAY}")
        context = matching.spread(rows, lines, "time", "body", "chatty")
        context = matching.with_columns(
            context, routine=~np.isin(lines.numbers, rest["line"].to_numpy(), kind="table")
        )
        yield Batch(said, happened, None, lines, context, conceal=_without_arguments)


def _colourless(lines: Lines) -> pa.Table:
    rows = matching.rows_of(lines)
    return matching.with_columns(rows, body=matching.rewrite(rows["body"], _COLOUR, _COLOUR, ""))


def _with_origins(rows: pa.Table) -> pa.Table:
    """Says of each line whether it is from a chat thread, from the game and not a mod, and to all players."""

    def having(column: str, pattern: str) -> pa.Array:
        return map_distinct(rows[column], lambda text: bool(re.search(pattern, text)), "bool")

    edges = rf"(^|[^\w?&]){_LOST_CODE}|{_LOST_CODE}($|[^\w?&])"
    return matching.with_columns(
        rows.select(["line", "time", "boxed"]),
        body=matching.rewrite(rows["body"], _LOST_COLOURS, edges, r"\1\2", times=2),
        chatty=having("thread", "(?i)(?<!voice)chat"),
        info=having("thread", "INFO$"),
        own=having("logger", "(?i)^$|minecraft(?!forge)|chat(?<!voicechat)"),
        broadcast=having("logger", "(?:Dedicated|Minecraft)Server"),
    )


def _entries(rows: pa.Table) -> pa.Table:
    """The lines that have a prefix, with its `date`, `clock` and `thread` apart from their `body`."""
    usual = matching.split_prefix(rows, _USUAL_PREFIX)
    if len(matching.having(matching.without(rows, usual), f"^{_STAMP}")):
        return matching.split_prefix(rows, _PREFIX)
    return matching.with_columns(usual, date="", logger="")


def _without_arguments(bodies: pa.Array) -> pa.Array:
    """Cuts lines where a command's arguments or a private message would begin."""
    return matching.rewrite(bodies, _COMMAND, _COMMAND, r"\1\2\3\4\5\6\7")


def server_folder(path: Path) -> Path:
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100 (a link to a log belongs where the link is)
    for above in (folder, *folder.parents):
        if not _WITHIN_SERVER.fullmatch(above.name):
            return folder
        # Numbered folders are years or months only inside a folder of logs. Else they may be servers.
        if any(map(str.isalpha, above.name)):
            return above.parent.parent if above.parent.name.lower() == "logs" else above.parent
    return folder


def settle(logs: list[LogFile]) -> None:
    players.settle_nicknames(logs)
    events.note_guessed_deaths(logs)
    servers: dict[Path | str, list[LogFile]] = defaultdict(list)
    for log in logs:
        servers[log.world or server_folder(log.path)].append(log)
    names = Counter(Path(server).name for server in servers)
    for server, own in servers.items():
        settle_dates(own, guess=True)
        name = Path(server).name
        for log in own:
            log.settled.columns["world"] = name if name and names[name] == 1 else str(server)


FORMAT = Format(detect, read, settle, link_events=events.link_sessions)
