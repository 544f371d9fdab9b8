"""Who the players are, by logins, accounts, renames and nicknames."""

import hashlib
import re
import uuid
from collections import defaultdict

import pyarrow as pa

from worldchat.logs.cells import microseconds
from worldchat.logs.formats import matching
from worldchat.logs.formats.clocks import dated
from worldchat.logs.formats.display_names import LABEL, known_player, only_name
from worldchat.logs.formats.format_files import game_file
from worldchat.logs.formats.repeats import ORDERS
from worldchat.logs.identities import Roster, Sighting, account_key
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS

GAME = game_file("minecraft")
TERMS = GAME.expressions
MOBS = frozenset(TERMS["mobs"].split("|"))
ABOUT_NAMES = ("start", "account", "command", "creature")
"""The types of the lines that only tell who is who."""
_SAME_JOIN = 2 * MICROSECONDS


def learn(told: pa.Table, log: LogFile) -> None:
    """Tells the file's roster what the lines that fit a pattern show."""
    if not len(told):
        return
    facts, joins = log.facts, matching.given(matching.where(told, "type", "join"), "former")
    logins = {name.lstrip("*") for name in _distinct(told, "login")} - {"CONSOLE"}
    facts["logins"] = sorted(logins.union(facts.get("logins", ())))
    facts["creatures"] = sorted({*_distinct(told, "creature"), *facts.get("creatures", ())})
    # Those who give or get a ban need never have been online.
    orders = matching.where(told, "type", *ORDERS)
    facts["ordered"] = sorted({*_distinct(orders), *_distinct(orders, "by"), *facts.get("ordered", ())})
    facts["started"] = facts.get("started") or "start" in _distinct(told, "type")
    leaves = (
        re.fullmatch(TERMS["marked_name"], shown)
        for shown in _distinct(matching.where(told, "type", "leave"))
    )
    log.players.update([*logins, *(found[1] for found in leaves if found and found[1] != "CONSOLE")])

    names = {shown: _joining(shown, log) for shown in sorted(_distinct(joins), key=len)}
    log.players.shown |= {shown: name for shown, name in names.items() if name and ">" in shown}
    log.players.update(_distinct(told, "speaker"))
    renamed = {}
    for time, shown, former in _timed(joins, "participant", "former"):
        if former and (name := names[shown]):
            renamed[name] = Sighting(time, name, former=former.lstrip("*"))
    for time, name, given in _timed(matching.where(told, "type", "account"), "login", "uuid"):
        # Without its star, a Bedrock player's name may be another account's.
        if not name.startswith("*") and (account := account_of(name, given)):
            log.players.sight(
                Sighting(time, name, account, renamed.pop(name).former if name in renamed else "")
            )
    for sighting in renamed.values():
        log.players.sight(sighting)
    _learn_nicknames(told, [shown for shown, name in names.items() if name not in facts["logins"]], log)


def _joining(shown: str, log: LogFile) -> str | None:
    """The name that joins holds a team's affixes if the player also logs in without them."""
    shown = re.sub(TERMS["head"], "", shown)
    known = known_player(shown, log.players)
    if known in log.facts["logins"] or not re.fullmatch(TERMS["plain_words"], shown):
        return known
    log.players.update([name := shown.lstrip("~*")])
    return name


def _learn_nicknames(told: pa.Table, strange: list[str], log: LogFile) -> None:
    """From the command that sets one, or from a player who logs in as one name and joins as another."""
    found, joins = [], matching.where(told, "type", "join")
    for time, giver, whose, nick in _timed(matching.given(told, "nick"), "login", "whose", "nick"):
        # A command takes the start of a name for the shortest that fits.
        fits = (name for name in log.facts["logins"] if name.lower().startswith((whose or giver).lower()))
        found.append(
            (time, only_name(re.sub(TERMS["nick_colour"], "", nick)), min(fits, key=len, default=None))
        )
    # Unless the log runs from the server's start, only the mark ~ shows that a name had no login of its own.
    strange = [shown for shown in strange if log.facts["started"] or re.search(r"(?:^|[\] ])~", shown)]
    logins = _timed(matching.given(joins, "login"), "login") if strange else []
    for time, shown in _timed(matching.where(joins, "participant", *strange), "participant"):
        near = {name for moment, name in logins if abs(moment - time) <= _SAME_JOIN}
        found.append((time, only_name(shown), near.pop() if len(near) == 1 else None))
    for time, nick, player in found:
        if nick and player and nick != player and nick.lower() not in ("off", "reset", "none", "clear"):
            log.players.update([nick])
            log.players.sight(Sighting(time, nick, former=player, nickname=True))


def settle_names(logs: list[LogFile]) -> None:
    """Checks each file's names against those that log in. `RedMira` is Mira in a file in which Mira does, and
    the names of pets and programs go into `settled.own`. A name under which someone logs in stays theirs."""
    logins, creatures, seen = (
        {name for log in logs for name in log.facts.get(kind, ())}
        for kind in ("logins", "creatures", "players")
    )
    # Once a log has shown the server's start and a login, nobody is online without having logged in.
    is_checked: dict[str, bool] = defaultdict(bool)
    for log in sorted(logs, key=lambda log: dated(log.facts.get("first", 0), log.settled.shift)):
        own, world = log.facts.get("logins", ()), log.settled.columns["world"]
        is_checked[world] |= bool(own and log.facts["started"])
        sightings, log.settled.own = [Sighting(*entry) for entry in log.facts["sightings"]], []
        named = {sighting.name for sighting in sightings}.union(logins, log.facts.get("ordered", ()))
        for shown in sorted(set(log.facts["names"]) - named):
            if shown not in creatures and (name := _without_affix(shown, own, is_checked[world])):
                sightings.append(Sighting(0, shown, former=name, nickname=True))
            elif (is_checked[world] or shown in creatures) and (shown not in seen or LABEL.fullmatch(shown)):
                log.settled.own.append(shown)
        log.facts["names"] = [name for name in log.facts["names"] if name not in log.settled.own]
        log.facts["sightings"] = [one for one in sightings if not (one.nickname and one.name in logins)]


def _without_affix(shown: str, logins: list[str], is_checked: bool) -> str | None:
    """A rank or a team that only its colour set apart ends at a seam."""
    seams = [seam.start() for seam in re.finditer(TERMS["seam"], shown)]
    parts = [shown[seam:] for seam in seams] + [
        shown[:seam].rstrip("_") for seam in seams[::-1] if is_checked
    ]
    parts += [name for name in logins if is_checked and name.lower() == shown.lower()]
    return next((part for part in parts if len(part) > 2 and part in logins), None)


def is_tag(tag: str, players: Roster) -> bool:
    """A team's prefix looks like the `/say` of a player or of the console."""
    is_typed = tag.lower() in ("server", "rcon", "console", "@") or players.find(tag)
    return not is_typed or bool(re.fullmatch(TERMS["head"], f"[{tag}]"))


def known_subject(shown: str, players: Roster) -> str | None:
    """The known player with whom a line of the server's begins, unless someone typed the line."""
    if (plugin := re.match(r"(\w+) ?[>»] ", shown)) and is_tag(plugin[1], players):
        shown = shown[plugin.end() :]
    typed = shown.startswith("* ") or re.search(
        r"[:>»]", re.sub(r"\[[^\]]*\]|(?<=.)<[^<>]*>", "", shown).lstrip("»>")
    )
    if typed or (shown.startswith("[") and not is_tag(shown[1:].split("]")[0], players)):
        return None
    return known_player(shown, players)


def subject(shown: str, players: Roster) -> str | None:
    """A name that stands alone needs no other witness until `settle_names`."""
    name = only_name(shown) or shown
    if re.fullmatch(r"[~*]?\.?[\w-]+", shown) and (name in players.names or "-" not in name):
        return name if not re.fullmatch(TERMS["no_players"], name) or name in players else None
    return known_subject(shown, players) or (name if re.fullmatch(r"\w[\w-]+", shown) else None)


def _distinct(rows: pa.Table, column: str = "participant") -> list[str]:
    return rows[column].unique().drop_null().to_pylist()


def _timed(rows: pa.Table, *columns: str) -> list[tuple]:
    rows = matching.given(rows, "time")
    return list(zip(microseconds(rows).tolist(), *(rows[name].to_pylist() for name in columns), strict=True))


def account_of(name: str, given: str | None) -> str:
    """Empty for the id that a server which checks no accounts makes from the name, and so tells no more."""
    digest = hashlib.md5(f"OfflinePlayer:{name}".encode(), usedforsecurity=False).digest()
    plain = (given or "").lower().replace("-", "")
    return "" if plain in ("", uuid.UUID(bytes=digest, version=3).hex) else account_key(plain)
