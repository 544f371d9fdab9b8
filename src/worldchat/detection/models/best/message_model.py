"""The first level: four scores for each message and activity, from its terms and its style."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from worldchat.corpus import ragged
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.terms import NGrams, ridge
from worldchat.corpus.words import Vocabulary, Words
from worldchat.detection.models.best.cues import CUES, Cues
from worldchat.detection.models.best.signals import CHANNELS, UNIT, channel_slots, commonest_channels
from worldchat.detection.models.specs import Spec
from worldchat.measures.ranking import Ranking
from worldchat.results.arrays import Arrays
from worldchat.times import microseconds

# The most for one cue, and for all together.
_POSITIVE_MESSAGES = 20_000, 180_000
_ORDINARY_MESSAGES = 30_000, 60_000
_SURVEYED = 20_000
# A style is a channel, capitals or none, and a length between these numbers of words.
_LENGTHS = (1, 3, 7, 15)
STYLES = (CHANNELS + 1, 2, len(_LENGTHS) + 1)
_LEARNT = ("weights", "styles", "ordinary")
_STEPS = 30
# The variance of a weight before any evidence, and how much more it gets once its term stands out.
_VARIANCE = 0.04
_EARNED_VARIANCE = 0.5
# A word that makes up this share of all counts half, as in Arora, Liang and Ma's sentence vectors.
_COMMON = 0.01
_PENALTY = 300
_SHARES = (0.35, 0.7)
_LEAST_GAIN = 0.002


@dataclass(frozen=True)
class MessageModel:
    tokeniser: str
    channels: list[str]
    terms: NGrams
    weights: np.ndarray
    """By term, activity and cue."""
    styles: np.ndarray
    """By style, activity and cue."""
    ordinary: np.ndarray
    """The mean sum of weights of a training message, by activity and cue."""

    def score(self, messages: Messages) -> np.ndarray:
        """By activity, cue and message, in whole numbers of 1 / UNIT. An ordinary message gets about 0."""
        words, shape = messages.words[self.tokeniser], self.ordinary.shape
        columns = self.weights.reshape(len(self.weights), self.ordinary.size)
        logits = (self.terms.matrix(words, float) @ columns).astype(np.float32).reshape(len(words), *shape)
        logits += (self.styles - self.ordinary).take(_style(messages, words, self.channels), 0, mode="clip")
        # Small talk is no evidence against an event, so the scores level off below.
        cues = np.log(1 + np.exp(2 * logits.clip(-10, 10) - 1)) / 2 - np.log1p(np.exp(-1.0)).item() / 2
        return np.rint(cues * UNIT).astype(np.int16).transpose(1, 2, 0)

    @classmethod
    def from_arrays(cls, tokeniser: str, channels: list[str], arrays: Arrays) -> "MessageModel":
        terms = NGrams(Vocabulary.stored(arrays["words"]), arrays["pairs"])
        return cls(tokeniser, channels, terms, *(arrays[name] for name in _LEARNT))


def mean_arrays(models: list[MessageModel]) -> Arrays:
    """What is stored of the folds' models."""
    learnt = {name: np.mean([vars(model)[name] for model in models], axis=0) for name in _LEARNT}
    return {"words": models[0].terms.words.as_array(), "pairs": models[0].terms.pairs} | learnt


def fit_message_models(
    messages: Messages, activities: list[Events], folds: list[slice], spec: Spec
) -> list[MessageModel]:
    """For each fold, a model that has learnt from the other folds."""
    tokeniser, channels = spec["tokeniser"], commonest_channels(messages)
    survey = messages.gather(np.arange(0, len(messages), len(messages) // _SURVEYED + 1))
    cues = [Cues.of(survey, events, microseconds(spec["lead_time"])) for events in activities]
    drawn = _sample(messages, cues, np.random.default_rng(spec["seed"]))
    rows, truth, is_ordinary = map(np.concatenate, zip(*drawn, strict=True))
    said = messages.gather(rows)
    words, traits = said.words[tokeniser], _traits()
    terms = NGrams.of(words)
    design = hstack([terms.matrix(words, np.float32), traits[_style(said, words, channels)]], format="csr")
    held_out = [slice(*np.searchsorted(rows, [fold.start, fold.stop])) for fold in folds]
    taught = (np.delete(np.arange(len(rows)), fold) for fold in held_out)
    fitted = np.stack([fit_weights(design[others], truth[others]) for others in taught])
    if spec.get("encoder") and len(terms) and len(folds) > 1:
        assert messages.text is not None and messages.text.encoder
        vectors = messages.text.encoder.encode(terms.words.words)
        fitted[:, : len(vectors)] += weights_from_meaning(design, truth, held_out, fitted, vectors)
    typical, models = design[is_ordinary].mean(axis=0), []
    for weights in fitted:
        learnt = weights[: len(terms)], traits @ weights[len(terms) :], typical @ weights
        shaped = (one.reshape(*one.shape[:-1], len(cues), len(CUES)).astype(np.float32) for one in learnt)
        models.append(MessageModel(tokeniser, channels, terms, *shaped))
    return models


def _style(messages: Messages, words: Words, channels: list[str]) -> np.ndarray:
    length = np.searchsorted(_LENGTHS, np.arange(_LENGTHS[-1] + 2)).take(words.lengths, mode="clip")
    return np.ravel_multi_index((channel_slots(messages, channels), messages.capitals, length), STYLES)


def _traits() -> csr_array:
    """A row for each style, with a column for its channel, its capitals, and each of the rest by channel."""
    channel, capitals, length = np.indices(STYLES).reshape(len(STYLES), -1)
    kinds = channel, capitals, channel * STYLES[1] + capitals, channel * STYLES[2] + length
    return csr_array(np.hstack([np.eye(kind.max() + 1, dtype=np.float32)[kind] for kind in kinds]))


def _sample(
    messages: Messages, cues: list[Cues], random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Of each stretch, rows with each cue and rows drawn from all: their cues, and which are the latter."""
    each = min(_POSITIVE_MESSAGES[0], _POSITIVE_MESSAGES[1] // (len(cues) * len(CUES)))
    for stretch in messages.stretches():
        truth = np.hstack([activity.find(messages[stretch]) for activity in cues])
        share, chosen = len(truth) / len(messages), np.zeros(len(truth), bool)
        for positive in map(np.flatnonzero, truth.T):
            chosen[random.choice(positive, min(len(positive), math.ceil(each * share)), replace=False)] = True
        count = np.clip(2 * chosen.sum() / share, *_ORDINARY_MESSAGES)
        ordinary = random.random(len(truth)) < count / len(messages)
        rows = np.flatnonzero(chosen | ordinary)
        yield stretch.start + rows, truth[rows], ordinary[rows]


def fit_weights(said: csr_array, cues: np.ndarray) -> np.ndarray:
    """From messages by terms, and messages by cues, to terms by cues."""
    from scipy.optimize import minimize

    truth = cues.astype(np.float32)
    precision, rate = 1 / prior_variance(said, truth), (truth.sum(axis=0) + 0.5) / (len(truth) + 1)
    # The solver works in units of each weight's first standard error. The intercepts are the last row.
    uses = said.sum(axis=0)[:, None]
    scale = np.vstack([uses * rate * (1 - rate) + precision, len(truth) * rate * (1 - rate) + 1]) ** -0.5

    def loss_and_gradient(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = (scaled.reshape(scale.shape) * scale).astype(np.float32)
        logits = said @ weights[:-1]
        logits += weights[-1] + np.log(rate / (1 - rate))
        odds = np.exp(logits.clip(max=60, out=logits))
        residual, pull = odds / (1 + odds) - truth, precision * weights[:-1]
        loss = (np.log(1 + odds) - truth * logits).sum(dtype=float)
        gradient = np.vstack([said.T @ residual + pull, residual.sum(axis=0)]) * scale
        return loss + (pull * weights[:-1]).sum(dtype=float) / 2, gradient.ravel().astype(float)

    options = {"maxiter": _STEPS, "maxcor": 4}
    fitted = minimize(loss_and_gradient, np.zeros(scale.size), method="L-BFGS-B", jac=True, options=options)
    return (fitted.x.reshape(scale.shape) * scale)[:-1].astype(np.float32)


def prior_variance(said: csr_array, truth: np.ndarray) -> np.ndarray:
    """Most terms say nothing, so one may weigh much only where its own counts are far from chance."""
    uses, hits = said.T @ np.ones((len(truth), 1), np.float32), said.T @ truth
    share = (hits.sum(axis=0) + 0.5) / (uses.sum() + 1)
    chi_square = (hits - uses * share) ** 2 / (uses * share * (1 - share) + 0.5)
    return _VARIANCE + _EARNED_VARIANCE * chi_square**2 / (chi_square**2 + 64)


def weights_from_meaning(
    design: csr_array, truth: np.ndarray, folds: list[slice], fitted: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    """What to add to `fitted`, by fold, word and cue. The words are the first columns of `design`.

    Words that mean the same share their evidence. The vocabulary is encoded, not the messages, so the cost does not
    grow with the logs, and a stored model scores without the encoder. It is a ridge regression on the sum of a
    message's word vectors, times the share of it that does best out of fold: 0 for an activity that it does not help.
    """
    said = design[:, : len(vectors)]
    uses = said.sum(axis=0)
    vectors = (vectors - vectors.mean(axis=0)) * (_COMMON / (_COMMON + uses / uses.sum()))[:, None]
    meanings = said @ vectors.astype(np.float32)
    meanings -= meanings.mean(axis=0)
    penalty = _PENALTY * float(np.vdot(meanings, meanings)) / len(truth) + 1e-6
    added = np.zeros((len(folds), len(vectors), truth.shape[1]), np.float32)
    plain, extra = np.zeros((2, *truth.shape))
    for number, fold in enumerate(folds):
        others = np.delete(truth, fold, axis=0).astype(np.float32)
        slopes = ridge(np.delete(meanings, fold, axis=0), others, penalty)
        # From probabilities to log-odds.
        rate = (others.sum(axis=0) + 0.5) / (len(others) + 1)
        slopes /= rate * (1 - rate)
        added[number], extra[fold] = vectors @ slopes, meanings[fold] @ slopes
        plain[fold] = design[fold] @ fitted[number] - design.mean(axis=0) @ fitted[number]
    for cues in ragged.parts(truth.shape[1], len(CUES)):
        mixed = [column for column in range(cues.start, cues.stop) if 0 < truth[:, column].mean() < 1]
        aucs = {
            share: sum(Ranking.of(plain[:, cue] + share * extra[:, cue], truth[:, cue]).auc for cue in mixed)
            for share in (0, *_SHARES)
        }
        aucs[0] += _LEAST_GAIN * len(mixed)
        added[..., cues] *= max(aucs, key=aucs.__getitem__)
    return added
