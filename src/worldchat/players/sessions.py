"""When each player was online: from joins and leaves, else estimated from their chat and events."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.conversations.blocks import by_speaker
from worldchat.corpus.encoding import number_names
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import run_starts
from worldchat.history.people import IN_ABSENCE
from worldchat.times import microseconds

EVENT_COLUMNS = ["time", "world", "type", "participants"]
# What shows that a player is online, in the order in which those of one moment count.
_JOIN, _MESSAGE, _EVENT, _LEAVE = range(4)
_KINDS = dict.fromkeys(["join", "joined", "login", "connect", "connected"], _JOIN)
_KINDS |= dict.fromkeys(["leave", "left", "logout", "disconnect", "disconnected", "quit"], _LEAVE)
_KINDS |= dict.fromkeys(IN_ABSENCE, -1)
# The silence that ends a session of which no end, one end or both ends are logged. Files do go missing.
_SILENCE = np.array([microseconds(span) for span in ("30min", "6h", "3d")])
_SHORTEST_ESTIMATE = microseconds("1min")


class Sightings:
    """The players' events, one entry for each participant, in time order."""

    def __init__(self, events: Iterable[pa.Table], messages: Messages) -> None:
        players = {name: number for number, name in enumerate(messages.speakers)}
        worlds = {name: number for number, name in enumerate(messages.worlds)}
        pieces = [np.zeros((4, 0), np.int64)]
        for part in events:
            types: dict[str, int] = {}
            kind = number_names(part["type"], types)
            kind = np.array([_KINDS.get(name.casefold(), _EVENT) for name in types], np.int64)[kind]
            event = np.asarray(pc.list_parent_indices(part["participants"]))
            player = number_names(pc.list_flatten(part["participants"]), players)
            time, world = np.asarray(part["time"].cast(pa.int64())), number_names(part["world"], worlds)
            pieces.append(np.array([player, time[event], world[event], kind[event]])[:, kind[event] >= 0])
        self.columns = np.concatenate(pieces, axis=1)
        """Rows of player, time, world and kind."""
        self.players, self.worlds = [*players], [*worlds]
        """Those of the chat, then those that are only in events."""


@dataclass(frozen=True)
class Stays:
    """Spans of time that a player spent in one room, such as a world or a conversation."""

    player: np.ndarray
    room: np.ndarray
    start: np.ndarray
    end: np.ndarray


@dataclass(frozen=True)
class Sessions(Stays):
    """Sorted by player and start. The room is the world in which a session began."""

    last_seen: np.ndarray
    """The same as `end`, but where a very short session was estimated."""
    estimated: np.ndarray
    """Whether its join or its leave is missing."""
    messages: np.ndarray
    stays: Stays
    """The same time, cut where a player is first seen in another world."""


def find_sessions(messages: Messages, sightings: Sightings) -> Iterator[Sessions]:
    """All the sessions of some players, then all those of some others."""
    for batch in by_speaker(messages):
        said = batch.messages
        spoken = np.array([said.speaker, said.time, said.world, np.full(len(said), _MESSAGE)])
        logged = sightings.columns[:, batch.holds(sightings.columns[0])]
        seen = np.hstack([spoken, _without_reconnects(logged)])
        yield _cut(*seen[:, np.lexsort((seen[3], seen[1], seen[0]))])


def _without_reconnects(columns: np.ndarray) -> np.ndarray:
    """A leave and a join that share their stamp are no break."""
    player, time, _, kind = columns = columns[:, np.argsort(columns[0], kind="stable")]
    same = (np.diff(player) == 0) & (np.diff(time) == 0)
    leaves = np.flatnonzero(same & (kind[:-1] == _LEAVE) & (kind[1:] == _JOIN))
    kind[leaves] = kind[leaves + 1] = _EVENT
    return columns


def _cut(player: np.ndarray, time: np.ndarray, world: np.ndarray, kind: np.ndarray) -> Sessions:
    opens = run_starts(player) | (kind == _JOIN) | np.roll(kind == _LEAVE, 1)
    first, last = _ends(opens)
    logged = (kind[first] == _JOIN).astype(int) + (kind[last] == _LEAVE)
    opens |= np.diff(time, prepend=0) > np.repeat(_SILENCE[logged], last - first + 1)
    # A leave by itself, such as a second one, is no session.
    kept = ~(opens & (kind == _LEAVE))
    player, time, world, kind, opens = (column[kept] for column in (player, time, world, kind, opens))

    first, last = _ends(opens)
    estimated = (kind[first] != _JOIN) | (kind[last] != _LEAVE)
    following = np.where(np.roll(player[first], -1) == player[first], np.roll(time[first], -1), -1)
    least = time[first] + _SHORTEST_ESTIMATE
    least = np.where(following > time[first], np.minimum(least, following), least)
    end = np.where(estimated, np.maximum(time[last], least), time[last])
    said = np.bincount(np.cumsum(opens) - 1, kind == _MESSAGE, len(first)).astype(np.int64)

    arrives = np.flatnonzero(opens | run_starts(world))
    departs = np.roll(time[arrives], -1)
    departs[np.roll(opens[arrives], -1)] = end
    stays = Stays(player[arrives], world[arrives], time[arrives], departs)
    return Sessions(player[first], world[first], time[first], end, time[last], estimated, said, stays)


def _ends(opens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last position of each run."""
    return np.flatnonzero(opens), np.flatnonzero(np.roll(opens, -1))
