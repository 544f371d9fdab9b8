"""Who the players are, by logins, accounts, renames and nicknames."""

import hashlib
import re
import uuid

import pyarrow as pa

from worldchat.logs.cells import microseconds
from worldchat.logs.formats.clocks import edge
from worldchat.logs.formats.display_names import LABEL, known_player, only_name
from worldchat.logs.formats.format_files import game_file
from worldchat.logs.formats.matching import where
from worldchat.logs.formats.repeats import ORDERS
from worldchat.logs.identities import Sighting, account_key
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS

GAME = game_file("minecraft")
TERMS = GAME.expressions
MOBS = frozenset(TERMS["mobs"].split("|"))
ABOUT_NAMES = ("start", "account", "command", "creature")
"""The types of the lines that only tell who is who."""
_SAME_JOIN = 2 * MICROSECONDS


def learn(told: pa.Table, bridged: pa.Table, log: LogFile) -> None:
    """Tells the file's roster what the lines that fit a pattern show."""
    roster, about = log.players, told.select(["type", "participant", "by"])
    orders = where(about, "type", *ORDERS)
    found = {
        "logins": {name.lstrip("*") for name in _distinct(told, "login")} - {"CONSOLE"},
        "creatures": _distinct(told, "creature"),
        "ordered": _distinct(orders) | _distinct(orders, "by"),  # They need never have been online.
        "started": _distinct(told, "type") & {"start"},
    }
    log.facts |= {kind: sorted(names.union(log.facts.get(kind, ()))) for kind, names in found.items()}
    leaves = (re.fullmatch(TERMS["marked_name"], shown) for shown in _distinct(where(about, "type", "leave")))
    roster.update(found["logins"] | {leave[1] for leave in leaves if leave} - {"CONSOLE"})

    # The game's own announcements. In most, the former name is empty.
    joins = timed(told, "participant", "former")
    joining = dict.fromkeys(shown for _, shown, _ in joins)
    names = {shown: _joining(shown, log) for shown in sorted(joining, key=len)}
    roster.shown |= {shown: name for shown, name in names.items() if name and ">" in shown}
    roster.update(_distinct(bridged, "speaker"))
    renamed = {
        name: Sighting(time, name, former=former.lstrip("*"))
        for time, shown, former in joins
        if former and (name := names[shown])
    }
    for time, name, given in timed(told, "login", "uuid"):
        # Without its star, a Bedrock player's name may be another account's.
        if not name.startswith("*") and (account := account_of(name, given)):
            roster.sight(Sighting(time, name, account, renamed.pop(name).former if name in renamed else ""))
    for sighting in renamed.values():
        roster.sight(sighting)
    _learn_nicknames(told, [shown for shown, name in names.items() if name not in log.facts["logins"]], log)


def _joining(shown: str, log: LogFile) -> str | None:
    """The name that joins holds a team's affixes if the player also logs in without them."""
    known = known_player(shown := re.sub(TERMS["head"], "", shown), log.players)
    if known in log.facts["logins"] or not re.fullmatch(TERMS["plain_words"], shown):
        return known
    log.players.update([name := shown.lstrip("~*")])
    return name


def _learn_nicknames(told: pa.Table, strange: list[str], log: LogFile) -> None:
    """From the command that sets one, or from a player who logs in as one name and joins as another."""
    found = []
    for time, giver, whose, nick in timed(told, "login", "whose", "nick"):
        # A command takes the start of a name for the shortest that fits.
        fits = (name for name in log.facts["logins"] if name.lower().startswith((whose or giver).lower()))
        name = only_name(re.sub(TERMS["nick_colour"], "", nick))
        found.append((time, name, min(fits, key=len, default=None)))
    # Unless the log runs from the server's start, only the mark ~ shows that a name had no login of its own.
    if strange := [shown for shown in strange if log.facts["started"] or re.search(r"(?:^|[\] ])~", shown)]:
        logins = timed(joins := where(told, "type", "join"), "login")
        for time, shown in timed(where(joins, "participant", *strange), "participant"):
            near = {name for moment, name in logins if abs(moment - time) <= _SAME_JOIN}
            found.append((time, only_name(shown), near.pop() if len(near) == 1 else None))
    for time, nick, player in found:
        if nick and player and nick != player and nick.lower() not in ("off", "reset", "none", "clear"):
            log.players.update([nick])
            log.players.sight(Sighting(time, nick, former=player, nickname=True))


def settle_names(logs: list[LogFile]) -> None:
    """Checks each file's names against those that log in. `RedMira` is Mira in a file in which Mira does, and
    the names of pets and programs go into `settled.own`. A name under which someone logs in stays theirs."""
    kinds = ("logins", "creatures", "players")
    logins, creatures, seen = ({name for log in logs for name in log.facts.get(kind, ())} for kind in kinds)
    checked: set[str] = set()
    for log in sorted(logs, key=lambda log: edge(log, "first")):
        own_logins, world = log.facts.get("logins", ()), log.settled.columns["world"]
        # Once a log has shown the server's start and a login, nobody is online without having logged in.
        checked |= {world} if own_logins and log.facts["started"] else set()
        sightings, log.settled.own = [Sighting(*entry) for entry in log.facts["sightings"]], []
        named = {sighting.name for sighting in sightings}.union(logins, log.facts.get("ordered", ()))
        for shown in sorted(set(log.facts["names"]) - named):
            if shown not in creatures and (name := _without_affix(shown, own_logins, world in checked)):
                sightings.append(Sighting(0, shown, former=name, nickname=True))
            elif (world in checked or shown in creatures) and (shown not in seen or LABEL.fullmatch(shown)):
                log.settled.own.append(shown)
        log.facts["names"] = [name for name in log.facts["names"] if name not in log.settled.own]
        log.facts["sightings"] = [one for one in sightings if not (one.nickname and one.name in logins)]


def _without_affix(shown: str, logins: list[str], is_checked: bool) -> str | None:
    """A rank or a team that only its colour set apart ends at a seam."""
    seams = [seam.start() for seam in re.finditer(TERMS["seam"], shown)]
    parts = [shown[seam:] for seam in seams]
    if is_checked:
        parts += [shown[:seam].rstrip("_") for seam in reversed(seams)]
        parts += [name for name in logins if name.lower() == shown.lower()]
    return next((part for part in parts if len(part) > 2 and part in logins), None)


def _distinct(rows: pa.Table, column: str = "participant") -> set[str]:
    return set(rows[column].unique().drop_null().to_pylist())


def timed(rows: pa.Table, *columns: str) -> list[tuple]:
    """The time and the columns of the rows that have all of them."""
    rows = rows.select(["time", *columns]).drop_null()
    return list(zip(microseconds(rows).tolist(), *(rows[name].to_pylist() for name in columns), strict=True))


def first_key(forms: dict[str, str], around: str, text: str) -> str | None:
    """The key of the first expression that is found in the text, with `around` around it."""
    return next((key for key, form in forms.items() if re.search(around.format(form), text)), None)


def account_of(name: str, given: str | None) -> str:
    """Empty for the id that a server which checks no accounts makes from the name, and so tells no more."""
    digest = hashlib.md5(f"OfflinePlayer:{name}".encode(), usedforsecurity=False).digest()
    plain = (given or "").lower().replace("-", "")
    return "" if plain in ("", uuid.UUID(bytes=digest, version=3).hex) else account_key(plain)
