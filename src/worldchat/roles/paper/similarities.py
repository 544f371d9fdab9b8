"""The six similarities, of which five follow from one inner product, and the ways to a label.

Those are the nearest centroid, a vote of the nearest neighbours, and unigram language models.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from worldchat.roles.talks import document_frequencies, row_of_each_value, squared_norms, tally, with_values

NONVERBAL = " + non-verbal"
# A term held by more than this share of the targets is multiplied faster as a dense column.
_COMMON = 0.04
_QUERIES_AT_ONCE = 128
_TINY = 1e-300

# From the inner products, the queries' squared norms (a column) and the targets' (a row).
FROM_PRODUCT: Mapping[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "inner product": lambda product, q, t: product,
    "Euclidean": lambda product, q, t: 2 * product - t - q,  # minus the squared distance
    "Dice": lambda product, q, t: product / (q / 2 + (t / 2 + _TINY)),
    "cosine": lambda product, q, t: product / np.sqrt(t + _TINY) / np.sqrt(q + _TINY),
    "Jaccard": lambda product, q, t: product / (q + t - product + _TINY),
}


@dataclass(frozen=True)
class Vectors:
    terms: csr_array
    nonverbal: np.ndarray
    """Further dimensions, already on the scale of the terms."""

    def __len__(self) -> int:
        return len(self.nonverbal)


def products(queries: csr_array, targets: csr_array) -> Iterator[tuple[slice, np.ndarray]]:
    """Inner products, a few queries at a time, summed in single precision: exact for counts below 2 ** 24."""
    queries, targets = queries.astype(np.float32), targets.astype(np.float32)
    common = document_frequencies(targets) > max(_COMMON * targets.shape[0], 30)
    dense, sparse = targets[:, common].toarray().T, targets[:, ~common].T.tocsr()
    asked_dense, asked_sparse = queries[:, common], queries[:, ~common]
    for start in range(0, queries.shape[0], _QUERIES_AT_ONCE):
        rows = slice(start, start + _QUERIES_AT_ONCE)
        product = (asked_sparse[rows] @ sparse).toarray()
        product += asked_dense[rows].toarray() @ dense
        yield rows, product.astype(float)


def similarities(
    queries: Vectors, targets: Vectors, collection: Vectors, squashing: Sequence[float]
) -> Iterator[tuple[str, str, np.ndarray]]:
    """(similarity, NONVERBAL or '', some queries by all targets), each pair of names in query order.

    `collection` gives TF/IDF its document frequencies.
    """
    verbal = [squared_norms(side.terms) for side in (queries, targets)]
    whole = [verbal[i] + (side.nonverbal**2).sum(axis=1) for i, side in enumerate((queries, targets))]
    for rows, product in products(queries.terms, targets.terms):
        wider = product + queries.nonverbal[rows] @ targets.nonverbal.T
        for extent, values, (q, t) in [("", product, verbal), (NONVERBAL, wider, whole)]:
            for name, similarity in FROM_PRODUCT.items():
                yield name, extent, similarity(values, q[rows, None], t)
    for k in squashing:
        asked, other = (_tf_idf(side, collection, k) for side in (queries, targets))
        for rows, product in products(asked.terms, other.terms):
            yield f"TF/IDF (K={k:g})", "", product
            yield f"TF/IDF (K={k:g})", NONVERBAL, product + asked.nonverbal[rows] @ other.nonverbal.T


def _idf(frequencies: np.ndarray, documents: int) -> np.ndarray:
    return np.log((documents + 1) / (frequencies + 0.5))


def _tf_idf(vectors: Vectors, collection: Vectors, k: float) -> Vectors:
    """tf / (tf + K |G|) * log((|C| + 1) / (df + 0.5)), whose inner product is the paper's TF/IDF."""
    terms, extra = vectors.terms, vectors.nonverbal
    damping = k * terms.sum(axis=1)
    idf = _idf(document_frequencies(collection.terms), len(collection))
    extra_idf = _idf(np.count_nonzero(collection.nonverbal, axis=0), len(collection))
    saturated = terms.data / (terms.data + damping[row_of_each_value(terms)])
    return Vectors(
        with_values(terms, saturated * idf[terms.indices]),
        extra / (extra + damping[:, None] + _TINY) * extra_idf,
    )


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
    in_class = counts / counts.sum(axis=1, keepdims=True).clip(1)
    overall = counts.sum(axis=0) / max(counts.sum(), 1)
    mixed = smoothing * in_class + (1 - smoothing) * overall
    return np.log(sizes / len(labels)) + queries @ np.log(np.where(overall > 0, mixed, 1)).T
