"""Lengths in the logs' own units, from how far the chat's coordinates reach."""

import math
from dataclasses import dataclass

import numpy as np

from worldchat.corpus.messages import Messages
from worldchat.times import MICROSECONDS

# Into how many strips a square cuts the inhabited land, in order of preference.
_STRIPS = (8, 16, 4, 32, 2)
# The papers' radius is about this part of their world's width.
_EARSHOT = 1 / 40
# The papers' 100 clusters would leave a small map in crumbs, with nearly all of it in no region.
_SQUARES_A_CLUSTER, _CLUSTERS = 40, (10, 100)
_SOON = 140 * MICROSECONDS


@dataclass(frozen=True)
class Scale:
    squares: list[float]
    """For detection, in order of preference."""
    map_square: float
    clusters: int
    radius: float


def scale_of(messages: Messages) -> Scale | None:
    """None where the chat has no coordinates, or all in one spot. A few far-off messages change nothing."""
    placed = messages[np.flatnonzero(np.isfinite(messages.x))]
    if not len(placed):
        return None
    points = np.stack([placed.x, placed.y]).astype(float)
    low, high = np.quantile(points, [0.02, 0.98], axis=1, method="nearest")
    if not 0 < (width := float((high - low).max())) < math.inf:
        return None
    # Squares overlap by half, so on whole numbers one under 2 only repeats its neighbour.
    smallest = 2 if (points % 1 == 0).all() else 0
    squares = dict.fromkeys(_rounded(max(width / strips, smallest)) for strips in _STRIPS)
    map_strips = np.clip(math.sqrt(len(placed) / 100), 12, 64)
    radius = max(width * _EARSHOT, _usual_step(placed, points), 1.5 * smallest)
    map_square = _rounded(max(width / map_strips, smallest))
    inhabited = len(np.unique(np.floor(points[0] / map_square) + 1j * np.floor(points[1] / map_square)))
    clusters = int(np.clip(inhabited // _SQUARES_A_CLUSTER, *_CLUSTERS))
    return Scale(list(squares), map_square, clusters, _rounded(radius))


def _usual_step(messages: Messages, points: np.ndarray) -> float:
    """How far players move between messages that follow soon. A smaller radius would part them from themselves."""
    order = np.lexsort((messages.speaker, messages.world))
    same = (np.diff(messages.speaker[order]) == 0) & (np.diff(messages.world[order]) == 0)
    steps = np.hypot(*np.diff(points[:, order]))[same & (np.diff(messages.time[order]) <= _SOON)]
    return float(np.quantile(steps, 0.75, method="nearest")) if len(steps) else 0


def _rounded(length: float) -> float:
    return float(f"{length:.1g}")
