"""A logistic regression on a few features, which leans on what is expected of them when events are few."""

import re

import numpy as np

from worldchat.detection.models.best.features import UNIT, Table
from worldchat.measures.odds import probability_of

# For the features whose names match: the weight expected of one standard deviation, and how far off it may be.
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
_STEPS = 8


def fit_linear(table: Table, truth: np.ndarray, rows: slice, overlap: int) -> tuple[dict[str, float], float]:
    """Weights by name, and the intercept. One event makes `overlap` positives, which count as one."""
    priors: dict[str, tuple[float, float]] = {}
    for pattern, prior in reversed(_PRIORS.items()):
        priors |= {name: prior for name in table if re.fullmatch(pattern, name)}
    values = np.stack([_squashed(name, table[name][rows]) for name in priors]).astype(float)
    centre, spread = values.mean(axis=1), values.std(axis=1) + 0.01
    values = np.vstack([(values - centre[:, None]) / spread[:, None], np.ones(values.shape[1])])
    truth = truth[rows]
    odds = np.log((truth.sum() + 0.5) / (len(truth) - truth.sum() + 0.5))
    expected, leeway = np.array([*priors.values(), (odds, 3.0)]).T
    floor = np.append(np.where(expected[:-1] > 0, expected[:-1] / 4, -np.inf), -np.inf)
    stiffness, weights = overlap / leeway**2, expected.copy()
    for _ in range(_STEPS):
        # einsum, unlike BLAS, adds in the same order whatever the number of threads.
        chance = probability_of(np.einsum("f,fn->n", weights, values).clip(-30, 30))
        slope = np.einsum("fn,n->f", values, truth - chance) - stiffness * (weights - expected)
        free = np.flatnonzero((weights > floor) | (slope > 0))
        scaled = (values[free] * np.sqrt(chance * (1 - chance) + 1e-4)).astype(np.float32)
        step = np.linalg.solve(np.einsum("fn,gn->fg", scaled, scaled) + np.diag(stiffness[free]), slope[free])
        weights[free] = np.maximum(weights[free] + step / max(1, np.abs(step).max()), floor[free])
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
