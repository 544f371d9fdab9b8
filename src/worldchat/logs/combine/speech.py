"""Looks up what given players said in given spans of time, one part of the chat at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, microseconds, whole
from worldchat.logs.parse.pieces import Piece

_EARLIEST = -(2**62)


@dataclass(frozen=True)
class Parties:
    """Each event's distinct participants, as pairs in the order of the events."""

    event: np.ndarray
    player: np.ndarray
    players: pa.StringArray

    @classmethod
    def of(cls, events: pa.Table) -> "Parties":
        lists = whole(events["participants"])
        coded = lists.flatten().dictionary_encode()
        count = max(len(coded.dictionary), 1)
        pairs = np.sort(pc.list_parent_indices(lists).to_numpy() * count + coded.indices.to_numpy())
        event, player = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count)
        return cls(event, player, coded.dictionary)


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
    cuts = [_EARLIEST, *(piece.starts[0] for piece in chat[1:]), -_EARLIEST]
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


def numbers_in(names: Column, known: pa.Array) -> np.ndarray:
    """Each name's position in `known`, or -1. Null is a name too."""
    coded = whole(names).dictionary_encode()
    own = pc.index_in(pa.concat_arrays([coded.dictionary, pa.nulls(1, pa.string())]), known).fill_null(-1)
    return own.to_numpy()[coded.indices.fill_null(-1).to_numpy()]
