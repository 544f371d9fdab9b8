"""Which messages speak for an item, and the linear SVM that scores it from their terms."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from worldchat.roles.best.terms import Reading
from worldchat.roles.counting import tally
from worldchat.roles.talks import Talks

VIEWS = {"activity": ("whole",), "role": ("own", "before", "after")}
_COST = 0.5
_SPELLING = 0.8


def selection(talks: Talks, view: str) -> csr_array:
    """Items by messages: a conversation's, a speaker's own, or another's just before or after theirs."""
    speaker, every = talks.participant, np.arange(len(talks.messages))
    turn = np.flatnonzero((speaker[1:] != speaker[:-1]) & (talks.conversation[1:] == talks.conversation[:-1]))
    items, messages = {
        "whole": (talks.conversation, every),
        "own": (speaker, every),
        "before": (speaker[turn + 1], turn),
        "after": (speaker[turn], turn + 1),
    }[view]
    return tally(items, messages, (len(talks if view == "whole" else talks.home), len(every)))


@dataclass(frozen=True)
class Scorer:
    """Terms by classes. A word's n-grams are linear in it, so scoring folds their weights into the word's."""

    words: np.ndarray
    pairs: np.ndarray
    ngrams: np.ndarray

    def scores(self, reading: Reading, chosen: csr_array) -> np.ndarray:
        words, pairs = reading.vectors(chosen)
        weights = _SPELLING * (reading.spelling @ self.ngrams)
        weights[reading.known >= 0] += self.words[reading.known[reading.known >= 0]]
        return words @ weights + pairs @ self.pairs


def fit_scorer(
    reading: Reading, chosen: csr_array, labels: np.ndarray, classes: int, fold: np.ndarray
) -> tuple[Scorer, np.ndarray]:
    """The scorer, and each item's scores from one that did not see its fold.

    `reading` is that of the conversations which the terms came from.
    """
    words, pairs = reading.vectors(chosen)
    features = hstack([words, pairs, _SPELLING * (words @ reading.spelling)], "csr")
    features.indices, features.indptr = features.indices.astype(np.int32), features.indptr.astype(np.int32)
    held_out = np.zeros((len(labels), classes))
    for number in np.unique(fold):
        seen = (fold != number) & (labels >= 0)
        held_out[fold == number] = features[fold == number] @ _weights(features[seen], labels[seen], classes)
    weights = _weights(features[labels >= 0], labels[labels >= 0], classes).astype(np.float32)
    return Scorer(*np.split(weights, np.cumsum([words.shape[1], pairs.shape[1]]))), held_out


def _weights(features: csr_array, labels: np.ndarray, classes: int) -> np.ndarray:
    """Centred over the classes that occur, so that one which does not is neither favoured nor ruled out."""
    from sklearn.svm import LinearSVC

    weights = np.zeros((features.shape[1], classes))
    if len(np.unique(labels)) > 1 and features.nnz:
        with warnings.catch_warnings(action="ignore"):  # about slow convergence, and classes of one example
            machine = LinearSVC(C=_COST, dual=True, tol=1e-2, random_state=0).fit(features, labels)
        own = np.vstack([-machine.coef_, machine.coef_]) if len(machine.classes_) == 2 else machine.coef_
        weights[:, machine.classes_] = (own - own.mean(axis=0)).T
    return weights
