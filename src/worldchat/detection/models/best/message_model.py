"""The first level: four scores for each message and activity, from its terms and its style."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from worldchat.corpus import ragged
from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Positions
from worldchat.corpus.groups import Timeline
from worldchat.corpus.messages import Messages
from worldchat.corpus.terms import NGrams, ridge
from worldchat.corpus.words import Vocabulary, Words
from worldchat.detection.models.best.signals import CHANNELS, CUES, UNIT, channel_slots, commonest_channels
from worldchat.detection.models.specs import Spec
from worldchat.measures.ranking import Ranking
from worldchat.results.arrays import Arrays
from worldchat.times import microseconds

# "Just" is as long as these bounds allow without taking in more than this share of all messages.
_HORIZONS = microseconds("10s"), microseconds("2min")
_LARGEST_SHARE = 0.3
# "Close by" is in the same or a neighbouring cell, with so many cells across the inhabited part of the map.
_CELLS_ACROSS = 16
# The most for one cue, and for all together.
_POSITIVE_MESSAGES = 20_000, 180_000
_ORDINARY_MESSAGES = 30_000, 60_000
_SURVEYED = 20_000
# A style is a channel, capitals or none, and a length between these numbers of words.
_LENGTHS = (1, 3, 7, 15)
STYLES = (CHANNELS + 1, 2, len(_LENGTHS) + 1)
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
class Cues:
    """The cues of one activity. They follow the logs' own scale, not a grid's, so that grids can share them."""

    events: Events
    cell: float | None
    lead: int
    horizons: np.ndarray
    """Microseconds, for each of CUES."""

    @classmethod
    def of(cls, sample: Messages, events: Events, lead: int) -> "Cues":
        places = np.stack([sample.x, sample.y], dtype=float)[:, ~np.isnan(sample.x)]
        cell = None
        if places.size and not (events.participants >= 0).any():
            cell = float(np.ptp(np.quantile(places, [0.05, 0.95], axis=1), axis=0).max()) / _CELLS_ACROSS
        lags = cls(events, cell, lead, np.full(len(CUES), _HORIZONS[1]))._lags(sample)
        horizons = np.quantile(lags, _LARGEST_SHARE, axis=0, method="lower").clip(*_HORIZONS)
        return cls(events, cell, lead, horizons)

    def find(self, messages: Messages) -> np.ndarray:
        """A row for each message and a column for each of CUES."""
        return self._lags(messages) <= self.horizons

    def _lags(self, messages: Messages) -> np.ndarray:
        """The time to the next event (less the lead) and since the last, where that is within the horizons."""
        reach = int(self.horizons.max()) + self.lead
        events = self.events.between(int(messages.time[0]) - reach, int(messages.time[-1]) + reach + 1)
        lags = np.full((len(messages), len(CUES)), np.inf, np.float32)
        # Most messages are far from every event in time, which spares them a search by place.
        earlier = np.searchsorted(events.time, messages.time - reach)
        rows = np.flatnonzero(np.append(events.time, 2**62)[earlier] <= messages.time + reach)

        event = np.arange(len(events))
        timeline = Timeline.of({"world": events.world}, event)
        lags[rows, :2] = _to_closest(timeline, events, {"world": messages.world[rows]}, messages.time[rows])
        if self.cell:
            grid = Grid(1, 2 * self.cell)
            event, rows = event[grid.placed(events)], rows[~np.isnan(messages.x[rows])]
            timeline = Timeline.of(grid.places(events, event), event, (-1, 0, 1))
            places = grid.places(messages, rows)
        else:
            event = np.repeat(event, events.party)
            timeline = Timeline.of({"world": events.world[event], "speaker": events.participants}, event)
            places = {"world": messages.world[rows], "speaker": messages.speaker[rows]}
        lags[rows, 2:] = _to_closest(timeline, events, places, messages.time[rows])
        lags[:, ::2] -= self.lead
        return lags


def _to_closest(timeline: Timeline, events: Events, places: Positions, time: np.ndarray) -> np.ndarray:
    """The time to each track's next event, and since its last."""
    closest = timeline.around(places, np.searchsorted(events.time, time, "right"))
    return np.where(closest >= 0, np.abs(np.append(events.time, 0)[closest] - time), np.inf).T


@dataclass(frozen=True)
class MessageModel:
    tokeniser: str
    channels: list[str]
    arrays: Arrays
    """By activity and cue, it has `weights` for each term, `styles`, and a training message's mean sum, `ordinary`."""

    @cached_property
    def terms(self) -> NGrams:
        return NGrams(Vocabulary.stored(self.arrays["words"]), self.arrays["pairs"])

    def score(self, messages: Messages) -> dict[str, np.ndarray]:
        """For each cue, messages by activities, in whole numbers of 1 / UNIT. An ordinary message gets about 0."""
        words = messages.words[self.tokeniser]
        weights, ordinary = self.arrays["weights"], self.arrays["ordinary"]
        logits = self.terms.matrix(words, float) @ weights.reshape(len(weights), ordinary.size)
        logits = logits.astype(np.float32).reshape(len(words), *ordinary.shape)
        logits += (self.arrays["styles"] - ordinary).take(
            _style(messages, words, self.channels), 0, mode="clip"
        )
        # Small talk is no evidence against an event, so the scores level off below.
        cues = np.log(1 + np.exp(2 * logits.clip(-10, 10) - 1)) / 2 - np.log1p(np.exp(-1.0)).item() / 2
        return dict(zip(CUES, np.rint(cues * UNIT).astype(np.int16).transpose(2, 0, 1), strict=True))


def fit_message_models(
    messages: Messages, activities: list[Events], folds: list[slice], spec: Spec
) -> list[MessageModel]:
    """For each fold, a model that has learnt from the other folds; and last their mean, which is stored."""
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
        learnt = {"weights": weights[: len(terms)], "styles": traits @ weights[len(terms) :]}
        learnt["ordinary"] = typical @ weights
        models.append(
            {k: v.reshape(*v.shape[:-1], len(cues), len(CUES)).astype(np.float32) for k, v in learnt.items()}
        )
    models.append({name: np.mean([model[name] for model in models], axis=0) for name in learnt})
    spelling = {"words": terms.words.as_array(), "pairs": terms.pairs}
    return [MessageModel(tokeniser, channels, spelling | arrays) for arrays in models]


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
