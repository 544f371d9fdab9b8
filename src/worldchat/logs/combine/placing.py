"""Gives events their time and place, as the methods page defines them."""

import numpy as np
import pyarrow as pa

from worldchat.logs.cells import microseconds, with_columns
from worldchat.logs.combine.speech import Parties, Speech
from worldchat.logs.parse.pieces import Piece
from worldchat.logs.schema import TIME
from worldchat.times import MICROSECONDS

MINUTE = 60 * MICROSECONDS


def to_end_of_minute(
    events: pa.Table, from_table: np.ndarray, chat: list[Piece], setting: str
) -> tuple[pa.Table, int]:
    """Moves events that are stamped to the minute to its last second. Also returns how many moved."""
    time = microseconds(events)
    if setting == "auto":
        coarse = from_table.any() and not (time[from_table] % MINUTE).any()
        moved = from_table & (coarse and any((microseconds(p.read(["time"])) % MINUTE).any() for p in chat))
    else:
        moved = (from_table | ~from_table.any()) & (setting == "end_of_minute")
    time = np.where(moved, time - time % MINUTE + MINUTE - MICROSECONDS, time)
    events = with_columns(events, time=pa.array(time, TIME))
    if (time[1:] < time[:-1]).any():
        events = events.take(np.argsort(time, kind="stable"))
    return events, int(moved.sum())


class Places:
    """An event without a place gets the mean place of its participants' messages in the minute up to it."""

    def __init__(self, events: pa.Table, parties: Parties, world: np.ndarray) -> None:
        self._events, self._world = events, world
        self._x, self._y = (events[axis].to_numpy().copy() for axis in "xy")
        unplaced = np.isnan(self._x + self._y)[parties.event]
        self._event, self._player = parties.event[unplaced], parties.player[unplaced]
        self._time = microseconds(events)[self._event]

    def add(self, speech: Speech) -> None:
        pairs = slice(*np.searchsorted(self._time, [speech.start, speech.end]))
        if pairs.start == pairs.stop or np.isnan(speech.x).all():
            return
        first, last = speech.said(self._player[pairs], self._time[pairs] - MINUTE, self._time[pairs])
        counts = last - first
        rows = speech.rows[np.repeat(last - np.cumsum(counts), counts) + np.arange(counts.sum())]
        event = np.repeat(self._event[pairs], counts)
        usable = (speech.world[rows] == self._world[event]) & ~np.isnan(speech.x[rows] + speech.y[rows])
        placed, index, messages = np.unique(event[usable], return_inverse=True, return_counts=True)
        self._x[placed] = np.bincount(index, speech.x[rows[usable]]) / messages
        self._y[placed] = np.bincount(index, speech.y[rows[usable]]) / messages

    def events(self) -> pa.Table:
        x, y = (pa.array(values, mask=np.isnan(values)) for values in (self._x, self._y))
        return with_columns(self._events, x=x, y=y)
