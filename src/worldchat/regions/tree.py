"""Ward's tree over the segments: the costly part of the map, and all that is cached of it.

It needs the exact symmetric Kullback-Leibler divergence between every two segments.

With b the whole collection's frequencies, equation 3 is P_i = (1 - L) b + S_i, where S_i = L f_i is zero for
every word that segment i lacks. So is G_i = log P_i - log (1 - L) b. The background cancels:

    D(i, j) = 1/2 sum (P_i - P_j)(log P_i - log P_j) = (C_ii + C_jj - C_ij - C_ji) / 2,    C = S G'

S_i is a weighted sum of four half-cells' counts N, which are four times as sparse, so the work goes into
N G'. That is summed over slices of the vocabulary, and its memory does not grow with the messages.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from threadpoolctl import threadpool_limits

from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.regions.segments import Segments, count_words, find_segments

# A word said in more than this share of the half-cells is quicker in a dense product than in a sparse one.
_COMMON = 0.07
# Sizes of the pieces of work. They and the one thread of BLAS are fixed, so that sums always run in one order.
_DENSE_WORDS = 512
_SPARSE_ENTRIES = 1 << 22
_ROWS = 512
# Segments with the same words differ by rounding alone.
_ROUNDING = 1e-11
WardTree = tuple[Segments, np.ndarray]
"""The segments, and their merges as SciPy's linkage matrix."""


def grow_tree(
    messages: Messages,
    words: Words,
    square: float,
    max_segments: int,
    worlds: Sequence[str],
    smoothing: float,
) -> WardTree:
    segments = find_segments(messages, square, max_segments, worlds)
    apart = distances(count_words(messages, words, segments, worlds), segments.membership(), smoothing)
    # Ward's method works on squared distances, and SciPy squares what it is given.
    return segments, linkage(np.sqrt(apart, out=apart), "ward")


def distances(counts: sparse.csr_array, membership: sparse.csr_array, smoothing: float) -> np.ndarray:
    """D for each i < j in SciPy's condensed order, from words by half-cells and half-cells by segments."""
    lengths = counts.sum(axis=0, dtype=np.int64) @ membership
    scale = np.divide(smoothing, lengths, out=np.zeros(len(lengths)), where=lengths > 0)
    products = _products(counts, membership, scale, smoothing)
    del counts
    # A segment with no words has the background as its model, which is the last row of the products.
    wordless = sparse.csr_array(smoothing * (lengths == 0)[:, None])
    weights = sparse.hstack([sparse.diags_array(scale) @ membership.T, wordless], "csr")
    return _condense(weights, products)


def _products(
    counts: sparse.csr_array, membership: sparse.csr_array, scale: np.ndarray, smoothing: float
) -> np.ndarray:
    """N G': half-cells by segments, with a last row for the background."""
    totals = counts.sum(axis=1, dtype=np.int64)
    background = totals / totals.sum()
    cells, size = membership.shape
    products = np.zeros((cells + 1, size))
    for words, common in _slices(counts):
        said = counts[words].astype(float)
        gains = said @ membership
        gains.data *= scale[gains.indices]
        gains.data /= np.repeat((1 - smoothing) * background[words], np.diff(gains.indptr))
        np.log1p(gains.data, out=gains.data)
        products[-1] += background[words] @ gains
        if common:
            dense, by_cell = gains.toarray(), said.T.toarray()
            with threadpool_limits(1, "blas"):
                for rows in ragged.parts(cells, _ROWS):
                    products[:-1][rows] += by_cell[rows] @ dense
            continue
        # Row by row the result is dense at once, which a sparse product would build as linked lists.
        said = said.T.tocsr()
        for cell, (start, end) in enumerate(itertools.pairwise(said.indptr)):
            products[cell] += said.data[start:end] @ gains[said.indices[start:end]]
    # Where the model is the background, G is the same for every word.
    products[:, scale == 0] = -np.log(1 - smoothing) * np.append(counts.sum(axis=0), 1)[:, None]
    return products


def _slices(counts: sparse.csr_array) -> Iterator[tuple[np.ndarray, bool]]:
    """The words in use, some at a time, and whether they are common ones."""
    spread = np.diff(counts.indptr)
    is_common = spread > max(_COMMON * counts.shape[1], 4)
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (spread > 0))
    yield from ((common[some], True) for some in ragged.parts(len(common), _DENSE_WORDS))
    filled = np.cumsum(spread[rare]) // _SPARSE_ENTRIES
    yield from ((words, False) for words in np.split(rare, np.flatnonzero(np.diff(filled)) + 1))


def _condense(weights: sparse.csr_array, products: np.ndarray) -> np.ndarray:
    """D from C = weights @ products, a band at a time."""
    size, entries = weights.shape[0], weights.tocoo()
    diagonal = np.bincount(entries.row, entries.data * products[entries.col, entries.row], size)
    condensed, end = np.empty(size * (size - 1) // 2), 0
    for first in range(0, size, _ROWS // 8):
        rows = slice(first, first + _ROWS // 8)
        both_ways = (weights[rows] @ products)[:, first:] + (weights[first:] @ products[:, rows]).T
        band = (diagonal[rows, None] + diagonal[first:] - both_ways) / 2
        band[band < _ROUNDING] = 0
        for number, row in enumerate(band):
            start, end = end, end + len(row) - number - 1
            condensed[start:end] = row[number + 1 :]
    return condensed
