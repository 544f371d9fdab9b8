"""Cross-validation of all the paper's methods at once."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from worldchat.config.roles import PaperMethods
from worldchat.roles.paper.items import Items
from worldchat.roles.paper.methods import predict_all


def cross_validate(
    items: Items, labels: np.ndarray, fold: np.ndarray, settings: PaperMethods, threads: int = 1
) -> dict[str, np.ndarray]:
    """Each method's label for each item, from the other folds. There are at least two."""
    held = [np.flatnonzero(fold == number) for number in np.unique(fold)]

    def predict(rows: np.ndarray) -> dict[str, np.ndarray]:
        rest = np.setdiff1d(np.arange(len(items)), rows)
        return predict_all(items[rest], labels[rest], items[rows], settings)

    with ThreadPoolExecutor(threads) as pool:
        guesses = list(pool.map(predict, held))
    order = np.argsort(np.concatenate(held))
    return {method: np.concatenate([own[method] for own in guesses])[order] for method in guesses[0]}


def within_limit(conversation: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """The items of a seeded sample of whole conversations, about `limit` in all."""
    if len(conversation) <= limit:
        return np.arange(len(conversation))
    lot = np.random.default_rng(seed).random(conversation.max() + 1)[conversation]
    return np.flatnonzero(lot <= np.partition(lot, limit - 1)[limit - 1])
