"""From log-odds to a probability."""

import numpy as np
from numpy.typing import ArrayLike


def probability_of(log_odds: ArrayLike) -> np.ndarray:
    """1 / (1 + e^-x), for any x without a warning. scipy.special has this too, but is slow to import."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(log_odds)))
