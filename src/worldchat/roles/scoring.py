"""Accuracy as the paper's sections 4.2 and 4.3 define it, and its Wilcoxon test."""

import itertools

import numpy as np

_MOST_ENUMERATED = 13


def shares_right(right: np.ndarray, conversation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The conversations that have items, and the share of each one's items that are right."""
    numbers, own = np.unique(conversation, return_inverse=True)
    return numbers, np.bincount(own, right) / np.bincount(own)


def accuracy(right: np.ndarray, conversation: np.ndarray) -> float | None:
    """The mean over conversations of the share of their items that are right."""
    return float(shares_right(right, conversation)[1].mean()) if len(right) else None


def signed_rank_test(
    right: np.ndarray, rival_right: np.ndarray, conversation: np.ndarray, group: np.ndarray
) -> dict[str, float]:
    """Two-sided. A pair is two methods' accuracies in one group, since its conversations are not independent."""
    numbers, gains = shares_right(right.astype(float) - rival_right, conversation)
    differences = np.round(shares_right(gains, group[numbers])[1], 12)
    unequal = differences[differences != 0]
    return {
        "difference": float(gains.mean()),
        "pairs": len(differences),
        "wins": int((unequal > 0).sum()),
        "losses": int((unequal < 0).sum()),
        "p": _wilcoxon(unequal),
    }


def _wilcoxon(differences: np.ndarray) -> float:
    from scipy.stats import rankdata, wilcoxon

    if len(differences) > _MOST_ENUMERATED:
        return float(wilcoxon(differences).pvalue)
    # SciPy tries all signs too when ranks tie, but takes seconds over it.
    ranks = rankdata(np.abs(differences))
    signs = np.array([*itertools.product((-1, 1), repeat=len(ranks))])
    return float(np.mean(np.abs(signs @ ranks) >= abs(np.sign(differences) @ ranks)))
