"""Logistic regressions from a message's terms to its cues, for all activities at once."""

from typing import TYPE_CHECKING

import numpy as np

from worldchat.measures.odds import probability_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_STEPS = 10
# The variance of a weight before any evidence, and how much more it gets once its term stands out.
_VARIANCE = 0.04
_EARNED_VARIANCE = 0.5


def fit_weights(said: "csr_array", cues: np.ndarray) -> np.ndarray:
    """From messages by terms, and messages by cues, to terms by cues."""
    truth = cues.astype(np.float32)
    return _conjugate_gradients(said, truth, prior_variance(said, truth))


def prior_variance(said: "csr_array", truth: np.ndarray) -> np.ndarray:
    """Most terms say nothing, so one may weigh much only where its own counts are far from chance."""
    uses, hits = said.T @ np.ones((len(truth), 1), np.float32), said.T @ truth
    share = (hits.sum(axis=0) + 0.5) / (uses.sum() + 1)
    chi_square = (hits - uses * share) ** 2 / (uses * share * (1 - share) + 0.5)
    return _VARIANCE + _EARNED_VARIANCE * chi_square**2 / (chi_square**2 + 64)


def _conjugate_gradients(said: "csr_array", truth: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Preconditioned conjugate gradients, every column at once, each with its own Newton line search.

    SciPy's L-BFGS-B takes twice as long to reach the same loss (0.44 s against 0.21 s for 59,000 real messages
    and 12 cues), and every grid fits four folds.
    """
    rate = (truth.sum(axis=0) + 0.5) / (len(truth) + 1)
    weights = np.zeros(variance.shape, np.float32)
    logits = np.tile(np.log(rate / (1 - rate)), (len(truth), 1))
    direction, previous, size = np.zeros_like(weights), np.zeros_like(weights), np.ones_like(rate)
    for step in range(_STEPS):
        probability = probability_of(logits.clip(-30, 30))
        hessian, residual = probability * (1 - probability), truth - probability
        total = hessian.sum(axis=0) + 1e-6
        shift = (residual.sum(axis=0) / total).clip(-1, 1)
        residual -= hessian * shift
        if step % 4 == 0:
            scale = 1 / (said.T @ hessian + 1 / variance)
        gradient = said.T @ residual - weights / variance
        scaled = gradient * scale
        direction *= np.maximum(_dots(scaled, gradient - previous) / size, 0)
        direction += scaled
        previous, size = gradient, _dots(scaled, gradient) + 1e-12
        change = said @ direction
        change -= _dots(change, hessian) / total
        curvature = _dots(change * change, hessian) + _dots(direction, direction / variance)
        length = _dots(gradient, direction) / (curvature + 1e-12)
        # Far from the optimum the curvature is too low, and a full step would overshoot.
        length = np.minimum(length, 3 / (np.abs(change).max(axis=0, initial=0) + 1e-12))
        weights += length * direction
        logits += length * change + shift
    return weights


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second)
