"""Half-overlapping squares over the ground plane, and the words said in each.

A place is held as the complex number x + iy, which NumPy sorts and searches as a pair. Only places with a
message exist, so a far outlier costs four segments and no more.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from worldchat.corpus.grids import half_cell
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.errors import WorldchatError

# Past this, a float cannot tell a half-cell from its neighbour.
_FARTHEST = 2**50
# From a half-cell to the four windows that hold it.
AROUND = np.array([0, -1, -1j, -1 - 1j])


class NothingToMap(WorldchatError):
    """The chat is valid, but has no words with a place."""


@dataclass(frozen=True)
class Segments:
    square: float
    cells: np.ndarray
    """The half-cells with a message, sorted. Half-cell h lies in the windows h - 1 and h of each axis."""

    @property
    def windows(self) -> np.ndarray:
        return np.unique(self.cells[:, None] + AROUND)

    @property
    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """The low x and y of each segment."""
        windows = self.windows
        return windows.real * self.square / 2, windows.imag * self.square / 2

    def membership(self) -> sparse.csr_array:
        """Half-cells by segments: 1 for each of the four segments that hold a half-cell."""
        windows = self.windows
        segments = np.searchsorted(windows, (self.cells[:, None] + AROUND).ravel()).astype(np.int32)
        starts = np.arange(0, len(segments) + 1, 4, dtype=np.int32)
        return sparse.csr_array((np.ones(len(segments)), segments, starts), (len(self.cells), len(windows)))


def find_segments(messages: Messages, square: float, most: int, worlds: Sequence[str] = ()) -> Segments:
    """The segments that hold a message, under the first of square, 2 square, ... that gives at most `most`."""
    while True:
        cells = np.zeros(0, complex)
        for _, _, found in _placed(messages, square, worlds):
            cells = np.union1d(cells, found)
            if len(cells) > most:
                break
        if len((segments := Segments(square, cells)).windows) <= most:
            break
        square *= 2
    if not len(cells):
        raise NothingToMap(_why_empty(messages, worlds))
    return segments


def count_words(
    messages: Messages, words: Words, segments: Segments, worlds: Sequence[str] = ()
) -> sparse.csr_array:
    """Words by half-cells: how often each word was said in each."""
    counts = reduce(add, counts_by_stretch(messages, words, segments, worlds))
    if not counts.nnz:
        raise NothingToMap("no message with coordinates has a word in it. Try `text.tokeniser: chat`.")
    return counts


def counts_by_stretch(
    messages: Messages,
    words: Words,
    segments: Segments,
    worlds: Sequence[str],
    among: np.ndarray | None = None,
) -> Iterator[sparse.csr_array]:
    """The same for each stretch of the chat, or for the messages in it that `among` marks."""
    shape = len(words.vocabulary), len(segments.cells)
    for part, placed, cells in _placed(replace(messages, words={"map": words}), segments.square, worlds):
        if among is not None:
            placed, cells = placed & among[part], cells[among[part][placed]]
        said = words[part] if placed.all() else words[part][np.flatnonzero(placed)]
        cell = np.repeat(np.searchsorted(segments.cells, cells), said.lengths)
        places = said.flat.astype(np.int32), cell.astype(np.int32)
        yield sparse.csr_array((np.ones(len(cell), np.int32), places), shape)


def half_cells(x: np.ndarray, y: np.ndarray, square: float) -> np.ndarray:
    with np.errstate(over="ignore"):
        x, y = (half_cell(axis.astype(float), square).clip(-_FARTHEST, _FARTHEST) for axis in (x, y))
    return x + 1j * y


def in_worlds(world: np.ndarray, names: list[str], worlds: Sequence[str]) -> np.ndarray:
    """Which of these world numbers are among `worlds`. All are when it is empty."""
    if not worlds:
        return np.ones(len(world), bool)
    return np.isin(world, [number for number, name in enumerate(names) if name in worlds])


def _placed(
    messages: Messages, square: float, worlds: Sequence[str]
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Stretch by stretch: its rows, which of them are on the map, and the half-cells of those."""
    for part in messages.stretches():
        placed = np.isfinite(messages.x[part]) & in_worlds(messages.world[part], messages.worlds, worlds)
        yield part, placed, half_cells(messages.x[part][placed], messages.y[part][placed], square)


def _why_empty(messages: Messages, worlds: Sequence[str]) -> str:
    if not worlds:
        return "no message has coordinates, or is near its speaker's event that has. A map needs `x` and `y` in either."
    if set(worlds) & set(messages.worlds):
        return "no message in the worlds of `map.worlds` has coordinates."
    known = ", ".join(name for name in messages.worlds[:10] if name) or "none"
    return f"no message is from a world in `map.worlds`. The chat's first worlds are: {known}."
