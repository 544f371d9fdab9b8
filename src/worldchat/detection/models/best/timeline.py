"""Things in time order along many tracks: a track is a world, a square of it, or a player in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Lattice, Positions
from worldchat.corpus.messages import Messages
from worldchat.corpus.ordered import distinct, find, run_starts, stable_order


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
        keys = lattice.own_keys(places)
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
