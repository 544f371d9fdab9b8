"""Logistic regressions from a message's terms to its cues, for all activities at once."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_STEPS = 30
# The variance of a weight before any evidence, and how much more it gets once its term stands out.
_VARIANCE = 0.04
_EARNED_VARIANCE = 0.5


def fit_weights(said: "csr_array", cues: np.ndarray) -> np.ndarray:
    """From messages by terms, and messages by cues, to terms by cues."""
    from scipy.optimize import minimize

    truth = cues.astype(np.float32)
    precision, rate = 1 / prior_variance(said, truth), (truth.sum(axis=0) + 0.5) / (len(truth) + 1)
    # The solver works in units of each weight's first standard error. The intercepts are the last row.
    uses = said.sum(axis=0)[:, None]
    scale = np.vstack([uses * rate * (1 - rate) + precision, len(truth) * rate * (1 - rate) + 1]) ** -0.5

    def loss_and_gradient(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = (scaled.reshape(scale.shape) * scale).astype(np.float32)
        logits = said @ weights[:-1]
        logits += weights[-1] + np.log(rate / (1 - rate))
        odds = np.exp(logits.clip(max=60, out=logits))
        residual, pull = odds / (1 + odds) - truth, precision * weights[:-1]
        loss = (np.log(1 + odds) - truth * logits).sum(dtype=float) + (pull * weights[:-1]).sum(
            dtype=float
        ) / 2
        return loss, (np.vstack([said.T @ residual + pull, residual.sum(axis=0)]) * scale).ravel().astype(
            float
        )

    options = {"maxiter": _STEPS, "maxcor": 4}
    fitted = minimize(loss_and_gradient, np.zeros(scale.size), method="L-BFGS-B", jac=True, options=options)
    return (fitted.x.reshape(scale.shape) * scale)[:-1].astype(np.float32)


def prior_variance(said: "csr_array", truth: np.ndarray) -> np.ndarray:
    """Most terms say nothing, so one may weigh much only where its own counts are far from chance."""
    uses, hits = said.T @ np.ones((len(truth), 1), np.float32), said.T @ truth
    share = (hits.sum(axis=0) + 0.5) / (uses.sum() + 1)
    chi_square = (hits - uses * share) ** 2 / (uses * share * (1 - share) + 0.5)
    return _VARIANCE + _EARNED_VARIANCE * chi_square**2 / (chi_square**2 + 64)
