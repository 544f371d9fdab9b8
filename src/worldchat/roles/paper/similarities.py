"""The six similarities, for every pair of a query and a target. Five follow from one inner product."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from worldchat.roles.counting import document_frequencies, row_of_each_value, squared_norms, with_values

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
    own_dense, own_sparse = queries[:, common], queries[:, ~common]
    for start in range(0, queries.shape[0], _QUERIES_AT_ONCE):
        rows = slice(start, start + _QUERIES_AT_ONCE)
        product = (own_sparse[rows] @ sparse).toarray()
        product += own_dense[rows].toarray() @ dense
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
        own, other = (_tf_idf(side, collection, k) for side in (queries, targets))
        for rows, product in products(own.terms, other.terms):
            yield f"TF/IDF (K={k:g})", "", product
            yield f"TF/IDF (K={k:g})", NONVERBAL, product + own.nonverbal[rows] @ other.nonverbal.T


def _idf(frequencies: np.ndarray, documents: int) -> np.ndarray:
    return np.log((documents + 1) / (frequencies + 0.5))


def _tf_idf(vectors: Vectors, collection: Vectors, k: float) -> Vectors:
    """tf / (tf + K |G|) * log((|C| + 1) / (df + 0.5)), whose inner product is the paper's TF/IDF."""
    terms, extra = vectors.terms, vectors.nonverbal
    damping = k * terms.sum(axis=1)
    idf = _idf(document_frequencies(collection.terms), len(collection))
    extra_idf = _idf(np.count_nonzero(collection.nonverbal, axis=0), len(collection))
    squashed = terms.data / (terms.data + damping[row_of_each_value(terms)])
    return Vectors(
        with_values(terms, squashed * idf[terms.indices]),
        extra / (extra + damping[:, None] + _TINY) * extra_idf,
    )
