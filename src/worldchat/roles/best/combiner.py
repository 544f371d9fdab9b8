"""A softmax over several kinds of evidence, whose weights leave their defaults only as far as labels ask."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# Precisions of the Gaussian priors: on the trust in each kind of evidence, and on each other weight.
_TRUST_PRIOR, _WEIGHT_PRIOR = 4.0, 40.0


@dataclass(frozen=True)
class Evidence:
    scores: Sequence[np.ndarray]
    """Each is items by classes, and gets one weight for all classes."""
    defaults: Sequence[float]
    """Those weights before any label is seen."""
    features: np.ndarray
    """Items by features, each of which gets a weight for each class."""


@dataclass(frozen=True)
class Combiner:
    trust: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def untaught(cls, evidence: Evidence) -> "Combiner":
        shape = evidence.features.shape[1], evidence.scores[0].shape[1]
        return cls(np.array(evidence.defaults, float), np.zeros(shape), np.zeros(shape[1]))

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        total = evidence.features @ self.weights + self.bias if self.weights.any() else self.bias
        for trust, scores in zip(self.trust, evidence.scores, strict=True):
            total = total + trust * scores
        return softmax(total)


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def fit_combiner(evidence: Evidence, labels: np.ndarray) -> Combiner:
    """The most probable weights given the items whose label is not negative."""
    defaults, classes = np.array(evidence.defaults, float), evidence.scores[0].shape[1]
    seen = labels >= 0
    if not seen.any() or classes == 1:
        return Combiner.untaught(evidence)
    from scipy.optimize import minimize

    scores = np.stack([scores[seen] for scores in evidence.scores])
    mean = evidence.features[seen].mean(axis=0)
    features = np.column_stack([evidence.features[seen] - mean, np.ones(seen.sum())])
    right = np.arange(seen.sum()), labels[seen]
    prior = np.repeat([_TRUST_PRIOR, _WEIGHT_PRIOR], [len(defaults), features.shape[1] * classes])

    def unpack(change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return defaults + change[: len(defaults)], change[len(defaults) :].reshape(-1, classes)

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        trust, weights = unpack(change)
        error = softmax(np.einsum("k,kic->ic", trust, scores) + features @ weights)
        misfit = -np.log(error[right] + 1e-300).sum()
        error[right] -= 1
        gradient = np.append(np.einsum("kic,ic->k", scores, error), features.T @ error)
        return misfit + prior @ change**2 / 2, gradient + prior * change

    found = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    trust, weights = unpack(found.x)
    return Combiner(trust, weights[:-1], weights[-1] - mean @ weights[:-1])
