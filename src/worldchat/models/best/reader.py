"""The first level: scores for each message, from its terms and from who said it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.models.best import text
from worldchat.models.best.cues import CUES, cues_of
from worldchat.models.best.terms import Terms
from worldchat.models.best.view import View

CHANNELS = (*CUES, "habit")
"""What each message gets for each activity. `habit` is how often its speaker's messages came near own events."""
_CUED_MESSAGES = 20_000
_ORDINARY_MESSAGES = 10_000, 80_000
# A habit moves away from 0 only once the speaker would have about this many cued messages by chance.
_HABIT_PRIOR = 10
_CHUNK = 1 << 20


@dataclass(frozen=True)
class Reader:
    terms: Terms
    weights: np.ndarray
    """By term, activity and cue."""
    ordinary: np.ndarray
    """The mean sum of weights of a training message, by activity and cue."""
    habits: np.ndarray
    """By training speaker and activity. The last row, of zeros, is for strangers."""

    def read(self, words: Words, speaker: np.ndarray) -> np.ndarray:
        """By activity, channel and message. An ordinary message gets about 0."""
        logits = _sums(self.terms.find(words), self.weights) - self.ordinary
        # Small talk is no evidence against an event, so the scores level off below.
        cues = np.log1p(np.exp(2 * logits.clip(-10, 10) - 1)) / 2 - np.log1p(np.exp(-1.0)).item() / 2
        return np.concatenate([cues, self.habits[speaker, :, None]], axis=2).transpose(1, 2, 0)

    @cached_property
    def term_weights(self) -> np.ndarray:
        """One weight for each term and activity, to show to people."""
        return self.weights.mean(axis=2)

    @classmethod
    def mean(cls, readers: list["Reader"]) -> "Reader":
        learnt = zip(*((one.weights, one.ordinary, one.habits) for one in readers), strict=True)
        return cls(readers[0].terms, *(np.mean(arrays, axis=0) for arrays in learnt))


def fit_readers(
    messages: Messages,
    words: Words,
    activities: list[Events],
    view: View,
    folds: list[slice],
    random: np.random.Generator,
) -> list[Reader]:
    """For each fold, a reader that has learnt from the other folds."""
    cues = np.zeros((len(messages), len(activities), len(CUES)), bool)
    for start in range(0, len(messages), _CHUNK):
        for column, events in enumerate(activities):
            cues[start : start + _CHUNK, column] = cues_of(messages[start : start + _CHUNK], events, view)
    rows, is_ordinary = _sample(cues.reshape(len(cues), -1), random)
    said = words[rows]
    terms = Terms.of(said)
    found, truth = terms.find(said), cues[rows].reshape(len(rows), -1)
    readers = []
    for fold, habits in zip(folds, _habits(messages.speaker, cues, folds), strict=True):
        others = np.flatnonzero((rows < fold.start) | (rows >= fold.stop))
        weights = text.fit_weights(found[others], len(terms), truth[others]).reshape(-1, *cues.shape[1:])
        ordinary = _sums(found[np.flatnonzero(is_ordinary)[:: 1 + is_ordinary.sum() // 5000]], weights)
        readers.append(Reader(terms, weights, ordinary.mean(axis=0), habits))
    return readers


def _sums(found: Words, weights: np.ndarray) -> np.ndarray:
    sums = found.sums(weights.reshape(len(weights), weights.shape[1] * len(CUES)))
    return sums.astype(np.float32).reshape(len(found), *weights.shape[1:])


def _sample(cues: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows with each cue and rows drawn from all, and which are the latter."""

    def some(count: int, most: int) -> np.ndarray:
        return random.choice(count, min(count, most), replace=False)

    chosen = np.zeros(len(cues), bool)
    for column in cues.T:
        cued = np.flatnonzero(column)
        chosen[cued[some(len(cued), _CUED_MESSAGES)]] = True
    ordinary = some(len(cues), int(np.clip(2 * chosen.sum(), *_ORDINARY_MESSAGES)))
    chosen[ordinary] = True
    rows = np.flatnonzero(chosen)
    return rows, np.isin(rows, ordinary)


def _habits(speaker: np.ndarray, cues: np.ndarray, folds: list[slice]) -> np.ndarray:
    size = int(speaker.max()) + 2
    own = cues[:, :, CUES.index("before_own")] | cues[:, :, CUES.index("after_own")]
    said = np.array([np.bincount(speaker[fold], minlength=size) for fold in folds])[:, :, None]
    cued = np.array([[np.bincount(speaker[f][near], minlength=size) for near in own[f].T] for f in folds])
    said, cued = said.sum(axis=0) - said, (cued.sum(axis=0) - cued).transpose(0, 2, 1)
    rate = cued.sum(axis=1, keepdims=True) / np.maximum(said.sum(axis=1, keepdims=True), 1)
    return np.log((cued + _HABIT_PRIOR) / (said * rate + _HABIT_PRIOR)).astype(np.float32)
