"""Words, pairs of words and the words' character n-grams, weighted by tf-idf."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from worldchat.corpus.words import Words
from worldchat.roles import counting
from worldchat.roles.talks import Talks

TOKENISER = "chat"
_NGRAMS = (4,)
# The squared length of about one rare word. It keeps a lone "ok" from weighing as much as a speech.
_PIVOT = 60.0


@dataclass(frozen=True)
class Reading:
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


@dataclass(frozen=True)
class Terms:
    words: list[str]
    ngrams: list[str]
    pairs: np.ndarray
    """Sorted keys. A message's start and end count as a word."""
    word_idf: np.ndarray
    """The last entry is that of a word never seen."""
    pair_idf: np.ndarray

    @classmethod
    def of(cls, talks: Talks) -> "Terms":
        said = talks.messages.words[TOKENISER]
        words, local = _distinct(said)
        in_talk = np.repeat(talks.conversation, said.lengths)
        word_df = counting.document_frequencies(counting.tally(in_talk, local, (len(talks), len(words))))
        message, keys = _pair_keys(said, local, len(words))
        pairs, pair = np.unique(keys, return_inverse=True)
        used = counting.tally(talks.conversation[message], pair, (len(talks), len(pairs)))
        pair_df = counting.document_frequencies(used)
        ngrams: dict[str, int] = {}
        counting.spelling([f" {word} " for word in words], _NGRAMS, ngrams)
        idf = (
            1 + np.log((1 + len(talks)) / (1 + df)) for df in (np.append(word_df, 0), pair_df[pair_df > 1])
        )
        return cls(words, [*ngrams], pairs[pair_df > 1], *idf)

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        return [{text: number for number, text in enumerate(texts)} for texts in (self.words, self.ngrams)]

    def read(self, talks: Talks) -> Reading:
        said = talks.messages.words[TOKENISER]
        words, local = _distinct(said)
        known = np.array([self._numbers[0].get(word, -1) for word in words], np.int64)
        message, keys = _pair_keys(said, known[local], len(self.words))
        place = np.searchsorted(self.pairs, keys)
        pair = np.where(np.append(self.pairs, -1)[place] == keys, place, -1)
        spelt = counting.spelling([f" {word} " for word in words], _NGRAMS, self._numbers[1], grow=False)
        whole = np.sqrt([len(word) for word in words])[counting.row_of_each_value(spelt)]
        return Reading(
            counting.tally(np.repeat(np.arange(len(said)), said.lengths), local, (len(said), len(words))),
            counting.tally(message, pair, (len(said), len(self.pairs))),
            known,
            counting.with_values(spelt, spelt.data / whole),
            self.word_idf[known],
            self.pair_idf,
        )


def _distinct(said: Words) -> tuple[list[str], np.ndarray]:
    used = np.zeros(len(said.vocabulary), bool)
    used[said.flat] = True
    return [said.vocabulary[word] for word in np.flatnonzero(used).tolist()], (np.cumsum(used) - 1)[said.flat]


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
