"""The second level for one activity: a regression, and as many trees on top as the later examples bear out."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from worldchat.corpus.grids import Grid
from worldchat.detection.models.best.features import PAPER, Features, signed_log1p
from worldchat.detection.models.best.trees import Booster, Trees, cost, tabulate
from worldchat.measures.chance import probability_of
from worldchat.measures.ranking import Ranking

# For the features whose names match first: the prior mean and deviation of the standardised weight.
# A weight that is expected to be positive never falls under 0. With few events it otherwise would, since the
# fold that holds an event is the very one that was scored without it.
_PRIORS = {
    r"own\.window\.messages": (0.0, 1.0),
    r"own\.(window|wide)\.(before|after)_(near|own)": (0.07, 0.15),
    r"record\.(events|rate)|named\.wide\.messages": (0.1, 0.25),
    r"own\.(window\.words|\w+\.gap|\w+\.messages)|world\.window\.messages": (0.0, 0.2),
    r"own\.(before|first_half)\.before_\w+|own\.(second_half|after)\.after_\w+": (0.02, 0.15),
    r"record\.messages|margin\.messages|prior\.\w+|own\.window\.paper": (0.0, 0.2),
    r".*": (0.0, 0.06),
}
# The same before any event, when all other weights are held at 0. At so many events each table counts half.
_FIRST_PRIORS = {
    "prior.reaction": (0.45, 0.2),
    "prior.around": (0.25, 0.2),
    "prior.hour": (0.2, 0.15),
    "own.window.messages": (0.3, 0.25),
    "record.rate": (0.45, 0.3),
}
_HALFWAY_EVENTS = 60
# `paper` too has to learn. From a few events it only knows that most words were not said then, and undoes the count.
_PAPER_PRIOR, _PAPER_HALFWAY_EVENTS = (0.5, 0.1), 7
# In a window of fewer seconds, few lines may as well mean busy hands as few players.
_BRIEF, _FIRST_IN_BRIEF = 60, {"own.window.messages": (0.1, 0.2)}
_MOST_STEPS = 20
# In log-likelihood.
_TOLERANCE = 1.0
# Trees are tried from this many events' worth of examples of the rarer kind.
_EVENTS_FOR_TREES = 80
_EVENTS_FOR_VALIDATION = 4
# They read the features that matter most to the regression, and start from a share of its score.
_FEATURES, _FEW_FEATURES = 48, 28
_REGRESSION_SHARE = 0.75
# When they learn again, from the late examples too.
_MORE_TREES = 1.2


@dataclass(frozen=True)
class StackRegression:
    names: list[str]
    design: np.ndarray
    """A row for each example: its features, as `signed_log1p` and standardised, and a last 1 for the intercept."""
    centre: np.ndarray
    spread: np.ndarray
    prior_mean: np.ndarray
    precision: np.ndarray

    @classmethod
    def of(cls, names: list[str], table: np.ndarray, truth: np.ndarray, grid: Grid) -> "StackRegression":
        """`table` has a row for each feature. One event makes `grid.overlap` positives, which count as one."""
        design = np.ones((len(names) + 1, len(truth)), np.float32)
        centre, spread = np.zeros((2, len(names)))
        for row, name in enumerate(names):
            values = signed_log1p(name, table[row])
            centre[row] = mean = values.mean()
            values -= mean
            spread[row] = deviation = np.sqrt(values @ values / len(values)) + 0.01
            np.divide(values, deviation, out=design[row])
        priors = [
            next(prior for rule, prior in _PRIORS.items() if re.fullmatch(rule, name)) for name in names
        ]
        positives, negatives = truth.sum() + 0.5, len(truth) - truth.sum() + 0.5
        events = min(positives, negatives) / grid.overlap
        few, learnt = _HALFWAY_EVENTS / (_HALFWAY_EVENTS + events), events / (events + _PAPER_HALFWAY_EVENTS)
        first = _FIRST_PRIORS | {PAPER: (learnt * _PAPER_PRIOR[0], _PAPER_PRIOR[1])}
        first |= _FIRST_IN_BRIEF if grid.span < _BRIEF and not grid.by_speaker else {}
        mixed = few * np.array([first.get(name, (0, 0)) for name in names]) + (1 - few) * np.array(priors)
        mean, deviation = np.vstack([mixed, (np.log(positives / negatives), 3.0)]).T
        return cls(names, design.T, centre, spread, mean, grid.overlap / deviation**2)

    def reduced(self, chosen: np.ndarray, scores: np.ndarray) -> tuple["StackRegression", np.ndarray]:
        """With these features alone, and its weights that best reproduce the first examples' `scores`."""
        kept, names = np.append(chosen, len(self.names)), [self.names[feature] for feature in chosen]
        flat = np.append(np.zeros(len(chosen)), self.prior_mean[-1]), np.ones(len(kept))
        fewer = StackRegression(names, self.design.T[kept].T, self.centre[chosen], self.spread[chosen], *flat)
        return fewer, fewer.fit(probability_of(scores))[0]

    def fit(
        self, truth: np.ndarray, start: np.ndarray | None = None, near: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the likelihood's Hessian, from as many examples as `truth` has, by Newton's method.

        `near` is the Hessian at `start`, or near enough. SciPy's L-BFGS-B would still need a Hessian for
        `forward_selection`, and is no quicker with it.
        """
        design, mean = self.design[: len(truth)], self.prior_mean
        floor = np.append(np.where(mean[:-1] > 0, mean[:-1] / 4, -np.inf), -np.inf)
        weights = (mean if start is None else start).copy()
        for number in range(_MOST_STEPS):
            probability = probability_of(design @ weights.astype(np.float32))
            descent = (truth - probability) @ design - self.precision * (weights - mean)
            # The Hessian takes most of the time, and changes slowly.
            if number == 0 and near is not None:
                hessian = near
            elif number % 3 == 0:
                scaled = design * np.sqrt(probability * (1 - probability) + 1e-4)[:, None]
                hessian = scaled.T @ scaled
            free = np.flatnonzero((weights > floor) | (descent > 0))
            step = np.linalg.solve((hessian + np.diag(self.precision))[np.ix_(free, free)], descent[free])
            weights[free] = np.maximum(weights[free] + step / max(1, np.abs(step).max()), floor[free])
            if step @ descent[free] < 2 * _TOLERANCE:
                break
        return weights, hessian

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return self.design @ weights.astype(np.float32)

    def stack(self, weights: np.ndarray) -> "Stack":
        plain = weights[:-1] / self.spread
        named = dict(zip(self.names, plain.tolist(), strict=True))
        return Stack(named, float(weights[-1] - plain @ self.centre))


def forward_selection(weights: np.ndarray, hessian: np.ndarray, count: int) -> np.ndarray:
    """The features that best reproduce a fit's scores, by the loss's quadratic approximation."""
    descent, chosen = hessian @ weights, [len(weights) - 1]
    hessian = hessian + np.eye(len(weights))
    # The Cholesky factor of the chosen features' Hessian grows a row at a time.
    factor, left = np.zeros((min(count, len(weights) - 1), len(weights))), hessian.diagonal().copy()
    for row in factor:
        row[:] = (hessian[chosen[-1]] - factor[:, chosen[-1]] @ factor) / np.sqrt(left[chosen[-1]])
        descent -= row * (descent[chosen[-1]] / row[chosen[-1]])
        left = np.maximum(left - row**2, 1e-9)
        gain = descent**2 / left
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
    return np.sort(chosen[1:])


@dataclass(frozen=True)
class Stack:
    weights: dict[str, float]
    """Of each feature's `signed_log1p`."""
    intercept: float
    names: list[str] = field(default_factory=list)
    """Of the features that the trees number."""
    trees: Trees = field(default_factory=lambda: tabulate([]))

    def score(self, features: Features, activity: int) -> np.ndarray:
        scores = np.full(len(features), self.intercept, np.float32)
        for name, weight in self.weights.items():
            scores += weight * features.get(name, activity, as_log=True)
        self.trees.add_to(scores, lambda number: features.get(self.names[number], activity))
        return scores


def fit_stack(
    names: list[str],
    table: np.ndarray,
    truth: np.ndarray,
    window: np.ndarray,
    grid: Grid,
    large_corpus: bool,
    seed: int,
) -> tuple[Stack, float | None]:
    """The stack, and its AUC on the later examples before it learnt from them too.

    `table` has a row for each feature, and the examples are in order of their time `window`. For a `large_corpus`
    it reads few features, and does without the later examples.
    """
    if not len(truth):
        return Stack({}, 0.0), None
    events = min(truth.sum(), len(truth) - truth.sum()) / grid.overlap
    early, late = _early_and_late(truth, window)
    mixed = all(0 < truth[rows].sum() < len(truth[rows]) for rows in (early, late))
    early = early if (validated := mixed and events >= _EVENTS_FOR_VALIDATION) else slice(None)
    regression = StackRegression.of(names, table, truth, grid)
    weights, hessian = regression.fit(truth[early])
    chosen = forward_selection(weights, hessian, _FEW_FEATURES if large_corpus else _FEATURES)
    if large_corpus:
        regression, weights = regression.reduced(chosen, regression.scores(weights)[early])
    if not validated:
        return regression.stack(weights), None

    share = 1 if large_corpus else _REGRESSION_SHARE
    scores, trees = regression.scores(weights), tabulate([])
    if events >= _EVENTS_FOR_TREES:
        booster = Booster(table[chosen], truth, seed)
        grown = booster.grow_while_better(boosted := scores * share, early, late)
        grown.add_to(boosted, lambda feature: table[chosen[feature]])
        if cost(boosted[late], truth[late], len(grown)) < cost(scores[late], truth[late], 0):
            scores, trees = boosted, grown
    auc = Ranking.of(scores[late], truth[late] > 0).auc
    if not large_corpus:
        weights, _ = regression.fit(truth, weights, hessian * (len(truth) / len(truth[early])))
        if len(trees):
            weights *= share
            trees = booster.grow(regression.scores(weights), round(len(trees) * _MORE_TREES))
    return replace(regression.stack(weights), names=[names[i] for i in chosen], trees=trees), auc


def _early_and_late(truth: np.ndarray, window: np.ndarray) -> tuple[slice, slice]:
    """The late examples hold a quarter of the positives, and share no message with the early ones."""
    positive = window[truth > 0] if truth.any() else window
    cut = positive[len(positive) * 3 // 4]
    return slice(np.searchsorted(window, cut - 1)), slice(np.searchsorted(window, cut), None)
