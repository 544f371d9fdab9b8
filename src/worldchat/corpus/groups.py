"""The groups of one side (equation 1), held as each message's half-cell rather than its eight groups.

A timeline looks along one place's messages or events instead, whatever windows they lie in.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Lattice, Positions
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, find, offsets_of, ranges, run_starts, stable_order
from worldchat.results.arrays import narrow, read_arrays, write_arrays

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Groups:
    """The windows that hold a message, in order of time.

    A window is two half-cells long on each axis, so half-cells become groups by merging neighbours along
    one axis after the other. Sums follow the same steps.
    """

    grid: Grid
    lattice: Lattice
    cell: np.ndarray
    """Each message's index into `cell_keys`; one past the end for a message in no group."""
    cell_keys: np.ndarray

    @classmethod
    def of(cls, messages: Messages, grid: Grid) -> "Groups":
        placed, lattice, keys = _message_keys(messages, grid)
        order = np.argsort(keys, kind="stable")  # quick, as they are in order of time already
        keys = keys[order]
        first = run_starts(keys)
        cell_keys = keys[first]
        cell = np.full(len(messages), len(cell_keys), np.int32)
        cell[order if isinstance(placed, slice) else placed[order]] = np.cumsum(first, dtype=np.int32) - 1
        return cls(grid, lattice, cell, cell_keys)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def keys(self) -> np.ndarray:
        return self._merges[-1][0]

    @cached_property
    def _merges(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each windowed axis, the boxes twice as long, and whose lower and upper half each shorter one is."""
        merges, halves = [], self.cell_keys.astype(np.int64)
        for axis in self.lattice.windowed:
            both = np.concatenate([halves, halves - self.lattice.strides[axis]])
            order = np.argsort(both, kind="stable")  # of two ordered runs, this is a plain merge
            first, box = run_starts(both := both[order]), np.empty_like(order)
            box[order] = np.cumsum(first) - 1
            merges.append((halves := both[first], *box.reshape(2, -1)))
        return merges

    def amid(self, before: int, after: int) -> "Groups":
        """The same groups, for their messages with so many more on each side that are in none of them."""
        if not before + after:
            return self
        return replace(self, cell=np.pad(self.cell, (before, after), constant_values=len(self.cell_keys)))

    def during(self, first: int | None, end: int | None) -> slice:
        """The groups from one time window up to another."""
        windows = self.lattice.axes["time"]
        places = [0 if first is None else np.searchsorted(windows, first)]
        places += [len(windows) if end is None else np.searchsorted(windows, end)]
        return slice(*np.searchsorted(self.keys, np.array(places) * self.lattice.strides["time"]).tolist())

    def cell_sums(self, per_message: np.ndarray | None = None) -> np.ndarray:
        """The sum of a value over each half-cell's messages, or without one their number."""
        return np.bincount(self.cell, per_message, len(self.cell_keys) + 1)[:-1]

    def sum_cells(self, per_cell: np.ndarray) -> np.ndarray:
        """The sum of a value, or a row of values, over each group's half-cells."""
        values = per_cell.astype(np.promote_types(per_cell.dtype, np.int32), copy=False)
        for boxes, lower, upper in self._merges:
            merged = np.zeros((len(boxes), *values.shape[1:]), values.dtype)
            merged[lower] = values
            np.add.at(merged, upper, values)
            values = merged
        return values

    def cells_of(self, groups: np.ndarray) -> np.ndarray:
        """A row of half-cells for each group, -1 where one is empty. The first half of a row is the earlier."""
        return find(self.cell_keys, self.keys[groups, None] + self.lattice.to_halves)

    def cell_members(self) -> "csr_array":
        """Half-cells by messages, with a 1 where one holds the other."""
        return indicator(self.cell[:, None], len(self.cell_keys) + 1).T.tocsr()[:-1]

    def members(self, groups: np.ndarray) -> "csr_array":
        """The same for groups by messages. A row's messages are in order."""
        return (indicator(self.cells_of(groups), len(self.cell_keys)) @ self.cell_members()).sorted_indices()

    def rows_of(self, groups: np.ndarray | int, messages: Messages) -> np.ndarray:
        """The rows of the messages in a group, or in any of several."""
        starts = self.starts(groups := np.atleast_1d(groups))
        during = messages.between(int(starts.min()), int(starts.max()) + self.grid.span_us + 1)
        return during.start + np.flatnonzero(np.isin(self.cell[during], self.cells_of(groups)))

    def positions(self, groups: np.ndarray | slice = slice(None)) -> Positions:
        return {axis: self.position(groups, axis) for axis in self.lattice.axes}

    def position(self, groups: np.ndarray | slice, axis: str) -> np.ndarray:
        """The number of each group's window along `time`, `x` or `y`, or of its `world` or `speaker`."""
        return self.lattice.position(self.keys[groups], axis)

    def moments(self, groups: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The time window and the world of each run of these groups that shares them, and its length."""
        keys = self.keys[groups]
        first = np.flatnonzero(run_starts(keys // self.lattice.strides["world"]))
        window, world = (self.lattice.position(keys[first], axis) for axis in ("time", "world"))
        return window, world, np.diff(first, append=len(keys))

    def starts(self, groups: np.ndarray) -> np.ndarray:
        return self.position(groups, "time") * self.grid.span_us // 2

    def holding(self, events: Events) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of an event and a group that it makes positive."""
        event, windows = self.grid.windows_of(events)
        group = find(self.keys, self.lattice.keys(windows))
        return event[group >= 0], group[group >= 0]

    def labels(self, events: Events) -> np.ndarray:
        positive = np.zeros(len(self), bool)
        positive[self.holding(events)[1]] = True
        return positive

    def judged(self, events: Events) -> slice | np.ndarray:
        """All groups in detection. In forensics, those whose world and window hold an event."""
        if not self.grid.by_speaker:
            return slice(None)
        _, windows = Grid(self.grid.span).windows_of(events)
        everyone = self.lattice.axes["speaker"]
        firsts = self.lattice.keys(windows | {"speaker": np.full(len(windows["time"]), everyone[0])})
        firsts = distinct(firsts[firsts >= 0])
        return ranges(np.searchsorted(self.keys, firsts), np.searchsorted(self.keys, firsts + len(everyone)))

    def save(self, folder: Path) -> None:
        arrays = {"cell": self.cell, "cell_keys": self.cell_keys}
        arrays |= {f"axis_{axis}": narrow(room) for axis, room in self.lattice.axes.items()}
        write_arrays(folder, arrays, {"grid": self.grid.name, "axes": [*self.lattice.axes]})

    @classmethod
    def load(cls, folder: Path) -> "Groups":
        arrays, about = read_arrays(folder)
        lattice = Lattice({axis: arrays[f"axis_{axis}"].astype(np.int64) for axis in about["axes"]})
        return cls(Grid.named(about["grid"]), lattice, arrays["cell"], arrays["cell_keys"])


def indicator(columns: np.ndarray, width: int) -> "csr_array":
    """A 1 in each row's columns, but for those that are -1."""
    from scipy.sparse import csr_array

    entries = np.ones((columns >= 0).sum(), np.float32), columns[columns >= 0]
    return csr_array((*entries, offsets_of((columns >= 0).sum(axis=1))), (len(columns), width))


def in_positive_groups(
    messages: Messages, events: Mapping[str, Events], grid: Grid
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each activity, the messages that lie in a positive group, and in how many each lies.

    This is all that equation 2 needs of the training side's groups, so the negative ones are never listed.
    """
    placed, lattice, keys = _message_keys(messages, grid)
    found, rows, last_bits = {}, np.arange(len(messages))[placed], (1 << 22) - 1
    # Few messages are near an event. A table of the keys' last bits rules most out faster than a search.
    endings = keys & last_bits
    for activity, happened in events.items():
        positive = distinct(lattice.keys(grid.windows_of(happened)[1]))
        cells, counts = np.unique(positive[positive >= 0, None] + lattice.to_halves, return_counts=True)
        maybe = np.zeros(last_bits + 1, bool)
        maybe[cells & last_bits] = True
        cell = find(cells, keys[near := np.flatnonzero(maybe.take(endings))])
        found[activity] = rows[near[cell >= 0]], counts[cell[cell >= 0]].astype(np.int8)
    return found


def _message_keys(messages: Messages, grid: Grid) -> tuple[slice | np.ndarray, Lattice, np.ndarray]:
    placed = grid.placed(messages)
    cells = grid.half_cells(messages, placed)
    lattice = Lattice.around(cells)
    return placed, lattice, lattice.cell_keys(cells)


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

    def only(self, track: np.ndarray, rows: np.ndarray) -> "Timeline":
        """With just the entries of each track from the first of its two `rows` up to the second."""
        first, end = np.sort(self.seek(track, rows).reshape(2, -1))
        return replace(self, keys=self.keys[ranges(np.maximum(first, np.append(0, end[:-1])), end)])

    def around(self, places: Positions, row: np.ndarray) -> np.ndarray:
        """Two arrays: each place's first row at or after `row`, and its last before. -1 where there is none."""
        following = self.seek(track := self.track(places), row)
        owner, rows = np.divmod(self._fenced[[following + 1, following]], self.stride)
        return np.where(owner == track, rows, -1)
