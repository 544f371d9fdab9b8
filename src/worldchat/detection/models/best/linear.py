"""A logistic regression on a few features, which leans on what is expected of them when events are few."""

import re

import numpy as np

from worldchat.detection.models.best.features import UNIT, Table
from worldchat.measures.odds import probability_of

# For the features whose names match: the prior mean and deviation of the standardised weight.
# A weight that is expected to be positive never falls under 0. With few events it otherwise would, since the
# fold that holds an event is the very one that was scored without it.
_PRIORS = {
    r"own\.window\.messages": (0.0, 1.0),
    r"own\.(window|wide)\.(before|after)_(near|own)": (0.07, 0.15),
    r"record\.(events|rate)|named\.wide\.messages": (0.1, 0.25),
    r"own\.(window\.words|\w+\.gap|\w+\.messages)|world\.window\.messages": (0.0, 0.2),
    r"own\.(before|first_half)\.before_\w+|own\.(second_half|after)\.after_\w+": (0.02, 0.15),
    r"record\.messages|margin\.messages": (0.0, 0.2),
}


def fit_linear(table: Table, truth: np.ndarray, rows: slice, overlap: int) -> tuple[dict[str, float], float]:
    """Weights by name, and the intercept. One event makes `overlap` positives, which count as one."""
    from scipy.optimize import Bounds, minimize

    priors: dict[str, tuple[float, float]] = {}
    for pattern, prior in reversed(_PRIORS.items()):
        priors |= {name: prior for name in table if re.fullmatch(pattern, name)}
    values = np.stack([_squashed(name, table[name][rows]) for name in priors]).astype(float)
    centre, spread = values.mean(axis=1), values.std(axis=1) + 0.01
    values = np.vstack([(values - centre[:, None]) / spread[:, None], np.ones(values.shape[1])])
    truth = truth[rows]
    odds = np.log((truth.sum() + 0.5) / (len(truth) - truth.sum() + 0.5))
    prior_mean, prior_deviation = np.array([*priors.values(), (odds, 3.0)]).T
    floor = np.append(np.where(prior_mean[:-1] > 0, prior_mean[:-1] / 4, -np.inf), -np.inf)
    precision = overlap / prior_deviation**2

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        # einsum, unlike BLAS, adds in the same order whatever the number of threads.
        logits, offset = np.einsum("f,fn->n", weights, values).clip(-30, 30), weights - prior_mean
        loss = (np.log1p(np.exp(logits)) - truth * logits).sum() + (precision * offset**2).sum() / 2
        return loss, np.einsum("fn,n->f", values, probability_of(logits) - truth) + precision * offset

    weights = minimize(
        loss_and_gradient, prior_mean, method="L-BFGS-B", jac=True, bounds=Bounds(floor), tol=1e-6
    ).x
    plain = weights[:-1] / spread
    return dict(zip(priors, plain.tolist(), strict=True)), float(weights[-1] - (plain * centre).sum())


def linear_scores(table: Table, weights: dict[str, float], intercept: float) -> np.ndarray:
    scores = np.full(len(next(iter(table.values()))), intercept, np.float32)
    for name, weight in weights.items():
        scores += weight * _squashed(name, table[name])
    return scores


def _squashed(name: str, values: np.ndarray) -> np.ndarray:
    """Like a logarithm, for either sign."""
    if name == "record.rate":
        return np.log(values)
    values = values if name.startswith("record.") else values / UNIT
    return np.copysign(np.log(1 + np.abs(values)), values)
