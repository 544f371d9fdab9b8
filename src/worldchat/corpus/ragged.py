"""Rows of differing length, held as one flat array and the offset at which each row starts."""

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
