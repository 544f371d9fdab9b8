"""The first level: scores for each message, from its terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.detection.models.best import logistic
from worldchat.detection.models.best.cues import CUES, cues_of
from worldchat.detection.models.best.terms import NGrams
from worldchat.detection.models.best.view import View

# The most for one cue, and for all together.
_CUED_MESSAGES = 20_000, 240_000
_ORDINARY_MESSAGES = 10_000, 80_000
_CHUNK = 1 << 20


@dataclass(frozen=True)
class MessageModel:
    terms: NGrams
    weights: np.ndarray
    """By term, activity and cue."""
    ordinary: np.ndarray
    """The mean sum of weights of a training message, by activity and cue."""

    def score(self, words: Words) -> np.ndarray:
        """By activity, cue and message. An ordinary message gets about 0."""
        logits = _sums(self.terms.find(words), self.weights) - self.ordinary
        # Small talk is no evidence against an event, so the scores level off below.
        cues = np.log1p(np.exp(2 * logits.clip(-10, 10) - 1)) / 2 - np.log1p(np.exp(-1.0)).item() / 2
        return cues.transpose(1, 2, 0)

    @cached_property
    def term_weights(self) -> np.ndarray:
        """One weight for each term and activity, to show to people."""
        return self.weights.mean(axis=2)

    @classmethod
    def mean(cls, scorers: list["MessageModel"]) -> "MessageModel":
        learnt = zip(*((one.weights, one.ordinary) for one in scorers), strict=True)
        return cls(scorers[0].terms, *(np.mean(arrays, axis=0) for arrays in learnt))


def fit_message_models(
    messages: Messages,
    words: Words,
    activities: list[Events],
    view: View,
    folds: list[slice],
    random: np.random.Generator,
) -> list[MessageModel]:
    """For each fold, a scorer that has learnt from the other folds."""
    cues = np.zeros((len(messages), len(activities), len(CUES)), bool)
    for start in range(0, len(messages), _CHUNK):
        for column, events in enumerate(activities):
            cues[start : start + _CHUNK, column] = cues_of(messages[start : start + _CHUNK], events, view)
    rows, is_ordinary = _sample(cues.reshape(len(cues), -1), random)
    said = words[rows]
    terms = NGrams.of(said)
    found, truth = terms.find(said), cues[rows].reshape(len(rows), -1)
    ordinary = found[np.flatnonzero(is_ordinary)[:: 1 + is_ordinary.sum() // 5000]]
    scorers = []
    for fold in folds:
        others = np.flatnonzero((rows < fold.start) | (rows >= fold.stop))
        weights = logistic.fit_weights(found[others], len(terms), truth[others]).reshape(-1, *cues.shape[1:])
        scorers.append(MessageModel(terms, weights, _sums(ordinary, weights).mean(axis=0)))
    return scorers


def _sums(found: Words, weights: np.ndarray) -> np.ndarray:
    sums = found.sums(weights.reshape(len(weights), weights.shape[1] * len(CUES)))
    return sums.astype(np.float32).reshape(len(found), *weights.shape[1:])


def _sample(cues: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows with each cue and rows drawn from all, and which are the latter."""

    def some(count: int, most: int) -> np.ndarray:
        return random.choice(count, min(count, most), replace=False)

    chosen = np.zeros(len(cues), bool)
    each = min(_CUED_MESSAGES[0], _CUED_MESSAGES[1] // cues.shape[1])
    for column in cues.T:
        cued = np.flatnonzero(column)
        chosen[cued[some(len(cued), each)]] = True
    ordinary = some(len(cues), int(np.clip(2 * chosen.sum(), *_ORDINARY_MESSAGES)))
    chosen[ordinary] = True
    rows = np.flatnonzero(chosen)
    return rows, np.isin(rows, ordinary)
