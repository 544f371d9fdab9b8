"""Rows of differing length, held as one flat array and the offset at which each row starts."""

import numpy as np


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
    starts, ends = offsets[:-1][rows], offsets[1:][rows]
    return values[ranges(starts, ends)], offsets_of(ends - starts)
