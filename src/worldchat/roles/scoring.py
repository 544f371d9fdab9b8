"""Accuracy as the paper's sections 4.2 and 4.3 define it, and its Wilcoxon test."""

import numpy as np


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
    from scipy.stats import wilcoxon

    numbers, gains = shares_right(right.astype(float) - rival_right, conversation)
    differences = np.round(shares_right(gains, group[numbers])[1], 12)
    unequal = differences[differences != 0]
    return {
        "difference": float(gains.mean()),
        "pairs": len(differences),
        "wins": int((unequal > 0).sum()),
        "losses": int((unequal < 0).sum()),
        "p": float(wilcoxon(unequal).pvalue) if len(unequal) > 1 else 1.0,
    }
