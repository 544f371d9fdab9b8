"""Which messages speak for an item, and the linear models that score it from their terms or their meaning.

The terms are words, pairs of words and the words' character n-grams, weighted by tf-idf.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from worldchat.conversations.names import TOKENISER
from worldchat.corpus.ragged import find, parts
from worldchat.corpus.terms import inverse_document_frequency, ridge, tally, tf_idf, unit_rows
from worldchat.corpus.words import Vocabulary, Words
from worldchat.roles.talks import Talks, document_frequencies, members_of, spelling, with_values

_NGRAM_LENGTH = 4
_WORDS_AT_ONCE = 1 << 16
# The squared length of about one rare word. It keeps a lone "ok" from weighing as much as a speech.
_PIVOT = 60.0
_COST, _PLAIN_COST, _RIDGE = 0.5, 1.0, 0.3
_SPELLING = 0.5
# Added to a term's count in each class, so that one or two uses tell little.
_PSEUDOCOUNT = 2.0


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
        used, local = np.unique(said.flat, return_inverse=True)
        words = [said.vocabulary.words[word] for word in used]
        in_talk = np.repeat(talks.conversation, said.lengths)
        word_df = document_frequencies(tally(in_talk, local, (len(talks), len(words))))
        message, keys = _pair_keys(said, local, len(words))
        pairs, pair = np.unique(keys, return_inverse=True)
        paired = tally(talks.conversation[message], pair, (len(talks), len(pairs)))
        pair_df = document_frequencies(paired)
        ngrams: dict[str, int] = {}
        _spelling(words, ngrams, grow=True)
        frequencies = np.append(word_df, 0), pair_df[pair_df > 1]
        idf = (inverse_document_frequency(frequency, len(talks)) for frequency in frequencies)
        return cls(words, [*ngrams], pairs[pair_df > 1], *idf)


@lru_cache(maxsize=1)
def _look_up(terms: TfIdf, vocabulary: Vocabulary) -> tuple[np.ndarray, csr_array]:
    """Each word's number among the terms, and its n-grams. All parts of the logs share the answer."""
    numbers, ngrams = ({text: n for n, text in enumerate(texts)} for texts in (terms.words, terms.ngrams))
    words = vocabulary.words
    batches = (words[some] for some in parts(len(words), _WORDS_AT_ONCE))
    spelt = vstack([_spelling(batch, ngrams, grow=False) for batch in batches], "csr")
    whole = np.sqrt([len(word) for word in words])[spelt.tocoo().row]
    known = np.array([numbers.get(word, -1) for word in words], np.int64)
    return known, with_values(spelt, spelt.data / whole)


def _spelling(words: list[str], ngrams: dict[str, int], grow: bool) -> csr_array:
    """The spaces tell a word's start and end from its middle."""
    return spelling([f" {word} " for word in words], _NGRAM_LENGTH, ngrams, grow)


def _pair_keys(said: Words, numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of neighbours that are both known: its message and its key."""
    edges = said.offsets - said.offsets[0]
    chain = np.insert(numbers, edges, count)
    message = np.repeat(np.arange(len(said)), said.lengths + 1)
    known = (chain[:-1] >= 0) & (chain[1:] >= 0)
    return message[known], (chain[:-1] * (count + 1) + chain[1:])[known]


class Readings:
    """Some conversations' terms and vectors."""

    def __init__(self, talks: Talks, terms: TfIdf) -> None:
        self.talks, self.terms = talks, terms
        said = talks.messages.words[TOKENISER]
        used, local = np.unique(said.flat, return_inverse=True)
        # Of each distinct word: its number among the terms or -1, and its n-grams, of length 1 at most.
        self._numbers, self.spelling = (whole[used] for whole in _look_up(terms, said.vocabulary))
        self.known = tally(np.arange(len(used)), self._numbers, (len(used), len(terms.words)))
        message, keys = _pair_keys(said, self._numbers[local], len(terms.words))
        self._words = tally(np.repeat(np.arange(len(said)), said.lengths), local, (len(said), len(used)))
        self._pairs = tally(message, find(terms.pairs, keys), (len(said), len(terms.pairs)))

    def weighted(self, chosen: csr_array) -> tuple[csr_array, csr_array]:
        """The words and the pairs of items, given as a matrix of items by messages."""
        words = tf_idf(chosen @ self._words, self.terms.word_idf[self._numbers], _PIVOT)
        return words, tf_idf(chosen @ self._pairs, self.terms.pair_idf, _PIVOT)

    @cached_property
    def vectors(self) -> np.ndarray:
        """The encoder's, longer for longer messages, so that greetings do not drown the topic."""
        messages = self.talks.messages
        assert messages.text is not None
        return messages.text.vectors() * np.sqrt(messages.words[TOKENISER].lengths, dtype=np.float32)[:, None]


def selection(talks: Talks, which: str) -> csr_array:
    """Items by messages: a conversation's, a speaker's own, or another's just before or after theirs."""
    speaker, every = talks.participant, np.arange(len(talks.messages))
    turn = np.flatnonzero((speaker[1:] != speaker[:-1]) & (talks.conversation[1:] == talks.conversation[:-1]))
    items, messages = {
        "whole": (talks.conversation, every),
        "own": (speaker, every),
        "before": (speaker[turn + 1], turn),
        "after": (speaker[turn], turn + 1),
    }[which]
    return tally(items, messages, (len(talks if which == "whole" else talks.home), len(every)))


def _all_terms(readings: Readings, chosen: csr_array) -> csr_array:
    words, pairs = readings.weighted(chosen)
    return _joined([words @ readings.known, pairs, _SPELLING * (words @ readings.spelling)])


def _words_and_ngrams(readings: Readings, chosen: csr_array) -> csr_array:
    words = readings.weighted(chosen)[0]
    return _joined(
        [_unit_length(words @ basis) / np.sqrt(2) for basis in (readings.known, readings.spelling)]
    )


def _mean_vector(readings: Readings, chosen: csr_array) -> np.ndarray:
    return unit_rows(chosen @ readings.vectors)


def _unit_length(matrix: csr_array) -> csr_array:
    row = matrix.tocoo().row
    return with_values(matrix, matrix.data / np.sqrt(np.bincount(row, matrix.data**2))[row])


def _ridge(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    targets, mean = np.where(labels[:, None] == np.unique(labels), 1.0, -1.0), features.mean(axis=0)
    weights = ridge(features - mean, targets, _RIDGE)
    return np.vstack([weights, targets.mean(axis=0) - mean @ weights]).T


def _svm(features: csr_array, labels: np.ndarray, cost: float = _PLAIN_COST) -> np.ndarray:
    from sklearn.svm import LinearSVC

    with warnings.catch_warnings(action="ignore"):  # about slow convergence, and classes of one example
        machine = LinearSVC(C=cost, dual=True, tol=0.1, random_state=0).fit(features, labels)
    weights = np.column_stack([machine.coef_, machine.intercept_])
    return np.vstack([-weights, weights]) if len(machine.classes_) == 2 else weights


def _contrast_svm(features: csr_array, labels: np.ndarray) -> np.ndarray:
    scale = _telling(features, labels)
    scaled = with_values(features, features.data * scale[features.indices])
    return _svm(scaled, labels, _COST) * np.append(scale, 0)


def _joined(blocks: list[csr_array]) -> csr_array:
    """Side by side, with the narrow indices that liblinear needs."""
    features = hstack(blocks, "csr")
    features.indices, features.indptr = features.indices.astype(np.int32), features.indptr.astype(np.int32)
    return features


def _telling(features: csr_array, labels: np.ndarray) -> np.ndarray:
    """How much each term's log frequency varies among the classes, scaled to keep the rows' mean length.

    It steers the SVM from the many terms that say nothing: the naive Bayes SVM, for any number of classes.
    """
    present = with_values(features, np.ones_like(features.data))
    counts = (members_of(np.unique(labels, return_inverse=True)[1]) @ present).toarray()
    totals = counts.sum(axis=1) + 1
    shares = totals / totals.sum()
    frequency = np.log(counts / (len(counts) * shares[:, None]) + _PSEUDOCOUNT)
    spread = np.sqrt(shares @ (frequency - shares @ frequency) ** 2)
    before, after = (features.data**2).sum(), ((features.data * spread[features.indices]) ** 2).sum()
    return spread * np.sqrt(before / after) if after > 1e-12 else np.zeros_like(spread)


@dataclass(frozen=True)
class TextView:
    """A linear model. Its weights are features by classes, with the intercepts as the last row."""

    task: str
    messages: str
    """See `selection`."""
    features: Callable[[Readings, csr_array], csr_array | np.ndarray]
    solve: Callable[[Any, np.ndarray], np.ndarray]
    """Gives a row of weights for each class that occurs."""
    trust: float
    """The weight of its scores until labels say otherwise."""

    def scores(self, readings: Readings, weights: np.ndarray) -> np.ndarray:
        return self.features(readings, selection(readings.talks, self.messages)) @ weights[:-1] + weights[-1]

    def fit(self, readings: Readings, labels: np.ndarray, classes: int, fold: np.ndarray) -> list[np.ndarray]:
        """The weights, and each item's scores from weights that did not see its fold. A missing label is -1.

        The weights are centred, so that a class which does not occur is neither favoured nor ruled out.
        """
        features = self.features(readings, selection(readings.talks, self.messages))

        def weights(seen: np.ndarray) -> np.ndarray:
            found = np.zeros((features.shape[1] + 1, classes), np.float32)
            present = np.unique(labels[seen])
            if len(present) > 1 and features.shape[1]:
                solved = self.solve(features[seen], labels[seen])
                found[:, present] = (solved - solved.mean(axis=0)).T
            return found

        held_out = np.zeros((len(labels), classes))
        for number in np.unique(fold):
            fitted = weights((fold != number) & (labels >= 0))
            held_out[fold == number] = features[fold == number] @ fitted[:-1] + fitted[-1]
        return [weights(labels >= 0), held_out]


# A task's first view is also weighed by the number of words.
VIEWS = {
    # A naive Bayes SVM on words, pairs and n-grams, which is best with many labels of few classes.
    "own": TextView("role", "own", _all_terms, _contrast_svm, 2.0),
    "before": TextView("role", "before", _all_terms, _contrast_svm, 0.3),
    "after": TextView("role", "after", _all_terms, _contrast_svm, 0.3),
    # A plain linear SVM on words and n-grams as they are, which is best with few labels of each class.
    "activity_words": TextView("activity", "whole", _words_and_ngrams, _svm, 2.0),
    "role_words": TextView("role", "own", _words_and_ngrams, _svm, 0.5),
    # A ridge regression on the mean of the sentence encoder's vectors.
    "activity_meaning": TextView("activity", "whole", _mean_vector, _ridge, 2.0),
    "role_meaning": TextView("role", "own", _mean_vector, _ridge, 1.0),
}
