"""ROC, AUC, average precision and precision at k. No figure depends on the order of tied scores."""

from dataclasses import dataclass

import numpy as np

# Sums that differ by rounding alone are ties.
TIE = 1e-9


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
        """Positives are few, so each is placed among every block's sorted negatives."""
        blocks = np.zeros(len(scores), np.uint8) if blocks is None else blocks
        if (blocks[1:] < blocks[:-1]).any():
            order = np.argsort(blocks, kind="stable")
            scores, labels, blocks = scores[order], labels[order], blocks[order]
        count = int(blocks[-1]) + 1
        edges = [*np.searchsorted(blocks, np.arange(count, dtype=blocks.dtype)), len(blocks)]
        level, low, high = _levels(scores[labels].astype(float))
        own_block = blocks[labels].astype(np.intp)
        wins, negatives = np.zeros((count, count)), np.zeros(count, np.int64)
        below, not_above = np.zeros((2, len(low)), np.int64)
        for block in range(count):
            rows = slice(edges[block], edges[block + 1])
            others = scores[rows][~labels[rows]]
            others.sort()
            others = others.astype(float, copy=False)
            under, up_to = np.searchsorted(others, low), np.searchsorted(others, high, "right")
            wins[:, block] = np.bincount(own_block, (under + up_to)[level], count) / 2
            negatives[block] = len(others)
            below += under
            not_above += up_to
        found = np.append(0, np.bincount(level)[::-1].cumsum())
        false = negatives.sum() - np.stack([not_above[::-1], below[::-1]], axis=1).ravel()
        corners = np.repeat(found, 2), np.concatenate([[0], false, [negatives.sum()]])
        return cls(*corners, wins, np.bincount(own_block, minlength=count), negatives)

    @property
    def auc(self) -> float:
        return float(self.wins.sum() / self.positives.sum() / self.negatives.sum())

    @property
    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        """False and true positive rates."""
        return self.false_positives / self.negatives.sum(), self.true_positives / self.positives.sum()

    def true_positive_rate(self, false_positive_rate: float | np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(false_positive_rate, *self.roc))

    def precision_at(self, k: int) -> float:
        """Expected over the orders of tied scores. With fewer than k items it still divides by k."""
        return float(np.interp(k, self.true_positives + self.false_positives, self.true_positives) / k)

    @property
    def average_precision(self) -> float:
        found, false = self.true_positives[2::2], self.false_positives[2::2]
        return float((np.diff(found, prepend=0) * found / (found + false)).sum() / found[-1])


def _levels(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each score's level of ties, counted from the lowest, and the range of scores that ties with each."""
    ordered = np.sort(scores)
    apart = np.diff(ordered) > 2 * TIE
    low, high = ordered[np.append(True, apart)] - TIE, ordered[np.append(apart, True)] + TIE
    return np.searchsorted(high, scores), low, high
