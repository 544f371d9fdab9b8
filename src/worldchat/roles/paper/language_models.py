"""Unigram language models of words or of character n-grams."""

import numpy as np
from scipy.sparse import csr_array

from worldchat.roles.counting import tally


def language_model_scores(
    training: csr_array, labels: np.ndarray, queries: csr_array, smoothing: float
) -> np.ndarray:
    """log p(A) + the sum over terms of log(L f_A(w) + (1 - L) f(w)). A term unseen in training adds 0.

    Labels count from 0, and each occurs.
    """
    sizes = np.bincount(labels)
    counts = (tally(labels, np.arange(len(labels)), (len(sizes), len(labels))) @ training).toarray()
    own = counts / counts.sum(axis=1, keepdims=True).clip(1)
    overall = counts.sum(axis=0) / max(counts.sum(), 1)
    mixed = smoothing * own + (1 - smoothing) * overall
    return np.log(sizes / len(labels)) + queries @ np.log(np.where(overall > 0, mixed, 1)).T
