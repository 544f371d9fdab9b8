"""Boosted trees: LightGBM grows them, and each is kept as a table of the answers to all its questions.

So scoring needs only NumPy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

# With up to eight questions, a tree's answers fit in a byte.
QUESTIONS = 7
_SETTINGS = {
    "objective": "binary",
    "num_leaves": QUESTIONS + 1,
    "learning_rate": 0.16,
    "min_data_in_leaf": 80,
    "lambda_l2": 20,
    "max_bin": 31,
    "bin_construct_sample_cnt": 3000,
    "enable_bundle": False,
    "use_missing": False,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
_FEATURES_A_TREE = 24
_MOST_TREES = 200
_PATIENCE = 15
# Every tree costs time on every group, so it has to lower the mean loss by this much.
_PRICE = 5e-5


@dataclass(frozen=True)
class Trees:
    """A row for each tree."""

    features: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray
    """A column for each combination of answers: a bit a question, the first highest, set above the threshold."""

    def __len__(self) -> int:
        return len(self.leaves)

    def add_to(self, scores: np.ndarray, feature: Callable[[int], np.ndarray]) -> None:
        answers: dict[tuple[int, float], np.ndarray] = {}
        for tree, leaves in enumerate(self.leaves):
            leaf = np.zeros(len(scores), np.uint8)
            for question in zip(self.features[tree].tolist(), self.thresholds[tree].tolist(), strict=True):
                if question not in answers:
                    answers[question] = (feature(question[0]) > question[1]).view(np.uint8)
                leaf += leaf
                leaf += answers[question]
            scores += leaves.take(leaf, mode="wrap")  # the quickest mode, and no leaf is out of range


class Booster:
    """Grows trees on top of given scores. `table` has a row for each feature."""

    def __init__(self, table: np.ndarray, truth: np.ndarray, seed: int) -> None:
        import lightgbm

        self._truth, share = truth, min(_FEATURES_A_TREE / len(table), 0.5)
        self._settings = _SETTINGS | {"seed": seed, "feature_fraction": share}
        self._binned = lightgbm.Dataset(table.T, truth, params=self._settings)
        self._new_booster = partial(lightgbm.Booster, self._settings)

    def grow_while_better(self, scores: np.ndarray, early: slice, late: slice) -> Trees:
        """Learns from the early examples, up to the least loss on the late ones."""
        booster = self._new_booster(self._examples(scores, early))
        booster.add_valid(self._examples(scores, late), "late")
        least, count = cost(scores[late], self._truth[late], 0), 0
        for grown in range(1, _MOST_TREES + 1):
            if grown - count > _PATIENCE or booster.update():
                break
            if (loss := booster.eval_valid()[0][2] + _PRICE * grown) < least:
                least, count = loss, grown
        return _trees(booster, count)

    def grow(self, scores: np.ndarray, count: int) -> Trees:
        booster = self._new_booster(self._examples(scores, slice(None)))
        for _ in range(count):
            booster.update()
        return _trees(booster, count)

    def _examples(self, scores: np.ndarray, rows: slice) -> Any:
        chosen = self._binned.subset([*range(len(scores))[rows]], self._settings).construct()
        return chosen.set_init_score(scores[rows])


def cost(scores: np.ndarray, truth: np.ndarray, trees: int) -> float:
    """The mean log-loss, and the price of so many trees."""
    return float(np.logaddexp(0, (1 - 2 * truth) * scores).mean()) + _PRICE * trees


def _trees(booster: Any, count: int) -> Trees:
    # To LightGBM, 0 trees means all.
    grown = booster.dump_model(max(count, 1))["tree_info"][:count]
    return tabulate([tree["tree_structure"] for tree in grown])


def tabulate(roots: list[dict[str, Any]]) -> Trees:
    """From LightGBM's account of its trees. A smaller tree's spare questions are never answered yes."""
    features = np.zeros((len(roots), QUESTIONS), np.int32)
    thresholds = np.full(features.shape, np.inf)
    above = np.unpackbits(np.arange(2**QUESTIONS, dtype=np.uint8)[None], axis=0)[-QUESTIONS:].view(bool)

    def values(tree: int, node: dict[str, Any]) -> Any:
        if "leaf_value" in node:
            return node["leaf_value"]
        question = tree, node["split_index"]
        features[question], thresholds[question] = node["split_feature"], node["threshold"]
        right, left = values(tree, node["right_child"]), values(tree, node["left_child"])
        return np.where(above[question[1]], right, left)

    leaves = np.zeros((len(roots), 2**QUESTIONS), np.float32)
    for tree, root in enumerate(roots):
        leaves[tree] = values(tree, root)
    # Features are float32, and no threshold may be rounded up onto one of their values.
    rounded = thresholds.astype(np.float32)
    return Trees(features, np.where(rounded > thresholds, np.nextafter(rounded, -np.inf), rounded), leaves)
