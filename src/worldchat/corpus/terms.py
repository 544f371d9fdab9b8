"""What text models count (words, and pairs of common words), tf-idf to weigh it, and ridge regression."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from worldchat.corpus.ragged import ranges
from worldchat.corpus.words import Vocabulary, Words

_MOST_WORDS = 20_000
_MOST_PAIRS = 20_000
_PAIRED_WORDS = 1000
_LEAST_USES = 2
# In a message of more words each term counts once, or one flood would rule the fit.
_LONG = 20
_LEAST_PAIR_USES = 4


@dataclass(frozen=True)
class NGrams:
    words: Vocabulary
    """The commonest first, which alone form pairs."""
    pairs: np.ndarray
    """Each pair's code: see `_pair_codes`."""

    @classmethod
    def of(cls, said: Words) -> "NGrams":
        common = _commonest(said.counts(), _LEAST_USES, _MOST_WORDS)
        rank = np.zeros(len(said.vocabulary), np.int32)
        rank[common] = np.arange(1, len(common) + 1)
        uses = np.bincount(_pair_codes(rank[said.flat], said), minlength=1)
        uses[0] = 0
        words = Vocabulary.of([said.vocabulary[word] for word in common])
        return cls(words, _commonest(uses, _LEAST_PAIR_USES, _MOST_PAIRS))

    def __len__(self) -> int:
        return len(self.words) + len(self.pairs)

    @cached_property
    def spelling(self) -> Vocabulary:
        """A word that opens a message is a term of its own, and is spelt as the word."""
        words, (first, second) = ["", *self.words.words], np.divmod(self.pairs, _PAIRED_WORDS + 1)
        pairs = (f"{words[one]} {words[other]}".lstrip() for one, other in zip(first, second, strict=True))
        return Vocabulary.of([*words[1:], *pairs])

    def find(self, said: Words) -> Words:
        """The terms of each message."""
        rank = said.ids_in(self.words) + 1
        terms = np.empty(2 * len(rank), np.int32)
        terms[::2], terms[1::2] = rank - 1, self._pair_terms.take(_pair_codes(rank, said))
        offsets, known = 2 * (said.offsets - said.offsets[0]).astype(int), terms >= 0
        long = np.flatnonzero(said.lengths > _LONG)
        within = ranges(offsets[long], offsets[long + 1])
        uses = np.repeat(long, np.diff(offsets)[long]) * (len(self) + 1) + terms[within]
        known[np.delete(within, np.unique(uses, return_index=True)[1])] = False
        kept = np.flatnonzero(known)
        return Words(terms.take(kept), np.searchsorted(kept, offsets), self.words)

    def matrix(self, said: Words, kind: type) -> csr_array:
        """Messages by terms."""
        return self.find(said).matrix(len(self), kind)

    @cached_property
    def _pair_terms(self) -> np.ndarray:
        table = np.full((_PAIRED_WORDS + 1) ** 2, -1, np.int32)
        table[self.pairs] = np.arange(len(self.words), len(self))
        return table


def tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """How often each pair of a row and a column occurs. Pairs with a negative column are left out."""
    kept = columns >= 0
    places = rows[kept].astype(np.int32), columns[kept].astype(np.int32)
    return csr_array((np.ones(len(places[0])), places), shape=shape)


def inverse_document_frequency(frequency: np.ndarray, documents: int) -> np.ndarray:
    """Smoothed as in scikit-learn, whose transformer takes a second to import and has no pivot."""
    return np.log((1 + documents) / (1 + frequency)) + 1


def tf_idf(counts: csr_array, idf: np.ndarray, pivot: float = 0) -> csr_array:
    """(1 + log count) times idf, in rows of length 1. A `pivot` adds to each squared length, to damp short ones."""
    values = (1 + np.log(counts.data, dtype=float)) * idf[counts.indices]
    row = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    lengths = np.sqrt(np.bincount(row, values**2, counts.shape[0]) + pivot)
    values /= np.where(lengths, lengths, 1)[row]
    return csr_array((values, counts.indices, counts.indptr), counts.shape)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def ridge(
    features: csr_array | np.ndarray, targets: np.ndarray, penalty: float, steps: int = 60
) -> np.ndarray:
    """Features by targets: the weights that predict how far each column of `targets` lies from its mean."""
    # SciPy's solvers are those that scikit-learn calls, and load in a tenth of its time.
    from scipy.linalg import solve
    from scipy.sparse.linalg import lsqr

    centred = targets - targets.mean(axis=0)
    if isinstance(features, np.ndarray):
        gram = features.T @ features + penalty * np.eye(features.shape[1])
        return solve(gram, features.T @ centred, assume_a="pos").astype(features.dtype)
    return np.column_stack([lsqr(features, one, penalty**0.5, iter_lim=steps)[0] for one in centred.T])


def _pair_codes(rank: np.ndarray, said: Words) -> np.ndarray:
    """One number for each word and the one before it, which has rank 0 at a message's start. 0 is no pair."""
    paired = (rank > 0) & (rank <= _PAIRED_WORDS)
    before = np.roll(np.where(paired, rank, -1), 1)
    before[said.offsets[:-1][said.lengths > 0] - said.offsets[0]] = 0
    return np.where(paired & (before >= 0), before * (_PAIRED_WORDS + 1) + rank, 0)


def _commonest(uses: np.ndarray, least: int, most: int) -> np.ndarray:
    enough = np.flatnonzero(uses >= least)
    return enough[np.argsort(-uses[enough], kind="stable")[:most]]
