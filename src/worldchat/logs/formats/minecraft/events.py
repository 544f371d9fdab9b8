"""Players' deaths, advancements, comings and goings, and the server's lag and crashes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.formats.minecraft.chat import NAME, TAGS
from worldchat.logs.formats.minecraft.deaths import DEATH, MOBS, cause_of
from worldchat.logs.formats.shared import matching
from worldchat.logs.reader import Parsed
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
    own = matching.behead(own, _PLAYER)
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
            teams = matching.each_distinct(told["tags"], lambda tags: _is_team(tags, players), "bool")
            sure = pc.or_(sure, pc.and_(teams, pc.is_in(told["player"], pa.array(players, pa.string()))))
        told = told.filter(sure)
        name = pa.nulls(len(told), pa.string())
        if kind == "death":
            name = matching.each_distinct(told["body"], lambda message: cause_of(message[1:], players))
        elif kind == "advancement":
            name = matching.each_distinct(
                told["body"], lambda text: text.partition("[")[2].rstrip("]") or None
            )
        participants = matching.singletons(told["player"])
        found.append(matching.with_columns(told, type=kind, name=name, participants=participants))
    rows = matching.having(rows, f"^(?:{'|'.join(_OF_SERVER.values())})")
    for kind, pattern in _OF_SERVER.items():
        found.append(matching.with_columns(matching.having(rows, f"^(?:{pattern})"), type=kind))
    return matching.stack(found, "type", "name", "participants")


def _is_team(tags: str, players: set[str]) -> bool:
    tag = tags.strip("[] ")
    return tag not in players and tag.lower() not in ("server", "rcon", "console", "@")


def settle_sessions(files: list[Parsed]) -> None:
    """Keeps one of the lines that tell of a join, leave or crash, and turns a leave that a join follows
    into a `reconnect`. The files are one server's."""
    kinds = pa.array(_ONE_EVENT)
    sizes = [len(file.events) for file in files]
    told = pa.concat_tables([file.events.select(["time", "type", "participants"]) for file in files])
    kind = pc.index_in(told["type"], kinds).fill_null(-1).to_numpy()
    rows = np.flatnonzero(kind >= 0)
    names = pc.binary_join(told["participants"].take(rows), "|").fill_null("").combine_chunks()
    player, kind = names.dictionary_encode().indices.to_numpy(), kind[rows]
    time = told["time"].cast(pa.int64()).to_numpy()[rows]
    source = np.repeat(np.arange(len(files)), sizes)[rows]

    keep, back = np.ones(len(told), bool), np.zeros(len(told), bool)
    repeated = _repeats(source, player, kind, time)
    keep[rows[repeated]] = False
    rows, player, kind, time = (column[~repeated] for column in (rows, player, kind, time))
    left, joined = _reconnects(player, kind, time)
    back[rows[left]], keep[rows[joined]] = True, False

    for file, end in zip(files, np.cumsum(sizes), strict=True):
        own = slice(end - len(file.events), end)
        renamed = pc.if_else(back[own], "reconnect", file.events["type"])
        file.events = matching.with_columns(file.events, type=renamed).filter(keep[own])


def _repeats(source: np.ndarray, player: np.ndarray, kind: np.ndarray, time: np.ndarray) -> np.ndarray:
    order = np.lexsort((player, source))
    soon = np.diff(time[order]) <= np.array(list(_ONE_EVENT.values()))[kind[order[1:]]] * MICROSECONDS
    repeated = np.zeros(len(order), bool)
    repeated[order[1:]] = soon & (np.diff(np.stack([source, player, kind])[:, order]) == 0).all(axis=0)
    return repeated


def _reconnects(player: np.ndarray, kind: np.ndarray, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the leaves and joins that pair up. Copies of an event in several files are treated alike."""
    join, leave = (list(_ONE_EVENT).index(name) for name in ("join", "leave"))
    rows = np.stack([player, time, kind], axis=1)
    _, first, copy_of = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    order = np.lexsort((first, time[first], player[first]))
    earlier, later = first[order[:-1]], first[order[1:]]
    pair = (player[earlier] == player[later]) & (kind[earlier] == leave) & (kind[later] == join)
    pair &= time[later] - time[earlier] <= RECONNECT
    return np.isin(copy_of, order[:-1][pair]), np.isin(copy_of, order[1:][pair])
