"""The second level for one activity: a regression, and as many trees on top as the later examples bear out."""

import itertools
from dataclasses import dataclass

import numpy as np

from worldchat.detection.models.best import trees
from worldchat.detection.models.best.features import Table
from worldchat.detection.models.best.linear import fit_linear, linear_scores
from worldchat.measures.ranking import Ranking

_MOST_TREES = 200
_PATIENCE = 60
# Every tree costs time on every group, so it has to lower the mean loss by this much.
_PRICE = 3e-5
# Trees are tried from this many events' worth of examples of the rarer kind.
_EVENTS_FOR_TREES = 20
_EVENTS_FOR_VALIDATION = 4


@dataclass(frozen=True)
class Stack:
    weights: dict[str, float]
    intercept: float
    trees: list[trees.ObliviousTree]

    def score(self, table: Table) -> np.ndarray:
        scores = linear_scores(table, self.weights, self.intercept)
        trees.add_trees(scores, table, self.trees)
        return scores


def fit_stack(
    table: Table, truth: np.ndarray, window: np.ndarray, overlap: int, random: np.random.Generator
) -> tuple[Stack, float | None]:
    """The stack, and its AUC on the later examples before it learnt from them too. `window` is in order."""
    if not len(truth):
        return Stack({}, 0.0, []), None
    events = min(truth.sum(), len(truth) - truth.sum()) / overlap
    early, late = _early_and_late(truth, window)
    if events < _EVENTS_FOR_VALIDATION or any(len(np.unique(truth[rows])) < 2 for rows in (early, late)):
        return Stack(*fit_linear(table, truth, slice(None), overlap), []), None
    weights, intercept = fit_linear(table, truth, early, overlap)
    scores = linear_scores(table, weights, intercept)
    grown: list[trees.ObliviousTree] = []
    if events >= _EVENTS_FOR_TREES:
        booster = trees.Booster(table, random)
        grown, scores = _grow_while_better(booster, truth, scores, early, late)
    auc = Ranking.of(scores[late], truth[late] > 0).auc
    if not grown:
        return Stack(*fit_linear(table, truth, slice(None), overlap), []), auc
    grown += itertools.islice(booster.grow(truth, scores), len(grown) // 2)
    return Stack(weights, intercept, grown), auc


def _early_and_late(truth: np.ndarray, window: np.ndarray) -> tuple[slice, slice]:
    """The late examples hold a quarter of the positives, and share no message with the early ones."""
    positive = window[truth > 0] if truth.any() else window
    cut = positive[len(positive) * 3 // 4]
    return slice(np.searchsorted(window, cut - 1)), slice(np.searchsorted(window, cut), None)


def _grow_while_better(
    booster: trees.Booster, truth: np.ndarray, scores: np.ndarray, early: slice, late: slice
) -> tuple[list[trees.ObliviousTree], np.ndarray]:
    """The trees up to the least loss on the late examples, and the scores at that point."""
    sign = 1 - 2 * truth[late]
    grown: list[trees.ObliviousTree] = []
    least, count, kept = _loss(sign * scores[late]), 0, scores.copy()
    for tree in itertools.islice(booster.grow(truth[early], scores), _MOST_TREES):
        grown.append(tree)
        if (loss := _loss(sign * scores[late]) + _PRICE * len(grown)) < least:
            least, count, kept = loss, len(grown), scores.copy()
        elif len(grown) - count >= _PATIENCE:
            break
    return grown[:count], kept


def _loss(wrongness: np.ndarray) -> float:
    return float(np.log1p(np.exp(wrongness.clip(max=30))).mean())
