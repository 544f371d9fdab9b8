"""What the message model learns to tell: whether a message was said just before an event, or just after."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Lattice, Positions
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, find, run_starts, stable_order
from worldchat.times import microseconds

CUES = ("before_near", "after_near", "before_own", "after_own")
"""`near` is any event of the world. `own` is one that the speaker is in, or if none names a speaker, close by."""
# "Just" is as long as these bounds allow without taking in more than this share of all messages.
_HORIZONS = microseconds("10s"), microseconds("2min")
_LARGEST_SHARE = 0.3
# "Close by" is in the same or a neighbouring cell, with so many cells across the inhabited part of the map.
_CELLS_ACROSS = 16


def places_of(points: Messages | Events, rows: slice | np.ndarray, grid: Grid) -> Positions:
    """Half-cells without their time."""
    return {axis: cells for axis, cells in grid.half_cells(points, rows).items() if axis != "time"}


@dataclass(frozen=True)
class Timeline:
    """Entries sorted by track, then by row. An entry's key is its track's number times `stride` plus its row."""

    lattice: Lattice
    tracks: np.ndarray
    """The lattice's key of each track."""
    keys: np.ndarray
    stride: int

    @classmethod
    def of(cls, places: Positions, rows: np.ndarray, moves: tuple[int, ...] = (0,)) -> "Timeline":
        """`rows` count in time order. Each also lies on the tracks that `moves` along x and y lead to."""
        lattice = Lattice.around(places)
        keys = lattice.cell_keys(places)
        order = stable_order(keys)
        first = run_starts(keys := keys[order])
        reached = keys[first] + lattice.steps(moves)[:, None]
        tracks, stride = distinct(reached), int(rows.max(initial=0)) + 2
        keys = (np.searchsorted(tracks, reached) * stride).take(np.cumsum(first) - 1, axis=1) + rows[order]
        # Each move gives an ordered run, and a stable sort merges runs.
        return cls(lattice, tracks, np.sort(keys, axis=None, kind="stable"), stride)

    @property
    def rows(self) -> np.ndarray:
        return self.keys % self.stride

    def track(self, places: Positions) -> np.ndarray:
        """-1 where nothing lies."""
        return find(self.tracks, self.lattice.keys(places))

    def seek(self, track: np.ndarray, row: np.ndarray, guess: np.ndarray | None = None) -> np.ndarray:
        """The first entry of each track at or after a row, or where that would stand.

        Tracks are mostly silent, so the answer for a nearby row is a good `guess`, and far quicker to check.
        """
        wanted = track * self.stride + np.minimum(row, self.stride - 1)
        if guess is None:
            return np.searchsorted(self.keys, wanted)
        wrong = np.flatnonzero((self._fenced.take(guess) >= wanted) | (self._fenced[1:].take(guess) < wanted))
        entries = guess.copy()
        entries[wrong] = np.searchsorted(self.keys, wanted.take(wrong))
        return entries

    @cached_property
    def _fenced(self) -> np.ndarray:
        return np.concatenate([[-(2**62)], self.keys, [2**62]])

    def ends(self, track: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each track's first entry, and one past its last."""
        bounds = np.searchsorted(self.keys, np.arange(-1, len(self.tracks) + 1) * self.stride)
        return bounds[track + 1], bounds[track + 2]


@dataclass(frozen=True)
class Cues:
    """The cues of one activity. They follow the logs' own scale, not a grid's, so that grids can share them."""

    events: Events
    cell: float | None
    lead: int
    horizons: np.ndarray
    """Microseconds, for each of CUES."""

    @classmethod
    def of(cls, sample: Messages, events: Events, lead: int) -> "Cues":
        places = np.stack([sample.x, sample.y], dtype=float)[:, ~np.isnan(sample.x)]
        cell = None
        if places.size and not (events.participants >= 0).any():
            cell = float(np.ptp(np.quantile(places, [0.05, 0.95], axis=1), axis=0).max()) / _CELLS_ACROSS
        lags = cls(events, cell, lead, np.full(len(CUES), _HORIZONS[1]))._lags(sample)
        return cls(
            events, cell, lead, np.quantile(lags, _LARGEST_SHARE, axis=0, method="lower").clip(*_HORIZONS)
        )

    def find(self, messages: Messages) -> np.ndarray:
        """A row for each message and a column for each of CUES."""
        return self._lags(messages) <= self.horizons

    def _lags(self, messages: Messages) -> np.ndarray:
        """The time to the next event (less the lead) and since the last, where that is within the horizons."""
        reach = int(self.horizons.max()) + self.lead
        events = self.events.between(int(messages.time[0]) - reach, int(messages.time[-1]) + reach + 1)
        lags = np.full((len(messages), len(CUES)), np.inf, np.float32)
        # Most messages are far from every event in time, which spares them a search by place.
        earlier = np.searchsorted(events.time, messages.time - reach)
        rows = np.flatnonzero(np.append(events.time, 2**62)[earlier] <= messages.time + reach)

        event = np.arange(len(events))
        timeline = Timeline.of({"world": events.world}, event)
        lags[rows, :2] = _to_closest(timeline, events, {"world": messages.world[rows]}, messages.time[rows])
        if self.cell:
            grid = Grid(1, 2 * self.cell)
            event, rows = event[grid.placed(events)], rows[~np.isnan(messages.x[rows])]
            timeline = Timeline.of(places_of(events, event, grid), event, (-1, 0, 1))
            places = places_of(messages, rows, grid)
        else:
            event = np.repeat(event, events.party)
            timeline = Timeline.of({"world": events.world[event], "speaker": events.participants}, event)
            places = {"world": messages.world[rows], "speaker": messages.speaker[rows]}
        lags[rows, 2:] = _to_closest(timeline, events, places, messages.time[rows])
        lags[:, ::2] -= self.lead
        return lags


def _to_closest(timeline: Timeline, events: Events, places: Positions, time: np.ndarray) -> np.ndarray:
    """The time to each track's next event, and since its last."""
    track = timeline.track(places)
    following = timeline.seek(track, np.searchsorted(events.time, time, "right"))
    first, end = timeline.ends(track)
    times = np.append(events.time[timeline.rows], 0)
    ahead = np.where(following < end, times[following] - time, np.inf)
    return np.stack([ahead, np.where(following > first, time - times[following - 1], np.inf)], axis=1)
