"""ROC, AUC, average precision and precision at k. No figure depends on the order of tied scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# Sums that differ by rounding alone are ties.
TIE = 1e-9
RANKS = (5, 10, 15, 20, 30, 100)
# Where ROC curves are kept: closely at the left, where they rise.
ROC_RATES = np.concatenate([np.arange(50) / 500, np.arange(10, 101) / 100])


@dataclass(frozen=True)
class Ranking:
    """The corners of the ROC curve, and for resampling the wins of each block against each other."""

    true_positives: np.ndarray
    false_positives: np.ndarray
    """Two corners for each distinct score of a positive (above it, then down to it), and both ends."""
    wins: np.ndarray
    """[i, j] counts the pairs of a positive in block i above a negative in block j, a tie as one half."""
    positives: np.ndarray
    negatives: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, labels: np.ndarray, blocks: np.ndarray | None = None) -> "Ranking":
        blocks = np.zeros(len(scores), np.uint8) if blocks is None else blocks
        counting = RankCounter(scores[labels], blocks[labels], int(blocks.max()) + 1)
        counting.add_negatives(scores, labels, blocks)
        return counting.ranking()

    @property
    def auc(self) -> float:
        return float(self.wins.sum() / self.positives.sum() / self.negatives.sum())

    def true_positive_rate(self, false_positive_rate: float | np.ndarray) -> np.ndarray:
        rates = self.false_positives / self.negatives.sum(), self.true_positives / self.positives.sum()
        return np.asarray(np.interp(false_positive_rate, *rates))

    def precision_at(self, k: int) -> float:
        """Expected over the orders of tied scores. With fewer than k items it still divides by k."""
        return float(np.interp(k, self.true_positives + self.false_positives, self.true_positives) / k)

    @property
    def average_precision(self) -> float:
        found, false = self.true_positives[2::2], self.false_positives[2::2]
        return float((np.diff(found, prepend=0) * found / (found + false)).sum() / found[-1])

    def figures(self) -> dict[str, Any]:
        return {
            "auc": self.auc,
            "tpr_at_10pct_fpr": float(self.true_positive_rate(0.1)),
            "average_precision": self.average_precision,
            **{f"p_at_{k}": self.precision_at(k) for k in RANKS},
            "roc": self.true_positive_rate(ROC_RATES).round(6),
        }


class RankCounter:
    """Positives are few, so all are placed among each block's sorted negatives. Those may come in parts."""

    def __init__(self, positives: np.ndarray, blocks: np.ndarray, count: int) -> None:
        """The scores of all positives, the block of each, and the number of blocks."""
        from scipy.sparse import csr_array

        self._level, self._low, self._high = _levels(positives.astype(float))
        self._blocks = blocks.astype(np.intp)
        shape = count, len(self._low)
        self._at_level = csr_array((np.ones(len(blocks)), (self._blocks, self._level)), shape=shape)
        self._wins, self._negatives = np.zeros((count, count)), np.zeros(count, np.int64)
        self._below, self._not_above = np.zeros((2, len(self._low)), np.int64)

    def add_negatives(self, scores: np.ndarray, labels: np.ndarray, blocks: np.ndarray) -> None:
        if (blocks[1:] < blocks[:-1]).any():
            order = np.argsort(blocks, kind="stable")
            scores, labels, blocks = scores[order], labels[order], blocks[order]
        count = len(self._negatives)
        edges = [*np.searchsorted(blocks, np.arange(count, dtype=blocks.dtype)), len(blocks)]
        for block in np.flatnonzero(np.diff(edges)):
            rows = slice(edges[block], edges[block + 1])
            others = np.sort(scores[rows][~labels[rows]]).astype(float, copy=False)
            if not len(others):
                continue
            under = np.searchsorted(others, self._low)
            # Most levels tie with no negative, and need no second search.
            up_to, tied = under.copy(), np.flatnonzero(others.take(under, mode="clip") <= self._high)
            up_to[tied] = np.searchsorted(others, self._high[tied], "right")
            self._wins[:, block] += self._at_level @ (under + up_to) / 2
            self._negatives[block] += len(others)
            self._below += under
            self._not_above += up_to

    def ranking(self) -> Ranking:
        found, negatives = np.append(0, np.bincount(self._level)[::-1].cumsum()), self._negatives
        false = negatives.sum() - np.stack([self._not_above[::-1], self._below[::-1]], axis=1).ravel()
        corners = np.repeat(found, 2), np.concatenate([[0], false, [negatives.sum()]])
        return Ranking(*corners, self._wins, np.bincount(self._blocks, minlength=len(negatives)), negatives)


def _levels(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each score's level of ties, counted from the lowest, and the range of scores that ties with each."""
    ordered = np.sort(scores)
    apart = ordered[1:] > ordered[:-1] + 2 * TIE
    low, high = ordered[np.append(True, apart)] - TIE, ordered[np.append(apart, True)] + TIE
    return np.searchsorted(high, scores), low, high
