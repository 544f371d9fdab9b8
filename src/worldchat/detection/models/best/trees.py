"""Boosted trees that ask one question on each level, so that scoring takes a few array operations a tree.

scikit-learn's boosting cannot start from another model's scores, has no public form to store, and on these
tables is ten times slower.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from worldchat.detection.models.best.features import Table
from worldchat.measures.odds import probability_of

_DEPTH = 4
_BINS = 32
_RATE = 0.1
_ROWS = 2500
_COLUMNS = 32
_PENALTY = 10
# One bincount sums gradients and Hessians together, as the low and the high digits of whole numbers.
_GRAIN = 256
_HIGH = 2.0**26


class ObliviousTree(NamedTuple):
    features: list[str]
    thresholds: list[float]
    leaves: list[float]
    """A leaf's number has a bit for each level, the first level's highest, set above the threshold."""


def add_trees(scores: np.ndarray, table: Table, trees: list[ObliviousTree]) -> None:
    # The look-up costs most, so two trees share one: their leaves' numbers fill a byte.
    for start in range(0, len(trees), 2):
        leaf, values = np.zeros(len(scores), np.uint8), np.zeros(1, np.float32)
        for tree in trees[start : start + 2]:
            values = np.add.outer(values, np.array(tree.leaves, np.float32)).ravel()
            for name, threshold in zip(tree.features, tree.thresholds, strict=True):
                leaf += leaf
                leaf += (table[name] > threshold).view(np.uint8)
        scores += values.take(leaf)


class Booster:
    """Holds a table as bins, and which features have been of use so far."""

    def __init__(self, table: Table, random: np.random.Generator) -> None:
        self._names, self._random = [*table], random
        thresholds, bins = [], []
        for values in table.values():
            sample = np.sort(values[:: len(values) // 4000 + 1])
            thresholds.append(sample[np.arange(1, _BINS) * len(sample) // _BINS])
            bins.append((values > thresholds[-1][:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8))
        self._thresholds, self._bins = np.array(thresholds), np.array(bins)
        self._uses = np.ones(len(table))

    def grow(self, truth: np.ndarray, scores: np.ndarray) -> Iterator[ObliviousTree]:
        """Yields tree after tree, and adds each to `scores`. The rows past the end of `truth` do not teach."""
        count, random = len(truth), self._random
        while True:
            probability = probability_of(scores[:count].clip(-30, 30))
            residual, hessian = truth - probability, probability * (1 - probability)
            # Rows that are already scored well teach little, so they are drawn seldom and weigh more.
            need = np.abs(residual) + hessian + 0.01
            need = np.minimum(need * (min(_ROWS, count / 2) / need.sum()), 1)
            rows = np.flatnonzero(random.random(count, np.float32) < need)
            tried = np.argsort(random.exponential(size=len(self._uses)) / self._uses)[:_COLUMNS]
            drawn = self._bins[tried].take(rows, axis=1)
            chosen, cuts = _best_questions(drawn, residual[rows] / need[rows], hessian[rows] / need[rows])
            columns = tried[chosen]
            self._uses[columns] += 1
            leaf = np.zeros(len(scores), np.uint8)
            for column, cut in zip(columns, cuts, strict=True):
                leaf += leaf + (self._bins[column] > cut)
            gradient, curvature = (
                np.bincount(leaf[:count], values, 2**_DEPTH) for values in (residual, hessian)
            )
            leaves = (_RATE * gradient / (curvature + _PENALTY)).astype(np.float32)
            scores += leaves.take(leaf)
            names = [self._names[column] for column in columns]
            yield ObliviousTree(names, self._thresholds[columns, cuts].tolist(), leaves.tolist())


def _best_questions(
    bins: np.ndarray, residual: np.ndarray, hessian: np.ndarray
) -> tuple[list[int], list[int]]:
    width = len(bins)
    packed = np.tile(np.rint(residual * _GRAIN) + np.rint(hessian * _GRAIN).astype(float) * _HIGH, width)
    slot = bins + np.arange(width)[:, None] * _BINS
    columns, cuts = [], []
    for level in range(_DEPTH):
        sums = (
            np.bincount(slot.ravel(), packed, 2**level * width * _BINS)
            .reshape(-1, width, _BINS)
            .cumsum(axis=2)
        )
        curvature = np.rint(sums / _HIGH)
        gradient, curvature = (sums - curvature * _HIGH).astype(np.float32), curvature.astype(np.float32)
        gain = gradient**2 / (curvature + _PENALTY * _GRAIN)
        gain += (gradient[..., -1:] - gradient) ** 2 / (curvature[..., -1:] - curvature + _PENALTY * _GRAIN)
        column, cut = divmod(int(gain.sum(axis=0)[:, :-1].argmax()), _BINS - 1)
        columns.append(column)
        cuts.append(cut)
        if level < _DEPTH - 1:
            slot += (bins[column] > cut) * (2**level * width * _BINS)
    return columns, cuts
