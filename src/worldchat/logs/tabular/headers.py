"""Which of a table's columns is which."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from worldchat.logs.cells import header_key

_PLAYER = "player playername username user nickname nick charactername character"
_PLACE = "{0} pos{0} position{0} {0}pos {0}position loc{0} location{0} coord{0} {0}coord {0}coordinate"
_SHARED = {
    "time": "time timestamp datetime ts stamp timeutc timestamputc datetimeutc utc createdat created "
    "createdutc sentat sent loggedat eventtime messagetime unixtime epoch timestampms timems epochms when date",
    "world": "world worldname server servername shard realm match matchid room roomid worldid serverid",
    "x": _PLACE.format("x"),
    "y": _PLACE.format("y") + " " + _PLACE.format("z"),
}
# The usual names of each column, the surest first.
USUAL = {
    "chat": _SHARED
    | {
        "text": "text message msg content body messagetext chattext chatmessage chat utterance said comment",
        "speaker": f"speaker speakername sender sendername author authorname authorusername {_PLAYER} from "
        "name displayname who speakerid playerid",
        "channel": "channel channelname chan chatchannel chattype",
        "recipient": "recipient recipientname to receiver",
        "id": "id messageid msgid",
    },
    "events": _SHARED
    | {
        "type": "type eventtype event kind action",
        "participants": f"participants players party members participant {_PLAYER}",
        "name": "name eventname monster mob boss target",
        "id": "id eventid",
        "by": "by issuedby issuer bannedby kickedby moderator admin staff",
        "reason": "reason",
    },
}
REQUIRED = {"chat": ("time", "speaker", "text"), "events": ("time", "type")}
ONE_PLAYER = {"participant", *_PLAYER.split()}
# Without a column of participants, each of these holds one.
_SIDES = ("killer", "attacker", "victim", "assister", "buyer", "seller", "winner", "loser")
_DAYS = ("date", "day")


def match_columns(header: Sequence[str], kind: str, chosen: Mapping[str, Any]) -> dict[str, list[str]]:
    """The headers of each column that is found. `time` may have a date and a clock, `participants` any number.

    The user's choice comes first. A file that lacks it may still have a usual name.
    """
    return _matched(tuple(header), kind, json.dumps(chosen))


@lru_cache(256)
def _matched(header: tuple[str, ...], kind: str, choices: str) -> dict[str, list[str]]:
    chosen = json.loads(choices)
    # A unit in brackets, as in `time (UTC)`, counts only if nothing fits better.
    keys = {header_key(re.sub(r"(?<=.)[(\[].*", "", name)): name for name in reversed(header)}
    keys |= {header_key(name): name for name in reversed(header)} | {name: name for name in header}
    found: dict[str, list[str]] = {}
    for column in USUAL[kind]:
        wanted = chosen.get(column) or []
        names = [
            keys.get(n) or keys.get(header_key(n)) for n in ([wanted] if isinstance(wanted, str) else wanted)
        ]
        if names and all(names):
            found[column] = list(filter(None, names))
    taken = {name for names in found.values() for name in names}
    for column, usual in USUAL[kind].items():
        free = [keys[key] for key in usual.split() if key in keys and keys[key] not in taken]
        if free and column not in found and chosen.get(column) is not False:
            days = [keys[key] for key in _DAYS if column == "time" and keys.get(key, free[0]) != free[0]]
            found[column] = days[:1] + free[:1]
            taken.add(free[0])
    sides = [keys.get(f"{side}name") or keys.get(side) for side in _SIDES]
    if kind == "events" and (parties := [name for name in sides if name and name not in taken]):
        found.setdefault("participants", parties)
    return found


def kinds_held(header: Sequence[str], role: str, chosen: Mapping[str, Any]) -> list[str]:
    """`chat`, `events`, both or neither. A table that could be either is what it is listed as."""
    found = {kind: match_columns(header, kind, chosen) for kind in USUAL}
    kinds = [kind for kind in USUAL if all(column in found[kind] for column in REQUIRED[kind])]
    party = found["events"].get("participants")
    if len(kinds) == 2 and party in (None, found["chat"]["speaker"]):
        return [role]
    if kinds == ["events"] and role == "chat" and party in (None, found["chat"].get("speaker")):
        # Chat with a `type` column and an unusual header must not pass for events.
        plainly = "event" in header_key(found["events"]["type"][0]) or len(header) == len(found["events"])
        return kinds if plainly and "text" not in found["chat"] else []
    return kinds


def explain_missing(rows: Sequence[Sequence[str]], role: str, chosen: Mapping[str, Any]) -> str:
    """What the row that comes nearest to a header lacks."""
    header = max(rows, key=lambda row: (len(match_columns(row, role, chosen)), len(row) > 1), default=[])
    found = match_columns(header, role, chosen)
    missing = [column for column in REQUIRED[role] if column not in found] or ["time"]
    wanted = " or ".join(
        f"`{column}`" + (f" ({chosen[column]})" if chosen.get(column) else "") for column in missing
    )
    example = ", ".join(f"{column}: HEADER" for column in missing)
    # Without a known name the row may be data, which is not to be shown.
    seen = f" Its columns are {', '.join(name[:40] for name in header[:30])}." if found else ""
    return (
        f"there is no column for {wanted}.{seen} "
        f"Give the table a header row, or name its columns: `input: {{columns: {{{example}}}}}`."
    )
