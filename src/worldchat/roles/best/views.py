"""Which messages speak for an item, and the linear models that score it from their terms or their meaning."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from worldchat.conversations.names import TOKENISER
from worldchat.roles.best.tf_idf import TermCounts, TfIdf
from worldchat.roles.counting import row_of_each_value, squared_norms, tally, with_values
from worldchat.roles.talks import Talks

_COST, _PLAIN_COST, _RIDGE = 0.5, 1.0, 0.3
_SPELLING = 0.5
# Added to a term's count in each class, so that one or two uses tell little.
_PSEUDOCOUNT = 2.0


@dataclass(frozen=True)
class Readings:
    """Some conversations' terms and vectors, each worked out only if a scorer asks for it."""

    talks: Talks
    terms: TfIdf

    @cached_property
    def counted(self) -> TermCounts:
        return self.terms.read(self.talks)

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
        counted = readings.counted
        words, pairs = counted.vectors(chosen)
        weights = _SPELLING * (counted.spelling @ self.ngrams)
        weights[counted.known >= 0] += self.words[counted.known[counted.known >= 0]]
        return words @ weights + pairs @ self.pairs

    @classmethod
    def fit(cls, readings: Readings, chosen: csr_array, task: "Teaching") -> tuple["Scorer", np.ndarray]:
        words, pairs = readings.counted.vectors(chosen)
        features = _joined([words, pairs, _SPELLING * (words @ readings.counted.spelling)])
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
        counted = readings.counted
        words = counted.vectors(chosen)[0]
        known = tally(
            np.arange(len(counted.known)), counted.known, (len(counted.known), len(readings.terms.words))
        )
        return _joined([_unit_rows(words @ basis) / np.sqrt(2) for basis in (known, counted.spelling)])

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
        from sklearn.linear_model import Ridge

        ridge = Ridge(_RIDGE).fit(features, np.where(labels[:, None] == np.unique(labels), 1.0, -1.0))
        return np.column_stack([ridge.coef_, ridge.intercept_])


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
            found, present = (
                np.zeros((features.shape[1] + 1, self.classes), np.float32),
                np.unique(self.labels[seen]),
            )
            if len(present) > 1 and features.shape[1]:
                own = solve(features[seen], self.labels[seen])
                found[:, present] = (own - own.mean(axis=0)).T
            return found

        held_out = np.zeros((len(self.labels), self.classes))
        for number in np.unique(self.fold):
            own = weights((self.fold != number) & (self.labels >= 0))
            held_out[self.fold == number] = features[self.fold == number] @ own[:-1] + own[-1]
        return weights(self.labels >= 0), held_out


def _svm(features: csr_array, labels: np.ndarray, cost: float) -> np.ndarray:
    from sklearn.svm import LinearSVC

    with warnings.catch_warnings(action="ignore"):  # about slow convergence, and classes of one example
        machine = LinearSVC(C=cost, dual=True, tol=0.1, random_state=0).fit(features, labels)
    own = np.column_stack([machine.coef_, machine.intercept_])
    return np.vstack([-own, own]) if len(machine.classes_) == 2 else own


def _contrast_svm(features: csr_array, labels: np.ndarray) -> np.ndarray:
    scale = _telling(features, labels)
    scaled = with_values(features, features.data * scale[features.indices])
    return _svm(scaled, labels, _COST) * np.append(scale, 0)


def _joined(blocks: list[csr_array]) -> csr_array:
    """Side by side, with the narrow indices that liblinear needs."""
    features = hstack(blocks, "csr")
    features.indices, features.indptr = features.indices.astype(np.int32), features.indptr.astype(np.int32)
    return features


def _unit_rows(matrix: csr_array) -> csr_array:
    return with_values(matrix, matrix.data / np.sqrt(squared_norms(matrix))[row_of_each_value(matrix)])


def _telling(features: csr_array, labels: np.ndarray) -> np.ndarray:
    """How much each term's log frequency varies among the classes, scaled to keep the rows' mean length.

    It steers the SVM from the many terms that say nothing: the naive Bayes SVM, for any number of classes.
    """
    classes, own = np.unique(labels, return_inverse=True)
    present = with_values(features, np.ones_like(features.data))
    counts = (tally(own, np.arange(len(own)), (len(classes), len(own))) @ present).toarray()
    totals = counts.sum(axis=1) + 1
    shares = totals / totals.sum()
    frequency = np.log(counts / (len(classes) * shares[:, None]) + _PSEUDOCOUNT)
    spread = np.sqrt(shares @ (frequency - shares @ frequency) ** 2)
    before, after = (features.data**2).sum(), ((features.data * spread[features.indices]) ** 2).sum()
    return spread * np.sqrt(before / after) if after > 1e-12 else np.zeros_like(spread)
