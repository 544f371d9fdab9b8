"""The lines that show who the players are: logins, accounts, renames and nicknames."""

import hashlib
import re
import uuid

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import microseconds
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.display_names import NAME, known_player, only_name
from worldchat.logs.identities import Sighting, account_key
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS

# An account's own name. Bedrock players' have a mark before them, and may hold spaces.
ACCOUNT = rf"(?P<shown>[*+!#$%^@=]?{NAME}(?: {NAME}){{0,2}})"
LOGIN = r" ?\[.*\] logged in(?: with entity id|$)"
JOINED = r"(?: \(formerly known as (?P<former>[^)]*)\))? joined the game\.?$"
_UUID = rf"^UUID of player {ACCOUNT} is (?P<uuid>[0-9a-fA-F-]{{32,36}})"
_AFTER_OWN_NAME = {LOGIN: "["} | {end: end for end in (" lost connection:", " issued server command: ")}
_NICK = (
    rf"^{ACCOUNT} issued server command: /(?:essentials:|cmi )?e?nick(?:name)? (?:set )?"
    r"(?:(?P<whose>\S+) )?(?P<nick>\S+)$"
)
_NICK_COLOUR = r"(?i)&(?:#[0-9a-f]{6}|[0-9a-fk-or])|<[^<>]*>"
# Where a name may begin after a rank that only its colour set apart.
_SEAM = re.compile(r"(?<=\w\w)(?=[A-Z])|(?<=[^ -~])(?=[ -~])")
_SAME_JOIN = 2 * MICROSECONDS
SIGN = r"^UUID of player |\] logged in| lost connection:| issued server command: | (?:joined|left) the game"


def learn_players(rows: pa.Table, log: LogFile) -> None:
    """Tells the file's roster what the lines show."""
    accounts = matching.matches(rows, _UUID)
    heads = [
        pc.list_element(pc.split_pattern(matching.having(rows, sign)["body"], end, max_splits=1), 0).unique()
        for sign, end in _AFTER_OWN_NAME.items()
    ]
    own = matching.matches(pa.table({"body": pa.concat_arrays(heads)}), f"^{ACCOUNT} ?$")
    logins = {name.lstrip("*") for table in (accounts, own) for name in table["shown"].unique().to_pylist()}
    log.facts["logins"] = sorted(logins.union(log.facts.get("logins", ())) - {"CONSOLE"})
    log.players.update(logins - {"CONSOLE"})

    joins = matching.matches(rows, f"^(?P<shown>[^<:]+?){JOINED}")
    leaves = matching.matches(rows, rf"^[~*]?(?P<shown>{NAME}) left the game\.?$")
    log.players.update(leaves["shown"].unique().to_pylist())
    shown = sorted(joins["shown"].unique().to_pylist(), key=len)
    names = {text: _joining(text, log) for text in shown}
    renamed = {}
    for time, text, former in _timed(matching.having(joins, ".", "former"), "shown", "former"):
        if name := names[text]:
            renamed[name] = Sighting(time, name, former=former.lstrip("*"))
    for time, name, given in _timed(accounts, "shown", "uuid"):
        # Without its star, a Bedrock player's name may be another account's.
        if not name.startswith("*") and (account := account_of(name, given)):
            former = renamed.pop(name).former if name in renamed else ""
            log.players.sight(Sighting(time, name, account, former))
    for sighting in renamed.values():
        log.players.sight(sighting)
    _learn_nicknames(rows, joins, log)


def _joining(shown: str, log: LogFile) -> str | None:
    """The name that joins holds a team's affixes if the player also logs in without them."""
    known = known_player(shown, log.players)
    if known in log.facts["logins"] or not re.fullmatch(r"[~*+!#$%^@=]?\.?[\w-]+(?: [\w-]+){0,2}", shown):
        return known
    log.players.update([name := shown.lstrip("~*")])
    return name


def _learn_nicknames(rows: pa.Table, joins: pa.Table, log: LogFile) -> None:
    """From the command that sets one, or from a player who logs in as one name and joins as `~another`."""
    found = []
    commands = matching.matches(rows, _NICK)
    for time, giver, whose, nick in _timed(commands, "shown", "whose", "nick"):
        # A command takes the start of a name for the shortest that fits.
        fits = (name for name in log.facts["logins"] if name.lower().startswith((whose or giver).lower()))
        found.append((time, only_name(re.sub(_NICK_COLOUR, "", nick)), min(fits, key=len, default=None)))
    if len(marked := matching.having(joins, r"(?:^|[\] ])~", "shown")):
        logins = _timed(matching.matches(rows, f"^{ACCOUNT}{LOGIN}"), "shown")
        for time, shown in _timed(marked, "shown"):
            near = {name for moment, name in logins if abs(moment - time) <= _SAME_JOIN}
            found.append((time, only_name(shown), near.pop() if len(near) == 1 else None))
    for time, nick, player in found:
        if nick and player and nick != player and nick.lower() not in ("off", "reset", "none", "clear"):
            log.players.update([nick])
            log.players.sight(Sighting(time, nick, former=player, nickname=True))


def settle_nicknames(logs: list[LogFile]) -> None:
    """`RedMira` is Mira in a file in which Mira logs in. But a name under which someone logs in stays theirs."""
    logins = {name for log in logs for name in log.facts.get("logins", ())}
    for log in logs:
        sightings = [Sighting(*entry) for entry in log.facts["sightings"]]
        own = set(log.facts.get("logins", ()))
        for shown in set(log.facts.get("names", ())) - logins - {seen.name for seen in sightings}:
            ends = (shown[seam.start() :] for seam in _SEAM.finditer(shown[:-2]))
            if name := next(filter(own.__contains__, ends), None):
                sightings.append(Sighting(0, shown, former=name, nickname=True))
        log.facts["sightings"] = [seen for seen in sightings if not (seen.nickname and seen.name in logins)]


def _timed(rows: pa.Table, *columns: str) -> list[tuple]:
    rows = rows.filter(rows["time"].is_valid())
    return list(zip(microseconds(rows).tolist(), *(rows[name].to_pylist() for name in columns), strict=True))


def account_of(name: str, given: str | None) -> str:
    """Empty for the id that a server which checks no accounts makes from the name, and so tells no more."""
    digest = hashlib.md5(f"OfflinePlayer:{name}".encode(), usedforsecurity=False).digest()
    plain = (given or "").lower().replace("-", "")
    return "" if plain in ("", uuid.UUID(bytes=digest, version=3).hex) else account_key(plain)
