"""Half-overlapping windows (equation 1), and their numbering with one integer each."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, find
from worldchat.errors import WorldchatError
from worldchat.results.parts import grid_name, grid_sizes
from worldchat.times import MICROSECONDS, spell

# A position along each axis of a grid: a half-cell or window for time, x and y; a number for the rest.
Positions = dict[str, np.ndarray]
_WINDOWED = ("time", "x", "y")


@dataclass(frozen=True)
class Grid:
    span: float
    """Seconds."""
    square: float | None = None
    by_speaker: bool = False

    @property
    def task(self) -> str:
        return "forensics" if self.by_speaker else "detection"

    @property
    def name(self) -> str:
        return grid_name(self.task, self.span, self.square)

    @property
    def label(self) -> str:
        return (f"{self.square:g} x {self.square:g}, " if self.square else "") + spell(self.span, " ")

    @classmethod
    def named(cls, name: str) -> "Grid":
        return cls(*grid_sizes(name), name.startswith("forensics"))

    @property
    def span_us(self) -> int:
        return round(self.span * MICROSECONDS)

    @property
    def overlap(self) -> int:
        """How many groups hold each message."""
        return 8 if self.square else 2

    def placed(self, points: Messages | Events) -> slice | np.ndarray:
        """The rows that can lie in a group: with squares, those that have coordinates."""
        if self.square and points.x.dtype.kind == "f" and (unknown := np.isnan(points.x)).any():
            return np.flatnonzero(~unknown)
        return slice(None)

    def half_cells(self, points: Messages | Events, rows: slice | np.ndarray) -> Positions:
        cells = {"time": 2 * points.time[rows], "world": points.world[rows]}
        cells["time"] //= self.span_us
        if self.by_speaker and isinstance(points, Messages):
            cells["speaker"] = points.speaker[rows]
        if self.square:
            cells |= {axis: half_cell(getattr(points, axis)[rows], self.square) for axis in "xy"}
        return cells

    def places(self, points: Messages | Events, rows: slice | np.ndarray) -> Positions:
        """Half-cells without their time."""
        return {axis: cells for axis, cells in self.half_cells(points, rows).items() if axis != "time"}

    def windows_of(self, events: Events) -> tuple[np.ndarray, Positions]:
        """Every window that holds an event (for each participant, by speaker), and which event it is."""
        event = np.arange(len(events))[self.placed(events)]
        if self.by_speaker:
            located = events[event]
            event = np.repeat(event, located.party)
        cells = self.half_cells(events, event)
        if self.by_speaker:
            cells["speaker"] = located.participants
        shifts = _shifts(cells, (0, -1))
        windows = {axis: np.concatenate([cells[axis] + shift[axis] for shift in shifts]) for axis in cells}
        return np.tile(event, len(shifts)), windows


@dataclass(frozen=True)
class Lattice:
    """Gives each window of one side a key. Keys sort by time first.

    A half-cell has the key of the later window that holds it, so along each windowed axis it lies in the
    windows `key` and `key - stride`.
    """

    axes: Mapping[str, np.ndarray]
    """The positions that each axis has room for, in order."""

    @classmethod
    def around(cls, cells: Positions) -> "Lattice":
        lattice = cls({axis: _room_for(at, 2 if axis == "time" else 0.25) for axis, at in cells.items()})
        if math.prod(map(len, lattice.axes.values())) >= 2**62:
            raise WorldchatError("A grid has too many windows to number. Use a larger square or span.")
        return lattice

    @cached_property
    def strides(self) -> dict[str, int]:
        sizes = [len(room) for room in self.axes.values()]
        return {axis: math.prod(sizes[i + 1 :]) for i, axis in enumerate(self.axes)}

    @property
    def windowed(self) -> list[str]:
        return [axis for axis in self.axes if axis in _WINDOWED]

    def step(self, **moves: int) -> int:
        return sum(self.strides[axis] * move for axis, move in moves.items())

    def steps(self, moves: tuple[int, ...]) -> np.ndarray:
        """What each combination of these moves along the windowed axes adds to a key."""
        return np.array([self.step(**shift) for shift in _shifts(self.axes, moves)], np.int64)

    @cached_property
    def to_halves(self) -> np.ndarray:
        """The steps from a window to each of its half-cells."""
        return self.steps((0, 1))

    def cell_keys(self, cells: Positions) -> np.ndarray:
        """The keys of the half-cells that the lattice was made around."""
        keys = np.zeros_like(cells[next(iter(self.axes))], np.int64)
        for axis, room in self.axes.items():
            keys *= len(room)
            keys += cells[axis] - room[0] if _is_range(room) else np.searchsorted(room, cells[axis])
        return keys

    def keys(self, windows: Positions) -> np.ndarray:
        """The keys of any windows; -1 for one that the lattice has no room for."""
        codes = [_place_in(room, windows[axis]) for axis, room in self.axes.items()]
        keys = sum(code * stride for code, stride in zip(codes, self.strides.values(), strict=True))
        return np.where(np.min(codes, axis=0) < 0, -1, keys)

    def position(self, keys: np.ndarray, axis: str) -> np.ndarray:
        return self.axes[axis][keys // self.strides[axis] % len(self.axes[axis])]


def half_cell(values: np.ndarray, size: float) -> np.ndarray:
    """h = floor(2z / d), which lies in the windows h - 1 and h."""
    if values.dtype.kind == "i" and size == int(size):
        wide = np.int32 if values.itemsize < 4 and size < 2**31 else np.int64
        return np.multiply(values, 2, dtype=wide) // int(size)
    return np.floor(np.multiply(values, 2, dtype=float) / size).clip(-(2**60), 2**60).astype(np.int64)


def _shifts(axes: Mapping[str, np.ndarray], moves: tuple[int, ...]) -> list[dict[str, int]]:
    options = [moves if axis in _WINDOWED else (0,) for axis in axes]
    return [dict(zip(axes, shift, strict=True)) for shift in itertools.product(*options)]


def _is_range(room: np.ndarray) -> bool:
    return bool(room[-1] - room[0] < len(room))


def _place_in(room: np.ndarray, values: np.ndarray) -> np.ndarray:
    if not _is_range(room):
        return find(room, values)
    return np.where((room[0] <= values) & (values <= room[-1]), values - room[0], -1)


def _room_for(values: np.ndarray, spread: float) -> np.ndarray:
    """Each value, the one before it and one to spare: a plain range, unless that needs over `spread` places a value."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if high - low <= max(len(values) * spread, 1024):
        return np.arange(low - 1, high + 2)
    used = distinct(values).astype(np.int64)
    return distinct(np.concatenate([used - 1, used, used + 1]))
