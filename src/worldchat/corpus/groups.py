"""The groups of one side (equation 1), held as each message's half-cell rather than its eight groups."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Lattice
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, find, offsets_of, parts, ranges, run_starts, take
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
    merges: list[np.ndarray]
    """For each windowed axis, two rows that tell which merged boxes have a lower and an upper half."""

    @classmethod
    def of(cls, messages: Messages, grid: Grid) -> "Groups":
        placed, lattice, keys = _message_keys(messages, grid)
        order = np.argsort(keys, kind="stable")  # quick, as they are in order of time already
        keys = keys[order]
        first = run_starts(keys)
        cell_keys = keys[first]
        cell = np.full(len(messages), len(cell_keys), np.int32)
        cell[order if isinstance(placed, slice) else placed[order]] = np.cumsum(first, dtype=np.int32) - 1
        merges, boxes = [], cell_keys
        for axis in lattice.windowed:
            boxes, halves = _merge(boxes, lattice.strides[axis])
            merges.append(halves)
        return cls(grid, lattice, cell, cell_keys, merges)

    def __len__(self) -> int:
        return self.merges[-1].shape[1]

    @cached_property
    def _targets(self) -> list[tuple[np.ndarray, np.ndarray, int]]:
        return [(np.flatnonzero(lower), np.flatnonzero(upper), len(lower)) for lower, upper in self.merges]

    @cached_property
    def keys(self) -> np.ndarray:
        keys = self.cell_keys.astype(np.int64)
        for axis, (lower, upper, count) in zip(self.lattice.windowed, self._targets, strict=True):
            merged = np.empty(count, np.int64)
            merged[upper] = keys - self.lattice.strides[axis]
            merged[lower] = keys
            keys = merged
        return keys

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
        for lower, upper, count in self._targets:
            merged = np.zeros((count, *values.shape[1:]), values.dtype)
            merged[lower] = values
            np.add.at(merged, upper, values)
            values = merged
        return values

    def cells_of(self, groups: np.ndarray) -> np.ndarray:
        """A row of half-cells for each group, -1 where one is empty. The first half of a row is the earlier."""
        return find(self.cell_keys, self.keys[groups, None] + self.lattice.steps((0, 1)))

    def members(self, groups: np.ndarray) -> "csr_array":
        """Groups by messages, with a 1 where one holds the other. A row's messages are in order."""
        from scipy.sparse import csr_array

        cells = self.cells_of(groups)
        order, offsets = self._by_cell
        rows, ends = take(order, offsets, cells[cells >= 0])
        entries = np.ones(len(rows), np.float32), rows, ends[offsets_of((cells >= 0).sum(axis=1))]
        members = csr_array(entries, shape=(len(groups), len(self.cell)))
        members.sort_indices()
        return members

    @cached_property
    def _by_cell(self) -> tuple[np.ndarray, np.ndarray]:
        return np.argsort(self.cell, kind="stable"), offsets_of(self.cell_sums())

    def rows_of(self, group: int, messages: Messages) -> np.ndarray:
        """The rows of a group's messages."""
        start = int(self.starts(np.array(group)))
        during = messages.between(start, start + self.grid.span_us + 1)
        return during.start + np.flatnonzero(np.isin(self.cell[during], self.cells_of(np.array([group]))))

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
        firsts = distinct(
            self.lattice.keys(windows | {"speaker": np.full(len(windows["time"]), everyone[0])})
        )
        firsts = firsts[firsts >= 0]
        return ranges(np.searchsorted(self.keys, firsts), np.searchsorted(self.keys, firsts + len(everyone)))

    def save(self, folder: Path) -> None:
        arrays = {"cell": self.cell, "cell_keys": self.cell_keys}
        arrays |= {f"axis_{axis}": narrow(room) for axis, room in self.lattice.axes.items()}
        arrays |= {f"merge_{i}": np.packbits(halves, axis=1) for i, halves in enumerate(self.merges)}
        counts = [halves.shape[1] for halves in self.merges]
        write_arrays(folder, arrays, {"grid": self.grid.name, "axes": [*self.lattice.axes], "boxes": counts})

    @classmethod
    def load(cls, folder: Path) -> "Groups":
        arrays, about = read_arrays(folder)
        lattice = Lattice({axis: arrays[f"axis_{axis}"].astype(np.int64) for axis in about["axes"]})
        merges = [
            np.unpackbits(arrays[f"merge_{i}"], axis=1, count=count).view(bool)
            for i, count in enumerate(about["boxes"])
        ]
        return cls(Grid.named(about["grid"]), lattice, arrays["cell"], arrays["cell_keys"], merges)


def positive_holders(
    messages: Messages, events: Mapping[str, Events], grid: Grid
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each activity, the messages that lie in a positive group, and in how many each lies.

    This is all that equation 2 needs of the training side's groups, so the negative ones are never listed.
    """
    placed, lattice, keys = _message_keys(messages, grid)
    counted = {}
    # Few messages are near an event. A table of the keys' last bits rules most out faster than a search.
    mask = (1 << len(keys).bit_length()) - 1
    maybe = np.zeros(mask + 1, bool)
    for activity, happened in events.items():
        positive = distinct(lattice.keys(grid.windows_of(happened)[1]))
        cells = positive[positive >= 0, None] + lattice.steps((0, 1))
        counted[activity] = np.unique(cells, return_counts=True)
        maybe[cells & mask] = True
    found: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {activity: [] for activity in events}
    for part in parts(len(keys)):
        near = part.start + np.flatnonzero(maybe.take(keys[part] & mask))
        wanted, rows = keys[near], near if isinstance(placed, slice) else placed[near]
        for activity, (cells, counts) in counted.items():
            # Keys sort by time first, so a part needs only a short run of the cells.
            first, last = np.searchsorted(cells, [wanted.min(initial=2**62), wanted.max(initial=-1) + 1])
            index = find(cells[first:last], wanted)
            held = np.flatnonzero(index >= 0)
            found[activity].append((rows[held], counts[first + index[held]].astype(np.int8)))
    return {
        name: (np.concatenate([r for r, _ in own]), np.concatenate([c for _, c in own]))
        for name, own in found.items()
    }


def _message_keys(messages: Messages, grid: Grid) -> tuple[slice | np.ndarray, Lattice, np.ndarray]:
    placed = grid.placed(messages)
    cells = grid.half_cells(messages, placed)
    lattice = Lattice.around(cells)
    return placed, lattice, lattice.own_keys(cells)


def _merge(keys: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """The boxes twice as long that hold these, and whether each has its lower and its upper half."""
    # The last bit tells the halves apart, and a stable sort of two ordered runs is a plain merge.
    tagged = np.empty(2 * len(keys), np.int64)
    np.multiply(keys, 2, out=tagged[: len(keys)])
    np.add(tagged[: len(keys)], 1 - 2 * stride, out=tagged[len(keys) :])
    tagged.sort(kind="stable")
    upper = (tagged.astype(np.uint8) & 1).view(bool)
    tagged >>= 1
    starts = run_starts(tagged)
    # A box has an upper half if that is all it has, or if its run goes on.
    has_upper = upper | ~np.roll(starts, -1)
    first = np.flatnonzero(starts)
    return tagged[first], np.stack([~upper[first], has_upper[first]])
