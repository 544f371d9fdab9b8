"""Players' deaths, advancements, comings and goings, and the server's lag and crashes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct, microseconds, whole
from worldchat.logs.formats.minecraft.chat import NAME, TAGS
from worldchat.logs.formats.minecraft.deaths import DEATH, MOBS, cause_of
from worldchat.logs.formats.shared import matching
from worldchat.times import MICROSECONDS

RECONNECT = 60 * MICROSECONDS
_PLAYER = rf"(?P<tags>{TAGS})~?(?P<player>{NAME})"
_JOIN = r" ?\[.*\] logged in(?: with entity id|$)|(?: \(formerly known as [^)]*\))? joined the game\.?$"
_LEAVE = r" lost connection:| left the game\.?$"
_ADVANCEMENT = (
    r" has (?:made the advancement|reached the goal|completed the challenge|just earned the achievement) "
)
_OF_PLAYERS = {"join": _JOIN, "leave": _LEAVE, "advancement": _ADVANCEMENT, "death": f" {DEATH}"}
_OF_SERVER = {
    "lag": r"Can't keep up!|The server has not responded for \d+ seconds",
    "crash": "Encountered an unexpected exception|Unexpected exception$|This crash report has been saved"
    "|Considering it to be crashed|The server has stopped responding!",
}
# The lines that tell of one event come within this many seconds of each other.
_ONE_EVENT = {"join": 10, "leave": 10, "crash": 60}
_SEEN = rf"^(?:UUID of player (?P<joining>{NAME}) is |(?P<acting>{NAME}) issued server command: )"
_NO_PLAYERS = MOBS | {"Server", "Thread", "Connection", "Process", "Task", "Player", "Entity", "Someone"}


def sightings(rows: pa.Table) -> set[str]:
    """The players that lines name in passing."""
    seen = matching.extract(matching.having(rows, _SEEN), _SEEN)
    return {*seen["joining"].unique().to_pylist(), *seen["acting"].unique().to_pylist()} - {"", "CONSOLE"}


def events(rows: pa.Table, players: set[str]) -> pa.Table:
    """A row for each line that tells of an event. It adds those who come and go to `players`."""
    own = matching.having(rows, rf"^{_PLAYER}(?:{'|'.join(_OF_PLAYERS.values())})")
    own = matching.split_prefix(own, _PLAYER)
    kinds = {kind: matching.having(own, f"^(?:{pattern})") for kind, pattern in _OF_PLAYERS.items()}
    for kind in ("join", "leave"):
        players.update(kinds[kind].filter(pc.field("tags") == "")["player"].unique().to_pylist())
    found = []
    for kind, told in kinds.items():
        # A team's prefix looks like a plugin's, or like a player's `/say`.
        sure = pc.and_not(
            pc.equal(told["tags"], ""), pc.is_in(told["player"], pa.array(_NO_PLAYERS - players))
        )
        if kind in ("death", "advancement"):
            teams = map_distinct(told["tags"], lambda tags: _is_team(tags, players), "bool")
            sure = pc.or_(sure, pc.and_(teams, pc.is_in(told["player"], pa.array(players, pa.string()))))
        told = told.filter(sure)
        name = pa.nulls(len(told), pa.string())
        if kind == "death":
            name = map_distinct(told["body"], lambda message: cause_of(message[1:], players))
        elif kind == "advancement":
            name = map_distinct(told["body"], lambda text: text.partition("[")[2].rstrip("]") or None)
        participants = matching.singletons(told["player"])
        found.append(matching.with_columns(told, type=kind, name=name, participants=participants))
    rows = matching.having(rows, f"^(?:{'|'.join(_OF_SERVER.values())})")
    for kind, pattern in _OF_SERVER.items():
        found.append(matching.with_columns(matching.having(rows, f"^(?:{pattern})"), type=kind))
    return matching.stack(found, "type", "name", "participants")


def _is_team(tags: str, players: set[str]) -> bool:
    tag = tags.strip("[] ")
    return tag not in players and tag.lower() not in ("server", "rcon", "console", "@")


def link_sessions(events: pa.Table) -> pa.Array:
    """Keeps one of the lines that tell of a join, leave or crash, and turns a leave that a join follows
    into a `reconnect`."""
    kinds = list(_ONE_EVENT)
    kind = pc.index_in(events["type"], pa.array(kinds)).fill_null(-1).to_numpy()
    names = pc.binary_join(events["participants"], "|")
    who = pc.binary_join_element_wise(events["world"].fill_null(""), names, "|")
    player, time = whole(who).dictionary_encode().indices.to_numpy(), microseconds(events)

    rows = np.flatnonzero(kind >= 0)
    rows = rows[np.argsort(player[rows], kind="stable")]
    gaps = np.array([*_ONE_EVENT.values()])[kind[rows[1:]]] * MICROSECONDS
    again = (np.diff(player[rows]) == 0) & (np.diff(kind[rows]) == 0) & (np.diff(time[rows]) <= gaps)
    dropped, back = np.zeros((2, len(events)), bool)
    dropped[rows[1:][again]] = True

    rows = rows[~dropped[rows]]
    pair = (kind[rows[:-1]] == kinds.index("leave")) & (kind[rows[1:]] == kinds.index("join"))
    pair &= (np.diff(player[rows]) == 0) & (np.diff(time[rows]) <= RECONNECT)
    back[rows[:-1][pair]] = dropped[rows[1:][pair]] = True
    return pc.if_else(dropped, None, pc.if_else(back, "reconnect", whole(events["type"])))
