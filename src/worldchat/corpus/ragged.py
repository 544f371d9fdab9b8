"""Rows of differing length, held as one flat array and each row's offset; and look-ups in ordered arrays."""

import numpy as np


def parts(count: int, size: int = 1 << 15) -> list[slice]:
    """At least one run of rows, each small enough that temporary arrays stay in the processor's cache."""
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Every position from each start up to its end, one range after the other."""
    lengths = ends - starts
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def take(values: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values and offsets of these rows."""
    starts, ends = (bounds[rows].astype(np.int64) for bounds in (offsets[:-1], offsets[1:]))
    return values[ranges(starts, ends)], offsets_of(ends - starts)


def find(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value stands in an ordered array, or -1."""
    if not len(ordered):
        return np.full(wanted.shape, -1)
    index = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return np.where(ordered[index] == wanted, index, -1)


def between(ordered: np.ndarray, start: int | None, end: int | None) -> slice:
    """Where start <= value < end. None is no bound."""
    first = 0 if start is None else int(np.searchsorted(ordered, start))
    return slice(first, len(ordered) if end is None else max(first, int(np.searchsorted(ordered, end))))


def run_starts(ordered: np.ndarray) -> np.ndarray:
    """True at the first of each run of equal values."""
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct(values: np.ndarray) -> np.ndarray:
    """np.unique by sorting, which is many times faster on large integers than its hash table."""
    ordered = np.sort(values, axis=None)
    return ordered[run_starts(ordered)]


def stable_order(values: np.ndarray) -> np.ndarray:
    """A stable argsort of integers. NumPy sorts those of 16 bits by radix, many times faster than wider ones."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    return np.argsort((values - low).astype(np.uint16) if high - low < 2**16 else values, kind="stable")
