"""Which messages speak for an item, and the linear SVM that scores it from their terms."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from worldchat.roles.best.tf_idf import TermCounts
from worldchat.roles.counting import tally, with_values
from worldchat.roles.talks import Talks

VIEWS = {"activity": ("whole",), "role": ("own", "before", "after")}
_COST = 0.5
_SPELLING = 0.5
# Added to a term's count in each class, so that one or two uses tell little.
_PSEUDOCOUNT = 2.0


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

    def scores(self, counted: TermCounts, chosen: csr_array) -> np.ndarray:
        words, pairs = counted.vectors(chosen)
        weights = _SPELLING * (counted.spelling @ self.ngrams)
        weights[counted.known >= 0] += self.words[counted.known[counted.known >= 0]]
        return words @ weights + pairs @ self.pairs


def fit_scorer(
    counted: TermCounts, chosen: csr_array, labels: np.ndarray, classes: int, fold: np.ndarray
) -> tuple[Scorer, np.ndarray]:
    """The scorer, and each item's scores from one that did not see its fold.

    `counted` is that of the conversations which the terms came from.
    """
    words, pairs = counted.vectors(chosen)
    features = hstack([words, pairs, _SPELLING * (words @ counted.spelling)], "csr")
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
    if len(np.unique(labels)) > 1 and (scale := _telling(features, labels)).any():
        scaled = with_values(features, features.data * scale[features.indices])
        with warnings.catch_warnings(action="ignore"):  # about slow convergence, and classes of one example
            machine = LinearSVC(C=_COST, dual=True, tol=1e-2, random_state=0).fit(scaled, labels)
        own = np.vstack([-machine.coef_, machine.coef_]) if len(machine.classes_) == 2 else machine.coef_
        weights[:, machine.classes_] = ((own - own.mean(axis=0)) * scale).T
    return weights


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
