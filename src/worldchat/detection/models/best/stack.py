"""The second level for one activity: a regression, and as many trees on top as the later examples bear out."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from worldchat.detection.models.best.features import Features
from worldchat.detection.models.best.linear import Linear, StackRegression, forward_selection
from worldchat.detection.models.best.trees import Booster, Trees, cost
from worldchat.measures.ranking import Ranking
from worldchat.results.arrays import Arrays

# Trees are tried from this many events' worth of examples of the rarer kind.
_EVENTS_FOR_TREES = 20
_EVENTS_FOR_VALIDATION = 4
# They read the features that matter most to the regression, and start from a share of its score.
_FEATURES, _FEW_FEATURES = 48, 28
_REGRESSION_SHARE = 0.75
# When they learn again, from the late examples too.
_MORE_TREES = 1.2


@dataclass(frozen=True)
class Stack:
    linear: Linear
    trees: Trees = field(default_factory=Trees.none)
    names: list[str] = field(default_factory=list)
    """Of the features that the trees number."""

    def score(self, features: Features, activity: int) -> np.ndarray:
        scores = self.linear.score(features, activity)
        self.trees.add_to(scores, lambda number: features.get(self.names[number], activity))
        return scores

    def as_stored(self, prefix: str) -> tuple[dict[str, Any], Arrays]:
        arrays = {f"{prefix}_{name}": array for name, array in vars(self.trees).items()}
        return self.linear._asdict() | {"names": self.names}, arrays

    @classmethod
    def from_stored(cls, prefix: str, kept: dict[str, Any], arrays: Arrays) -> "Stack":
        linear = Linear(kept["weights"], kept["intercept"])
        if "trees" not in kept:
            return cls(
                linear, Trees(*(arrays[f"{prefix}_{own.name}"] for own in fields(Trees))), kept["names"]
            )
        # The first version listed each tree as the names of its features, its thresholds and its leaves.
        asked, *numbers = (np.array([tree[part] for tree in kept["trees"]]) for part in range(3))
        names, features = np.unique(asked, return_inverse=True)
        trees = Trees(features.reshape(asked.shape), *(own.astype(np.float32) for own in numbers))
        return cls(linear, trees, names.tolist())


@dataclass(frozen=True)
class Examples:
    names: list[str]
    table: np.ndarray
    """A row for each feature."""
    truth: np.ndarray
    window: np.ndarray
    """Each example's time window, in order."""
    overlap: int
    shift: float
    """What turns log-odds among the examples into log-odds among all groups."""


def fit_stack(examples: Examples, thrifty: bool, seed: int) -> tuple[Stack, float | None]:
    """The stack, and its AUC on the later examples before it learnt from them too.

    A `thrifty` stack is for large logs: it reads few features, and does without the later examples.
    """
    names, table, truth, shift = examples.names, examples.table, examples.truth, examples.shift
    if not len(truth):
        return Stack(Linear({}, 0.0)), None
    events = min(truth.sum(), len(truth) - truth.sum()) / examples.overlap
    early, late = _early_and_late(truth, examples.window)
    mixed = all(0 < truth[rows].sum() < len(truth[rows]) for rows in (early, late))
    early = early if (validated := mixed and events >= _EVENTS_FOR_VALIDATION) else slice(None)
    regression = StackRegression.of(names, table, truth, examples.overlap)
    weights, hessian = regression.fit(truth[early])
    chosen = forward_selection(weights, hessian, _FEW_FEATURES if thrifty else _FEATURES)
    if thrifty:
        regression, weights = regression.reduced(chosen, regression.scores(weights)[early])
    if not validated:
        return Stack(regression.plain(weights, shift)), None

    share, booster = 1 if thrifty else _REGRESSION_SHARE, Booster(table[chosen], truth, seed)
    scores, trees = regression.scores(weights), Trees.none()
    if events >= _EVENTS_FOR_TREES:
        grown = booster.grow_while_better(boosted := scores * share, early, late)
        grown.add_to(boosted, lambda feature: table[chosen[feature]])
        if cost(boosted[late], truth[late], len(grown)) < cost(scores[late], truth[late], 0):
            scores, trees = boosted, grown
    auc = Ranking.of(scores[late], truth[late] > 0).auc
    if not thrifty:
        weights, _ = regression.fit(truth, weights, hessian * (len(truth) / len(truth[early])))
        if len(trees):
            weights *= share
            trees = booster.grow(regression.scores(weights), round(len(trees) * _MORE_TREES))
    return Stack(regression.plain(weights, shift), trees, [names[feature] for feature in chosen]), auc


def _early_and_late(truth: np.ndarray, window: np.ndarray) -> tuple[slice, slice]:
    """The late examples hold a quarter of the positives, and share no message with the early ones."""
    positive = window[truth > 0] if truth.any() else window
    cut = positive[len(positive) * 3 // 4]
    return slice(np.searchsorted(window, cut - 1)), slice(np.searchsorted(window, cut), None)
