"""Words, pairs of words and the words' character n-grams, weighted by tf-idf."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array, vstack

from worldchat.conversations.names import TOKENISER
from worldchat.corpus.ragged import find
from worldchat.corpus.words import Vocabulary, Words
from worldchat.roles import counting
from worldchat.roles.talks import Talks

_NGRAMS = (4,)
_WORDS_AT_ONCE = 1 << 16
# The squared length of about one rare word. It keeps a lone "ok" from weighing as much as a speech.
_PIVOT = 60.0


@dataclass(frozen=True)
class TermCounts:
    """The terms of some messages."""

    words: csr_array
    """Messages by the distinct words that they use."""
    pairs: csr_array
    known: np.ndarray
    """Each distinct word's number among the terms, or -1."""
    spelling: csr_array
    """Distinct words by n-grams, in rows of length 1 at most."""
    word_idf: np.ndarray
    pair_idf: np.ndarray

    def vectors(self, selection: csr_array) -> tuple[csr_array, csr_array]:
        """The words and the pairs of items, given as a matrix of items by messages."""
        return _weigh(selection @ self.words, self.word_idf), _weigh(selection @ self.pairs, self.pair_idf)


@dataclass(frozen=True, eq=False)
class TfIdf:
    words: list[str]
    ngrams: list[str]
    pairs: np.ndarray
    """Sorted keys. A message's start and end count as a word."""
    word_idf: np.ndarray
    """The last entry is that of a word never seen."""
    pair_idf: np.ndarray

    @classmethod
    def of(cls, talks: Talks) -> "TfIdf":
        said = talks.messages.words[TOKENISER]
        used, local = _distinct(said)
        words = [said.vocabulary.words[word] for word in used]
        in_talk = np.repeat(talks.conversation, said.lengths)
        word_df = counting.document_frequencies(counting.tally(in_talk, local, (len(talks), len(words))))
        message, keys = _pair_keys(said, local, len(words))
        pairs, pair = np.unique(keys, return_inverse=True)
        paired = counting.tally(talks.conversation[message], pair, (len(talks), len(pairs)))
        pair_df = counting.document_frequencies(paired)
        ngrams: dict[str, int] = {}
        _spelling(words, ngrams, grow=True)
        idf = (
            1 + np.log((1 + len(talks)) / (1 + df)) for df in (np.append(word_df, 0), pair_df[pair_df > 1])
        )
        return cls(words, [*ngrams], pairs[pair_df > 1], *idf)

    def read(self, talks: Talks) -> TermCounts:
        said = talks.messages.words[TOKENISER]
        used, local = _distinct(said)
        known, spelling = (whole[used] for whole in _look_up(self, said.vocabulary))
        message, keys = _pair_keys(said, known[local], len(self.words))
        return TermCounts(
            counting.tally(np.repeat(np.arange(len(said)), said.lengths), local, (len(said), len(used))),
            counting.tally(message, find(self.pairs, keys), (len(said), len(self.pairs))),
            known,
            spelling,
            self.word_idf[known],
            self.pair_idf,
        )


@lru_cache(maxsize=1)
def _look_up(terms: TfIdf, vocabulary: Vocabulary) -> tuple[np.ndarray, csr_array]:
    """Each word's number among the terms, and its n-grams. All parts of the logs share the answer."""
    numbers, ngrams = ({text: n for n, text in enumerate(texts)} for texts in (terms.words, terms.ngrams))
    words = vocabulary.words
    batches = (words[start : start + _WORDS_AT_ONCE] for start in range(0, len(words) + 1, _WORDS_AT_ONCE))
    spelt = vstack([_spelling(batch, ngrams, grow=False) for batch in batches], "csr")
    whole = np.sqrt([len(word) for word in words])[counting.row_of_each_value(spelt)]
    known = np.array([numbers.get(word, -1) for word in words], np.int64)
    return known, counting.with_values(spelt, spelt.data / whole)


def _spelling(words: list[str], ngrams: dict[str, int], grow: bool) -> csr_array:
    """The spaces tell a word's start and end from its middle."""
    return counting.spelling([f" {word} " for word in words], _NGRAMS, ngrams, grow)


def _distinct(said: Words) -> tuple[np.ndarray, np.ndarray]:
    """The ids in use, and each word's place among them."""
    used = np.zeros(len(said.vocabulary), bool)
    used[said.flat] = True
    return np.flatnonzero(used), (np.cumsum(used) - 1)[said.flat]


def _pair_keys(said: Words, numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of neighbours that are both known: its message and its key."""
    edges = said.offsets - said.offsets[0]
    chain = np.insert(numbers, edges, count)
    message = np.repeat(np.arange(len(said)), said.lengths + 1)
    known = (chain[:-1] >= 0) & (chain[1:] >= 0)
    return message[known], (chain[:-1] * (count + 1) + chain[1:])[known]


def _weigh(counts: csr_array, idf: np.ndarray) -> csr_array:
    weighted = counting.with_values(counts, (1 + np.log(counts.data)) * idf[counts.indices])
    lengths = np.sqrt(counting.squared_norms(weighted) + _PIVOT)
    return counting.with_values(counts, weighted.data / lengths[counting.row_of_each_value(counts)])
