"""Sparse count matrices that all labelling methods are built from."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array


def tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """How often each pair of a row and a column occurs. Pairs with a negative column are left out."""
    kept = columns >= 0
    places = rows[kept].astype(np.int32), columns[kept].astype(np.int32)
    return csr_array((np.ones(len(places[0])), places), shape=shape)


def ngrams_of(word: str, lengths: Iterable[int]) -> list[str]:
    """Runs of characters inside a word. A word that is too short for one is its own n-gram."""
    return [word[start : start + n] for n in lengths for start in range(max(1, len(word) - n + 1))]


def spelling(
    words: Sequence[str], lengths: Sequence[int], numbers: dict[str, int], grow: bool = True
) -> csr_array:
    """Words by character n-grams. `numbers` gives the columns, and gains new n-grams if it may grow."""
    grams = [ngrams_of(word, lengths) for word in words]
    if grow:
        columns = [numbers.setdefault(gram, len(numbers)) for own in grams for gram in own]
    else:
        columns = [numbers.get(gram, -1) for own in grams for gram in own]
    rows = np.repeat(np.arange(len(words)), [len(own) for own in grams])
    return tally(rows, np.array(columns, np.int64), (len(words), len(numbers)))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def row_of_each_value(matrix: csr_array) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def squared_norms(matrix: csr_array) -> np.ndarray:
    return np.bincount(row_of_each_value(matrix), matrix.data**2, matrix.shape[0])


def document_frequencies(matrix: csr_array) -> np.ndarray:
    return np.bincount(matrix.indices[matrix.data != 0], minlength=matrix.shape[1])
