"""What the participants of events said around them, and where, one part of the chat at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, microseconds, whole, with_columns
from worldchat.logs.parse.pieces import Piece
from worldchat.times import MICROSECONDS

_MINUTE = 60 * MICROSECONDS
_EARLIEST = -(2**62)


@dataclass(frozen=True)
class Parties:
    """Each event's distinct participants, as pairs in the order of the events."""

    event: np.ndarray
    player: np.ndarray

    @classmethod
    def of(cls, events: pa.Table, players: pa.Array) -> "Parties":
        lists = whole(events["participants"])
        count = max(len(players), 1)
        pairs = np.sort(
            pc.list_parent_indices(lists).to_numpy() * count + numbers_in(lists.flatten(), players)
        )
        return cls(*np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count))


class Speech:
    """Messages in time order. Players and worlds are numbered as in the events, and the others are -1."""

    def __init__(self, columns: dict[str, np.ndarray], start: int, end: int) -> None:
        self.time, self.player, self.world, self.x, self.y = columns.values()
        self.start, self.end = start, end
        """This part answers for the spans that end at or after `start`, and before `end`."""
        # NumPy sorts 16-bit numbers in linear time.
        narrow = self.player.astype(np.int16) if self.player.max(initial=0) < 2**15 else self.player
        self.rows = np.argsort(narrow, kind="stable")
        """The messages by player, and then by time."""
        self._keys = self.player[self.rows].astype(np.int64) * len(self.time) + self.rows

    def said(self, player: np.ndarray, after: np.ndarray, until: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each span (after, until], where the player's messages start and end in `rows`."""
        # Searching in order is several times as fast as searching at random.
        order = np.argsort(
            player.astype(np.int16) if player.max(initial=0) < 2**15 else player, kind="stable"
        )
        places = np.empty((2, len(player)), np.int64)
        for side, times in enumerate((after, until)):
            keys = player * len(self.time) + np.searchsorted(self.time, times, "right")
            places[side, order] = np.searchsorted(self._keys, keys[order])
        return places[0], places[1]


def speech_parts(chat: list[Piece], players: pa.Array, worlds: pa.Array, reach: int) -> Iterator[Speech]:
    """Each part also holds the `reach` microseconds before it, so the cuts between parts change nothing."""
    before: dict[str, np.ndarray] = {}
    cuts = [_EARLIEST, *(piece.first for piece in chat[1:]), -_EARLIEST]
    for piece, (start, end) in zip(chat, pairwise(cuts), strict=False):
        table = piece.read(["time", "speaker", "world", "x", "y"], coded=["speaker", "world"])
        columns = {
            "time": microseconds(table),
            "player": numbers_in(table["speaker"], players),
            "world": numbers_in(table["world"], worlds),
            **{axis: table[axis].to_numpy() for axis in "xy"},
        }
        if before:
            columns = {name: np.concatenate([before[name], values]) for name, values in columns.items()}
        yield Speech(columns, start, end)
        recent = np.searchsorted(columns["time"], columns["time"][-1] - reach)
        before = {name: values[recent:] for name, values in columns.items()}


def placed(
    events: Iterable[pa.Table], chat: Iterator[Speech], players: pa.Array, worlds: pa.Array
) -> Iterator[pa.Table]:
    """An event without a place gets the mean place of its participants' messages in the minute up to it."""
    speech = next(chat, None)
    for table in events:
        while speech is not None and microseconds(table)[-1] >= speech.end:
            due = int(np.searchsorted(microseconds(table), speech.end))
            yield _place(table[:due], speech, players, worlds)
            table, speech = table[due:], next(chat)
        yield table if speech is None else _place(table, speech, players, worlds)


def _place(events: pa.Table, speech: Speech, players: pa.Array, worlds: pa.Array) -> pa.Table:
    x, y = (events[axis].to_numpy().copy() for axis in "xy")
    if not np.isnan(x + y).any() or np.isnan(speech.x).all():
        return events
    parties = Parties.of(events, players)
    unplaced = np.isnan(x + y)[parties.event]
    time = microseconds(events)[parties.event[unplaced]]
    first, last = speech.said(parties.player[unplaced], time - _MINUTE, time)
    counts = last - first
    rows = speech.rows[np.repeat(last - np.cumsum(counts), counts) + np.arange(counts.sum())]
    event = np.repeat(parties.event[unplaced], counts)
    usable = speech.world[rows] == numbers_in(events["world"], worlds)[event]
    usable &= ~np.isnan(speech.x[rows] + speech.y[rows])
    found, index, messages = np.unique(event[usable], return_inverse=True, return_counts=True)
    x[found] = np.bincount(index, speech.x[rows[usable]]) / messages
    y[found] = np.bincount(index, speech.y[rows[usable]]) / messages
    return with_columns(events, x=pa.array(x, mask=np.isnan(x)), y=pa.array(y, mask=np.isnan(y)))


def numbers_in(names: Column, known: pa.Array) -> np.ndarray:
    """Each name's position in `known`, or -1. Null is a name too."""
    coded = whole(names).dictionary_encode()
    own = pc.index_in(pa.concat_arrays([coded.dictionary, pa.nulls(1, pa.string())]), known).fill_null(-1)
    return own.to_numpy()[coded.indices.fill_null(-1).to_numpy()]
