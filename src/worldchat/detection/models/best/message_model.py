"""The first level: four scores for each message and activity, from its terms and its manner."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Vocabulary, Words
from worldchat.detection.models.best import logistic
from worldchat.detection.models.best.cues import CUES, Cues
from worldchat.detection.models.best.meaning import weights_from_meaning
from worldchat.detection.models.best.signals import CHANNELS, UNIT, channel_slots, commonest_channels
from worldchat.detection.models.best.terms import NGrams
from worldchat.detection.models.specs import Spec
from worldchat.results.arrays import Arrays
from worldchat.times import microseconds

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The most for one cue, and for all together.
_CUED_MESSAGES = 20_000, 180_000
_ORDINARY_MESSAGES = 30_000, 60_000
_SURVEYED = 20_000
# A manner is a channel, capitals or none, and a length between these numbers of words.
_LENGTHS = (1, 3, 7, 15)
MANNERS = (CHANNELS + 1, 2, len(_LENGTHS) + 1)


@dataclass(frozen=True)
class MessageModel:
    tokeniser: str
    channels: list[str]
    terms: NGrams
    weights: np.ndarray
    """By term, activity and cue."""
    manners: np.ndarray
    """By manner, activity and cue."""
    ordinary: np.ndarray
    """The mean sum of weights of a training message, by activity and cue."""

    def score(self, messages: Messages) -> np.ndarray:
        """By activity, cue and message, in whole numbers of 1 / UNIT. An ordinary message gets about 0."""
        words, shape = messages.words[self.tokeniser], self.ordinary.shape
        columns = self.weights.reshape(len(self.weights), self.ordinary.size)
        logits = (self.terms.matrix(words, float) @ columns).astype(np.float32).reshape(len(words), *shape)
        logits += (self.manners - self.ordinary).take(_manner(messages, words, self.channels), axis=0)
        # Small talk is no evidence against an event, so the scores level off below.
        cues = np.log(1 + np.exp(2 * logits.clip(-10, 10) - 1)) / 2 - np.log1p(np.exp(-1.0)).item() / 2
        return np.rint(cues * UNIT).astype(np.int16).transpose(1, 2, 0)

    @cached_property
    def term_weights(self) -> np.ndarray:
        """One weight for each term and activity, to show to people."""
        return self.weights.mean(axis=2)

    def as_arrays(self) -> Arrays:
        learnt = {"weights": self.weights, "manners": self.manners, "ordinary": self.ordinary}
        return {"words": self.terms.words.as_array(), "pairs": self.terms.pairs} | learnt

    @classmethod
    def from_arrays(cls, tokeniser: str, channels: list[str], arrays: Arrays) -> "MessageModel":
        terms = NGrams(Vocabulary(arrays["words"].tobytes()), arrays["pairs"])
        return cls(tokeniser, channels, terms, arrays["weights"], arrays["manners"], arrays["ordinary"])

    @classmethod
    def mean(cls, models: list["MessageModel"]) -> "MessageModel":
        learnt = zip(*((one.weights, one.manners, one.ordinary) for one in models), strict=True)
        first = models[0]
        return cls(first.tokeniser, first.channels, first.terms, *(np.mean(own, axis=0) for own in learnt))


def fit_message_models(
    messages: Messages, activities: list[Events], folds: list[slice], spec: Spec
) -> list[MessageModel]:
    """For each fold, a model that has learnt from the other folds."""
    from scipy.sparse import hstack

    tokeniser, channels = spec["tokeniser"], commonest_channels(messages)
    survey = messages.gather(np.arange(0, len(messages), len(messages) // _SURVEYED + 1))
    cues = [Cues.of(survey, events, microseconds(spec["lead_time"])) for events in activities]
    drawn = _sample(messages, cues, np.random.default_rng(spec["seed"]))
    rows, truth, is_ordinary = map(np.concatenate, zip(*drawn, strict=True))
    said = messages.gather(rows)
    words, traits = said.words[tokeniser], _traits()
    terms = NGrams.of(words)
    design = hstack([terms.matrix(words, np.float32), traits[_manner(said, words, channels)]], format="csr")
    held_out = [slice(*np.searchsorted(rows, [fold.start, fold.stop])) for fold in folds]
    taught = (np.delete(np.arange(len(rows)), own) for own in held_out)
    fitted = np.stack([logistic.fit_weights(design[own], truth[own]) for own in taught])
    if spec.get("encoder") and len(terms):
        assert messages.text is not None and messages.text.encoder
        vectors = messages.text.encoder.encode(terms.words.words)
        fitted[:, : len(vectors)] += weights_from_meaning(design, truth, held_out, fitted, vectors)
    typical, models = design[is_ordinary].mean(axis=0), []
    for weights in fitted:
        learnt = weights[: len(terms)], traits @ weights[len(terms) :], typical @ weights
        shaped = (own.reshape(*own.shape[:-1], len(cues), len(CUES)).astype(np.float32) for own in learnt)
        models.append(MessageModel(tokeniser, channels, terms, *shaped))
    return models


def _manner(messages: Messages, words: Words, channels: list[str]) -> np.ndarray:
    length = np.searchsorted(_LENGTHS, np.arange(_LENGTHS[-1] + 2)).take(words.lengths, mode="clip")
    return np.ravel_multi_index((channel_slots(messages, channels), messages.capitals, length), MANNERS)


def _traits() -> "csr_array":
    """A row for each manner, with a column for its channel, its capitals, and each of the rest by channel."""
    from scipy.sparse import csr_array

    channel, capitals, length = np.indices(MANNERS).reshape(len(MANNERS), -1)
    kinds = channel, capitals, channel * MANNERS[1] + capitals, channel * MANNERS[2] + length
    return csr_array(np.hstack([np.eye(kind.max() + 1, dtype=np.float32)[kind] for kind in kinds]))


def _sample(
    messages: Messages, cues: list[Cues], random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Of each stretch, rows with each cue and rows drawn from all: their cues, and which are the latter."""
    each = min(_CUED_MESSAGES[0], _CUED_MESSAGES[1] // (len(cues) * len(CUES)))
    for stretch in messages.stretches():
        truth = np.hstack([own.find(messages[stretch]) for own in cues])
        share, chosen = len(truth) / len(messages), np.zeros(len(truth), bool)
        for cued in map(np.flatnonzero, truth.T):
            chosen[random.choice(cued, min(len(cued), math.ceil(each * share)), replace=False)] = True
        count = np.clip(2 * chosen.sum() / share, *_ORDINARY_MESSAGES)
        ordinary = random.random(len(truth)) < count / len(messages)
        rows = np.flatnonzero(chosen | ordinary)
        yield stretch.start + rows, truth[rows], ordinary[rows]
