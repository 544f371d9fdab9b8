"""The exact symmetric Kullback-Leibler divergence between every two segments.

With b the whole collection's frequencies, equation 3 is P_i = (1 - L) b + S_i, where S_i = L f_i is zero for
every word that segment i lacks. So is G_i = log P_i - log (1 - L) b. The background cancels:

    D(i, j) = 1/2 sum (P_i - P_j)(log P_i - log P_j) = (C_ii + C_jj - C_ij - C_ji) / 2,    C = S G'

C is summed over slices of the vocabulary, so memory does not grow with the number of messages.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

# A word said in more than this share of the half-cells is quicker in a dense product than in a sparse one.
_COMMON = 0.035
# Sizes of the pieces of work. They are fixed, so that no sum depends on the number of threads.
_DENSE_WORDS = 512
_SPARSE_ENTRIES = 1 << 22
_ROWS = 512
# Segments with the same words differ by rounding alone.
_ROUNDING = 1e-11


def distances(
    counts: sparse.csr_array, membership: sparse.csr_array, smoothing: float, threads: int = 1
) -> np.ndarray:
    """D for each pair i < j, in SciPy's condensed order, from words by half-cells and half-cells by segments."""
    cross = _cross_terms(counts, membership, smoothing, threads)
    size, own = len(cross), cross.diagonal().copy()
    condensed = np.empty(size * (size - 1) // 2)
    end = 0
    for first in range(0, size, _ROWS):
        rows = slice(first, first + _ROWS)
        block = (own[rows, None] + own[first:] - cross[rows, first:] - cross[first:, rows].T) / 2
        block[block < _ROUNDING] = 0
        for number, row in enumerate(block):
            start, end = end, end + len(row) - number - 1
            condensed[start:end] = row[number + 1 :]
    return condensed


def _cross_terms(
    counts: sparse.csr_array, membership: sparse.csr_array, smoothing: float, threads: int
) -> np.ndarray:
    totals = counts.sum(axis=1, dtype=np.int64)
    background = totals / totals.sum()
    lengths = counts.sum(axis=0, dtype=np.int64) @ membership
    size = len(lengths)
    cross, against_background = np.zeros((size, size)), np.zeros(size)
    blocks = [slice(first, min(first + _ROWS, size)) for first in range(0, size, _ROWS)]
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        for words, common in _slices(counts):
            shares = counts[words] @ membership
            shares.data *= smoothing / lengths[shares.indices]
            floor = np.repeat((1 - smoothing) * background[words], np.diff(shares.indptr))
            gains = sparse.csr_array((np.log1p(shares.data / floor), shares.indices, shares.indptr), shares.shape)
            against_background += background[words] @ gains
            add: Callable[[slice], None] = (
                partial(_add_dense, cross, shares.toarray(), gains.toarray())
                if common
                else partial(_add_sparse, cross, shares.T.tocsr(), gains)
            )
            list(pool.map(add, blocks))
    # A segment whose messages have no words has the background as its model: S = L b, and G is constant.
    wordless = lengths == 0
    cross[wordless] = smoothing * against_background
    cross[:, wordless] = -smoothing * np.log(1 - smoothing)
    return cross


def _slices(counts: sparse.csr_array) -> Iterator[tuple[np.ndarray, bool]]:
    """The words in use, some at a time, and whether they are common ones."""
    spread = np.diff(counts.indptr)
    # On a small map every word is widespread, and the slices of a large vocabulary would be countless.
    is_common = spread > max(_COMMON * counts.shape[1], 4)
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (spread > 0))
    for start in range(0, len(common), _DENSE_WORDS):
        yield common[start : start + _DENSE_WORDS], True
    filled = np.cumsum(spread[rare]) // _SPARSE_ENTRIES
    for words in np.split(rare, np.flatnonzero(np.diff(filled)) + 1):
        if len(words):
            yield words, False


def _add_dense(cross: np.ndarray, shares: np.ndarray, gains: np.ndarray, rows: slice) -> None:
    cross[rows] += shares[:, rows].T @ gains


def _add_sparse(cross: np.ndarray, shares: sparse.csr_array, gains: sparse.csr_array, rows: slice) -> None:
    # Row by row the result is dense at once, which is several times as quick as a sparse product.
    for row in range(rows.start, rows.stop):
        said = slice(shares.indptr[row], shares.indptr[row + 1])
        cross[row] += shares.data[said] @ gains[shares.indices[said]]
