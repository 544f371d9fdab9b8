"""The second level for one activity: a regression, and as many trees on top as the later examples bear out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from worldchat.detection.models.best.linear import Regression, forward_selection, squashed
from worldchat.detection.models.best.trees import Booster, Trees, log_loss, tabulate
from worldchat.measures.odds import probability_of
from worldchat.measures.ranking import Ranking

# Trees are tried from this many events' worth of examples of the rarer kind.
_EVENTS_FOR_TREES = 20
_EVENTS_FOR_VALIDATION = 4
# The trees start from this share of the regression's score, which makes the two an ensemble.
_REGRESSION_SHARE = 0.5
# When they learn again, from the late examples too.
_MORE_TREES = 1.2
_FEW_FEATURES = 32
# Every tree costs time on every group, so it has to lower the mean loss by this much: as a rule, and if thrifty.
_PRICES = 3e-5, 1e-4


@dataclass(frozen=True)
class Stack:
    weights: dict[str, float]
    intercept: float
    names: list[str]
    """Of the features that the trees number."""
    trees: Trees

    def score(self, feature: Callable[[str], np.ndarray], count: int) -> np.ndarray:
        scores = np.full(count, self.intercept, np.float32)
        for name, weight in self.weights.items():
            values = squashed(name, feature(name))
            scores += np.multiply(values, weight, out=values)
        self.trees.add_to(scores, lambda number: feature(self.names[number]))
        return scores


def fit_stack(
    names: list[str],
    table: np.ndarray,
    truth: np.ndarray,
    window: np.ndarray,
    overlap: int,
    thrifty: bool,
    seed: int,
) -> tuple[Stack, float | None]:
    """The stack, and its AUC on the later examples before it learnt from them too.

    `table` has a row for each feature, and `window` is in order. A `thrifty` stack has few features and trees.
    """
    if not len(truth):
        return Stack({}, 0.0, [], Trees.none()), None
    events = min(truth.sum(), len(truth) - truth.sum()) / overlap
    early, late = _early_and_late(truth, window)
    validated = events >= _EVENTS_FOR_VALIDATION and all(
        0 < truth[rows].sum() < len(truth[rows]) for rows in (early, late)
    )
    taught = truth[early] if validated else truth
    regression = Regression.of(names, table, truth, overlap)
    weights, hessian = regression.fit(taught)
    if thrifty:
        chosen = forward_selection(weights, hessian, _FEW_FEATURES)
        probabilities = probability_of(regression.scores(weights)[: len(taught)])
        regression, table = regression.only(chosen), table[chosen]
        weights, _ = regression.fit(probabilities)
    if not validated:
        return Stack(*regression.plain(weights), [], Trees.none()), None

    grown, scores = [], regression.scores(weights)
    share, booster = 1 if thrifty else _REGRESSION_SHARE, Booster(table, truth, seed)
    if events >= _EVENTS_FOR_TREES:
        grown, price = (
            booster.grow_while_better(scores * share, early, late, _PRICES[thrifty]),
            _PRICES[thrifty],
        )
        boosted = scores * share
        tabulate(grown).add_to(boosted, table.__getitem__)
        if log_loss(boosted[late], truth[late]) + price * len(grown) < log_loss(scores[late], truth[late]):
            scores = boosted
        else:
            grown = []
    auc = Ranking.of(scores[late], truth[late] > 0).auc
    if not thrifty:
        weights, _ = regression.fit(truth, weights)
        if grown:
            weights *= share
            grown = booster.grow(regression.scores(weights), round(len(grown) * _MORE_TREES))
    return Stack(*regression.plain(weights), regression.names if grown else [], tabulate(grown)), auc


def _early_and_late(truth: np.ndarray, window: np.ndarray) -> tuple[slice, slice]:
    """The late examples hold a quarter of the positives, and share no message with the early ones."""
    positive = window[truth > 0] if truth.any() else window
    cut = positive[len(positive) * 3 // 4]
    return slice(np.searchsorted(window, cut - 1)), slice(np.searchsorted(window, cut), None)
