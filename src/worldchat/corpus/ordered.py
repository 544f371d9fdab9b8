"""Looking values up in ordered arrays, and telling them apart."""

import numpy as np


def find(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value stands in an ordered array, or -1."""
    if not len(ordered):
        return np.full(wanted.shape, -1)
    index = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return np.where(ordered[index] == wanted, index, -1)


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
