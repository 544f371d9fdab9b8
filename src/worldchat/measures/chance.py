"""Probabilities, and what chance alone would give."""

import numpy as np
from numpy.typing import ArrayLike


def probability_of(log_odds: ArrayLike) -> np.ndarray:
    """1 / (1 + e^-x), for any x without a warning. scipy.special has this too, but is slow to import."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(log_odds)))


def untied(scores: np.ndarray) -> np.ndarray:
    """Probabilities as log-odds, or those within a billionth of 0 or 1 would tie. Other scores stay as they are."""
    if not ((scores >= 0) & (scores <= 1)).all():
        return scores
    least = np.finfo(float).smallest_subnormal
    return np.log(np.maximum(scores, least)) - np.log(np.maximum(1 - scores, least))


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """The least rate at which each test holds. scipy.stats has this too, but takes a second to import."""
    order = np.argsort(p_values)[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return adjusted


def chance_threshold(moved: np.ndarray | list[float], share: float) -> float:
    """The score that at most `share` of these exceed. They come from moving things to where nothing happened."""
    return float(np.quantile(moved, 1 - share, method="higher")) if np.size(moved) else -np.inf
