"""95% intervals of an AUC. Groups overlap, so whole worlds or blocks of time are resampled, never groups."""

import math
from functools import lru_cache

import numpy as np

from worldchat.measures.ranking import Ranking

MIN_WORLDS = 30
MIN_BLOCKS = 10
_MAX_BLOCKS = 100
# Windows start every half span, so this is five spans.
_WINDOWS_IN_BLOCK = 10
_RESAMPLES = 2000
_Z = 1.959964


def blocks_of(window: np.ndarray, world: np.ndarray) -> np.ndarray:
    """The block of each time window of a world, given the numbers of both.

    Past a hundred, neighbouring blocks are joined: that keeps each whole and bounds the cost.
    """
    unit = world if np.count_nonzero(np.bincount(world)) >= MIN_WORLDS else window // _WINDOWS_IN_BLOCK
    units, rank = np.unique(unit, return_inverse=True)
    return (rank * min(len(units), _MAX_BLOCKS) // len(units)).astype(np.uint8)


def resampled_aucs(ranking: Ranking, seed: int) -> np.ndarray:
    """The AUC under each draw of blocks. Rankings of the same groups get the same draws, so they pair up."""
    times = _draws(len(ranking.wins), seed)
    pairs = (times @ ranking.positives) * (times @ ranking.negatives)
    return ((times @ ranking.wins) * times).sum(axis=1)[pairs > 0] / pairs[pairs > 0]


@lru_cache(maxsize=4)
def _draws(blocks: int, seed: int) -> np.ndarray:
    """How often each resample takes each block."""
    drawn = np.random.default_rng(seed).integers(blocks, size=(_RESAMPLES, blocks))
    drawn += blocks * np.arange(_RESAMPLES)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def interval(resampled: np.ndarray, blocks: int) -> tuple[float, float]:
    """Percentiles, widened as Student's t widens a normal interval: plain ones are too short with few blocks."""
    freedom = blocks - 1
    t = _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
    tail = math.erfc(t * math.sqrt(blocks / freedom / 2)) / 2
    ordered = np.sort(resampled)
    outside = int(tail * len(ordered))
    return float(ordered[outside]), float(ordered[-1 - outside])
