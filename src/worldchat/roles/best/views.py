"""Which messages speak for an item, and the linear models that score it from their terms or their meaning.

The terms are words, pairs of words and the words' character n-grams, weighted by tf-idf.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from worldchat.conversations.names import TOKENISER
from worldchat.corpus.ragged import find, parts
from worldchat.corpus.terms import inverse_document_frequency, ridge, tf_idf
from worldchat.corpus.words import Vocabulary, Words
from worldchat.roles.talks import (
    Talks,
    document_frequencies,
    members_of,
    spelling,
    tally,
    unit_length,
    with_values,
)

_NGRAMS = (4,)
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
        used, local = _distinct(said)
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
    return spelling([f" {word} " for word in words], _NGRAMS, ngrams, grow)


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


class Readings:
    """Some conversations' terms and vectors."""

    def __init__(self, talks: Talks, terms: TfIdf) -> None:
        self.talks, self.terms = talks, terms
        said = talks.messages.words[TOKENISER]
        used, local = _distinct(said)
        # Of each distinct word: its number among the terms or -1, and its n-grams, of length 1 at most.
        self.known, self.spelling = (whole[used] for whole in _look_up(terms, said.vocabulary))
        message, keys = _pair_keys(said, self.known[local], len(terms.words))
        self._words = tally(np.repeat(np.arange(len(said)), said.lengths), local, (len(said), len(used)))
        self._pairs = tally(message, find(terms.pairs, keys), (len(said), len(terms.pairs)))

    def weighted(self, chosen: csr_array) -> tuple[csr_array, csr_array]:
        """The words and the pairs of items, given as a matrix of items by messages."""
        words = tf_idf(chosen @ self._words, self.terms.word_idf[self.known], _PIVOT)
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


@dataclass(frozen=True)
class ContrastScorer:
    """A naive Bayes SVM on words, pairs and n-grams, which is best with many labels of few classes.

    Terms by classes. A word's n-grams are linear in it, so scoring folds their weights into the word's.
    """

    words: np.ndarray
    pairs: np.ndarray
    ngrams: np.ndarray

    def scores(self, readings: Readings, chosen: csr_array) -> np.ndarray:
        words, pairs = readings.weighted(chosen)
        weights = _SPELLING * (readings.spelling @ self.ngrams)
        weights[readings.known >= 0] += self.words[readings.known[readings.known >= 0]]
        return words @ weights + pairs @ self.pairs

    @classmethod
    def fit(cls, readings: Readings, chosen: csr_array, task: "Teaching") -> tuple["Scorer", np.ndarray]:
        words, pairs = readings.weighted(chosen)
        features = _joined([words, pairs, _SPELLING * (words @ readings.spelling)])
        weights, held_out = task.fit(features, _contrast_svm)
        return cls(*np.split(weights[:-1], np.cumsum([words.shape[1], pairs.shape[1]]))), held_out


@dataclass(frozen=True)
class PlainScorer:
    """A linear SVM on words and n-grams as they are, which is best with few labels of each class."""

    weights: np.ndarray
    """Features by classes, with the intercepts as the last row."""

    def scores(self, readings: Readings, chosen: csr_array) -> np.ndarray:
        return self._features(readings, chosen) @ self.weights[:-1] + self.weights[-1]

    @classmethod
    def fit(cls, readings: Readings, chosen: csr_array, task: "Teaching") -> tuple["Scorer", np.ndarray]:
        weights, held_out = task.fit(cls._features(readings, chosen), cls._solve)
        return cls(weights), held_out

    @staticmethod
    def _features(readings: Readings, chosen: csr_array) -> csr_array | np.ndarray:
        words = readings.weighted(chosen)[0]
        used = len(readings.known)
        known = tally(np.arange(used), readings.known, (used, len(readings.terms.words)))
        return _joined([unit_length(words @ basis) / np.sqrt(2) for basis in (known, readings.spelling)])

    @staticmethod
    def _solve(features: csr_array, labels: np.ndarray) -> np.ndarray:
        return _svm(features, labels, _PLAIN_COST)


class MeaningScorer(PlainScorer):
    """A ridge regression on the mean of the sentence encoder's vectors."""

    @staticmethod
    def _features(readings: Readings, chosen: csr_array) -> np.ndarray:
        total = chosen @ readings.vectors
        return total / np.linalg.norm(total, axis=1, keepdims=True).clip(1e-9)

    @staticmethod
    def _solve(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
        targets, mean = np.where(labels[:, None] == np.unique(labels), 1.0, -1.0), features.mean(axis=0)
        weights = ridge(features - mean, targets, _RIDGE)
        return np.vstack([weights, targets.mean(axis=0) - mean @ weights]).T


Scorer = ContrastScorer | PlainScorer


@dataclass(frozen=True)
class TextView:
    task: str
    messages: str
    """See `selection`."""
    scorer: type[ContrastScorer] | type[PlainScorer]
    trust: float
    """The weight of its scores until labels say otherwise."""


# In the order of the stored weights. A task's first view is also weighed by the number of words.
VIEWS = {
    "whole": TextView("activity", "whole", ContrastScorer, 2.0),
    "own": TextView("role", "own", ContrastScorer, 2.0),
    "before": TextView("role", "before", ContrastScorer, 0.3),
    "after": TextView("role", "after", ContrastScorer, 0.3),
    "activity_words": TextView("activity", "whole", PlainScorer, 2.0),
    "role_words": TextView("role", "own", PlainScorer, 0.5),
    "activity_meaning": TextView("activity", "whole", MeaningScorer, 2.0),
    "role_meaning": TextView("role", "own", MeaningScorer, 1.0),
}


@dataclass(frozen=True)
class Teaching:
    """One task's items."""

    labels: np.ndarray
    """-1 where there is none."""
    classes: int
    fold: np.ndarray

    def fit(self, features: csr_array | np.ndarray, solve: Callable) -> tuple[np.ndarray, np.ndarray]:
        """The weights, and each item's scores from weights that did not see its fold.

        `solve` gives a row for each class that occurs. They are centred, so that one which does not is neither
        favoured nor ruled out.
        """

        def weights(seen: np.ndarray) -> np.ndarray:
            found = np.zeros((features.shape[1] + 1, self.classes), np.float32)
            present = np.unique(self.labels[seen])
            if len(present) > 1 and features.shape[1]:
                solved = solve(features[seen], self.labels[seen])
                found[:, present] = (solved - solved.mean(axis=0)).T
            return found

        held_out = np.zeros((len(self.labels), self.classes))
        for number in np.unique(self.fold):
            fitted = weights((self.fold != number) & (self.labels >= 0))
            held_out[self.fold == number] = features[self.fold == number] @ fitted[:-1] + fitted[-1]
        return weights(self.labels >= 0), held_out


def _svm(features: csr_array, labels: np.ndarray, cost: float) -> np.ndarray:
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
