"""The ways to a label: the nearest centroid, a vote of the nearest neighbours, and unigram language models."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from worldchat.roles.counting import tally
from worldchat.roles.paper.similarities import Vectors


def centroids(vectors: Vectors, labels: np.ndarray) -> Vectors:
    sizes = np.bincount(labels)
    mean = (
        tally(labels, np.arange(len(labels)), (len(sizes), len(labels))).multiply(1 / sizes[:, None]).tocsr()
    )
    return Vectors(mean @ vectors.terms, mean @ vectors.nonverbal)


def nearest(similarity: np.ndarray, k: int) -> np.ndarray:
    """Each row's k most similar columns, in order. Of equals, the earlier column comes first."""
    queries, targets = similarity.shape
    k = min(k, targets)
    bins = min(4 * k, targets)
    # The k-th largest maximum of disjoint bins cannot exceed the k-th largest value, and few values pass it.
    maxima = similarity[:, : targets - targets % bins].reshape(queries, -1, bins).max(axis=1)
    floor = np.partition(maxima, bins - k, axis=1)[:, bins - k, None]
    row, column = np.divmod(np.flatnonzero(similarity >= floor), targets)
    values, starts = similarity[row, column], np.searchsorted(row, np.arange(queries))
    # Counts tie often, and of those at the floor only a row's first k can be wanted.
    at_floor = values == floor[row, 0]
    earlier = np.cumsum(at_floor) - at_floor
    kept = np.flatnonzero(~at_floor | (earlier - earlier[starts][row] < k))
    row, starts = row[kept], np.searchsorted(kept, starts)
    place = np.arange(len(kept)) - starts[row]
    candidates = np.full((queries, place.max() + 1), np.inf)
    candidates[row, place] = -values[kept]
    return column[kept[starts[:, None] + np.argsort(candidates, axis=1, kind="stable")[:, :k]]]


def votes(neighbours: np.ndarray, ks: Sequence[int]) -> list[np.ndarray]:
    """For each k, the commonest of each row's first k labels. A tie goes to the label met first."""
    rows, classes = np.arange(len(neighbours))[:, None], int(neighbours.max()) + 1
    winners = []
    for k in ks:
        first = neighbours[:, :k]
        counts = np.bincount((rows * classes + first).ravel(), minlength=len(rows) * classes)
        winners.append(first[rows[:, 0], counts[rows * classes + first].argmax(axis=1)])
    return winners


def language_model_scores(
    training: csr_array, labels: np.ndarray, queries: csr_array, smoothing: float
) -> np.ndarray:
    """log p(A) + the sum over terms of log(L f_A(w) + (1 - L) f(w)). A term unseen in training adds 0.

    Labels count from 0, and each occurs.
    """
    sizes = np.bincount(labels)
    counts = (tally(labels, np.arange(len(labels)), (len(sizes), len(labels))) @ training).toarray()
    own = counts / counts.sum(axis=1, keepdims=True).clip(1)
    overall = counts.sum(axis=0) / max(counts.sum(), 1)
    mixed = smoothing * own + (1 - smoothing) * overall
    return np.log(sizes / len(labels)) + queries @ np.log(np.where(overall > 0, mixed, 1)).T
