"""The event that lies nearest to a group, which tells a near miss from a false alarm in the void."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from worldchat.corpus.events import Events
from worldchat.times import MICROSECONDS


class Nearest(NamedTuple):
    row: int
    """Its `Events.row`."""
    seconds: float
    """From the group's window: negative before it, and 0 within it."""
    distance: float | None
    """From the group's square, and 0 within it. None without a square."""


class Surroundings:
    """One activity's events, with the names of the worlds and players that they number."""

    def __init__(self, events: Events, worlds: Sequence[str], players: Sequence[str]) -> None:
        self._events = events
        self._worlds, self._players = ({name: n for n, name in enumerate(one)} for one in (worlds, players))

    def nearest(self, group: Mapping[str, Any]) -> Nearest | None:
        """Among those of the group's `world`, and in forensics of its `player`.

        Time counts in the group's spans and distance in its squares, so a kill a moment later and far off loses
        to one a little later in the next square.
        """
        start, end, square = group["start"], group["end"], group["square"]
        spans = 1
        while True:
            events = self._events.between(start - spans * (end - start), end + spans * (end - start))
            kept = events.world == self._worlds.get(group["world"] or "", -2)
            if group.get("player"):
                theirs = np.flatnonzero(events.participants == self._players.get(group["player"], -2))
                kept &= np.isin(np.arange(len(kept)), np.searchsorted(events.offsets, theirs, "right") - 1)
            rows = np.flatnonzero(kept & ~np.isnan(events.x) if square else kept)
            gap = events.time[rows] - events.time[rows].clip(start, end)
            distance = np.zeros(len(rows))
            if square:
                places = [(getattr(events, axis)[rows].astype(float), group[axis]) for axis in "xy"]
                distance = np.hypot(*(at - at.clip(low, low + square) for at, low in places))
            apart = np.hypot(gap / (end - start), distance / (square or 1))
            # Any event that has not been looked at is further off than `spans`.
            if apart.min(initial=np.inf) <= spans or len(events) == len(self._events):
                break
            spans *= 8
        if not len(rows):
            return None
        best = apart.argmin()
        seconds = int(gap[best]) / MICROSECONDS
        return Nearest(int(events.row[rows[best]]), seconds, float(distance[best]) if square else None)
