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


class Blocks:
    """What is resampled. Past a hundred, neighbouring blocks are joined: that keeps each whole and bounds the cost."""

    def __init__(self, windows: np.ndarray, worlds: np.ndarray) -> None:
        """From the numbers of the time windows, and of the worlds, that hold a judged group."""
        worlds = np.unique(worlds)
        self._by_world = len(worlds) >= MIN_WORLDS
        self._units = worlds if self._by_world else np.unique(windows // _WINDOWS_IN_BLOCK)

    def __len__(self) -> int:
        return min(len(self._units), _MAX_BLOCKS)

    def of(self, window: np.ndarray, world: np.ndarray) -> np.ndarray:
        rank = np.searchsorted(self._units, world if self._by_world else window // _WINDOWS_IN_BLOCK)
        return (rank * len(self) // len(self._units)).astype(np.uint8)


def blocks_of(window: np.ndarray, world: np.ndarray) -> np.ndarray:
    """The block of each time window of a world, given the numbers of both."""
    return Blocks(window, world).of(window, world)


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
