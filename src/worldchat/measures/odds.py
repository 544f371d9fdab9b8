"""From log-odds to a probability."""

import numpy as np
from numpy.typing import ArrayLike


def probability_of(log_odds: ArrayLike) -> np.ndarray:
    """1 / (1 + e^-x), for any x without overflow. scipy.special has this too, but is slow to import."""
    return np.exp(-np.logaddexp(0, np.negative(log_odds)))
