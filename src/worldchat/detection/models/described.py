"""The kind `described`, which is judged like any model but learns from example lines and the chat alone.

A message's likeness is its highest cosine to an example, and more as far as the scorer matches it. Its
slang score is what its words, channel and capitals say about the likeness of the messages around it: the server's
own words for the activity are those that are said near the plain ones.
"""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from worldchat.corpus import ragged
from worldchat.corpus.encoder import MOST_ENCODED, SAMPLE_ENCODED
from worldchat.corpus.events import Events
from worldchat.corpus.grids import Positions
from worldchat.corpus.groups import Groups, Timeline, indicator
from worldchat.corpus.messages import Messages, Texts, encoder_of, texts_of
from worldchat.corpus.terms import ridge
from worldchat.corpus.words import Vocabulary
from worldchat.descriptions.matching import scorer_for
from worldchat.descriptions.scorer import TOKENISER, Description, Scorer, spelt_out
from worldchat.detection.hits import tie_breaks
from worldchat.detection.models.base import Model, Scores, Terms, Training
from worldchat.detection.models.specs import Spec
from worldchat.results.arrays import Arrays, read_arrays, write_arrays
from worldchat.times import MICROSECONDS

_MOST_LEARNT_FROM, _RUN = 200_000, 500
# Chosen on the training sides of ss13-fights and minecraft-building.
_ORDINARY_SHARE = 0.7
_LIKENESS_WEIGHT, _SCORER_WEIGHT = 0.5, 0.02
_SLANG_PENALTY, _STAND_IN_PENALTY = 100.0, 1.0
# Slang counts in full once it predicts held-out messages' surroundings with this correlation.
_TRUSTED_CORRELATION = 0.1
_HIGHEST_WEIGHT = 6.0
# Seconds, chosen there too.
_NEIGHBOURING, _MOST_NEIGHBOURS = 60, 24
_SAME_BREATH = 30
_MARGINS = {20: 1.5, 50: 1.5, 100: 1.0, 180: 0.5}
"""A window's score adds the sums over it and so many seconds to each side, each with this factor."""
_USUAL_TALK, _RISE, _LEAST_USUAL = 1800, 0.25, 3.0
# Weights are summed as whole numbers of this fraction, so that no sum depends on where the messages begin.
_UNIT = 1024
_OUTWARD = np.array([[-1], [1]])


class Described(Model):
    """Its arrays have a column for each activity with example lines."""

    @classmethod
    def fit_shared(cls, spec: Spec, messages: Messages, events: Mapping[str, Events], folder: Path) -> None:
        """Of `events` it reads only the activities' names."""
        lines = {name: described for name, described in spec["sounds_like"].items() if name in events}
        if lines and not encoder_of(messages).unavailable:
            write_arrays(folder, *_learn(messages, lines))
        else:
            write_arrays(folder, {}, {"unavailable": encoder_of(messages).unavailable if lines else None})

    def fit(self, training: Training) -> None:
        arrays, self.learnt = read_arrays(training.shared[self.spec["name"]])
        self.arrays = {name: array.copy() for name, array in arrays.items()}

    def why_unscored(self, activity: str) -> str | None:
        if activity not in self.spec["sounds_like"]:
            return f"{self.spec['name']} needs example lines. Give the activity some under `sounds_like`."
        return self.learnt.get("unavailable")

    def score(self, messages: Messages, groups: Groups) -> Scores:
        scores = np.zeros((len(self.activities), len(groups)), np.float32)
        if rows := [self.activities.index(name) for name in self.learnt.get("lines", [])]:
            scores[rows] = window_scores(messages, groups, self.weights(messages))
        return Scores(scores)

    def weights(self, messages: Messages) -> np.ndarray:
        """How far each message stands above ordinary talk, in standard deviations; 0 for most."""
        encoder_of(messages, self.learnt["encoder"])
        arrays, texts, vocabulary = self.arrays, texts_of(messages), messages.words[TOKENISER].vocabulary
        by_word = Vocabulary.stored(arrays["vocabulary"]).translate(arrays["word_weights"], vocabulary)
        likeness, slang = np.hsplit(_bag_of_words(messages, len(vocabulary)) @ by_word, 2)
        likeness += arrays["usual_likeness"]
        if not self.learnt["sampled"]:
            # By row, so that neither the parts nor later messages change which are encoded.
            early = np.flatnonzero(texts.positions < 2 * MOST_ENCODED)
            likeness[early] = _likeness(arrays, texts[early])
        capitals, by_channel = np.split(arrays["style_weights"], [1])
        by_channel = Vocabulary.of(self.learnt["channels"]).translate(
            by_channel, Vocabulary.of(messages.channels)
        )
        slang += _style(messages, len(messages.channels)) @ np.vstack([capitals, by_channel])
        return np.clip(slang + arrays["likeness_weight"] * likeness - arrays["ordinary"], 0, _HIGHEST_WEIGHT)

    def message_scores(self, activity: str, messages: Messages) -> np.ndarray:
        """By the words alone, so that reading a result needs no encoder."""
        lengths = np.maximum(self.words_of(messages).lengths, 1)
        return super().message_scores(activity, messages) / np.sqrt(lengths)

    @cached_property
    def terms(self) -> dict[str, Terms]:
        arrays, terms = self.arrays, {}
        for column, activity in enumerate(self.learnt.get("lines", [])):
            likeness, slang = np.hsplit(arrays["word_weights"], 2)
            weights = slang[:, column] + arrays["likeness_weight"][column] * likeness[:, column]
            ranked = np.argsort(-weights * np.log1p(arrays["uses"]), kind="stable")
            spelling = Vocabulary.stored(arrays["vocabulary"])
            terms[activity] = Terms(spelling, weights, ranked=ranked[weights[ranked] > 0])
        return terms


def rows_to_learn_from(count: int) -> np.ndarray:
    """All rows, or runs of them from all over the log. Added messages displace few of those chosen."""
    starts = np.arange(0, count, _RUN)
    starts = np.sort(starts[np.argsort(tie_breaks(starts // _RUN))[: _MOST_LEARNT_FROM // _RUN]])
    return ragged.ranges(starts, np.minimum(starts + _RUN, count))


def _learn(messages: Messages, lines: Mapping[str, Description]) -> tuple[Arrays, dict[str, Any]]:
    """From a long chat it encodes a sample, on which a word model learns to stand in for the encoder."""
    said = messages.gather(rows_to_learn_from(len(messages)))
    texts, words, encoder = texts_of(said), said.words[TOKENISER], encoder_of(said)
    known = words.vocabulary.first(int(words.flat.max(initial=-1)) + 1)
    channels = said.channels[: int(said.channel.max(initial=-1)) + 1]
    arrays, sampled = dict(scorer_for(said, lines).arrays), len(messages) > MOST_ENCODED
    examples = [spelt_out(one["sounds_like"]) for one in lines.values()]
    arrays["examples"] = np.concatenate([encoder.encode(some) for some in examples], dtype=np.float16)
    arrays["example_starts"] = ragged.offsets_of(np.array([*map(len, examples)]))[:-1]

    bag = _bag_of_words(said, len(known))
    taught = np.sort(np.argsort(tie_breaks(texts.positions))[: SAMPLE_ENCODED if sampled else None])
    encoded = _likeness(arrays, texts[taught])
    stand_in, usual = ridge(bag[taught], encoded, _STAND_IN_PENALTY), encoded.mean(axis=0)
    likeness = bag @ stand_in + usual if sampled else encoded

    features = sparse.hstack([bag, _style(said, len(channels))], format="csr")
    around = mean_of_neighbours(said, _above_ordinary(likeness))
    # A word that only one match or round uses says nothing about the activity, however much of it that one had.
    sums = np.column_stack([np.bincount(said.world, column) for column in around.T])
    around -= sums[said.world] / np.bincount(said.world)[said.world, None]
    slang = ridge(features, around, _SLANG_PENALTY)
    slang *= _trust(features, around) / _spread(features @ slang)
    likeness_weight = _LIKENESS_WEIGHT / _spread(likeness)
    combined = features @ slang + likeness_weight * likeness
    arrays |= {
        "vocabulary": known.as_array(),
        "uses": np.bincount(words.flat, minlength=len(known)).astype(np.int32),
        "word_weights": np.hstack([stand_in, slang[: len(known)]]).astype(np.float32),
        "style_weights": slang[len(known) :],
        "usual_likeness": usual,
        "likeness_weight": likeness_weight,
        "ordinary": np.quantile(combined, _ORDINARY_SHARE, axis=0),
    }
    return arrays, {
        "lines": dict(lines),
        "encoder": encoder.checksum,
        "channels": channels,
        "sampled": sampled,
    }


def _likeness(arrays: Arrays, texts: Texts) -> np.ndarray:
    scorer, parts = Scorer.among(arrays), []
    for some in (texts[rows] for rows in ragged.parts(len(texts), 1 << 13)):
        # In doubles these sums of half-precision products are exact, whatever order the library adds them in.
        cosines = some.vectors().astype(float) @ arrays["examples"].T.astype(float)
        nearest = np.maximum.reduceat(cosines, arrays["example_starts"], axis=1)
        # Alone, the scorer finds too few of the lines from which to learn slang.
        scores = scorer.scores(some.read(), some.encoder) if scorer.arrays else -np.inf
        parts.append(nearest + _SCORER_WEIGHT * np.logaddexp(0, scores - 1))
    return np.concatenate(parts)


def _bag_of_words(messages: Messages, size: int) -> sparse.csr_array:
    """Scaled so that a long line counts no more than a short one."""
    words = messages.words[TOKENISER]
    shares = np.repeat(np.maximum(words.lengths, 1).astype(np.float32) ** -0.5, words.lengths)
    offsets = words.offsets.astype(np.int64) - words.offsets[0]
    return sparse.csr_array((shares, words.flat.astype(np.int32), offsets), shape=(len(words), size))


def _style(messages: Messages, channels: int) -> sparse.csr_array:
    """A column for writing in capitals, and one for each channel."""
    channel = indicator(messages.channel[:, None].astype(np.int32), channels).astype(float)
    return sparse.hstack([sparse.csr_array(messages.capitals[:, None]), channel], format="csr")


def _trust(features: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """From 0 to 1: how surely slang that is learnt on half of the messages holds on the others."""
    held_out = np.arange(len(targets)) // (_RUN // 5) % 2 == 1
    if not held_out.any():
        return np.zeros(targets.shape[1])
    predicted = features[held_out] @ ridge(features[~held_out], targets[~held_out], _SLANG_PENALTY)
    true = targets[held_out] - targets[held_out].mean(axis=0)
    correlation = (predicted * true).mean(axis=0) / _spread(predicted) / _spread(true)
    return np.clip((correlation - 2 / np.sqrt(len(true))) / _TRUSTED_CORRELATION, 0, 1)


def _above_ordinary(values: np.ndarray) -> np.ndarray:
    return np.maximum(values - np.quantile(values, _ORDINARY_SHARE, axis=0), 0)


def _spread(values: np.ndarray) -> np.ndarray:
    return np.maximum(values.std(axis=0), 1e-6)


def mean_of_neighbours(messages: Messages, values: np.ndarray) -> np.ndarray:
    """For each message, the mean of `values` over the others of its world that are near in time and place."""
    order = np.argsort(messages.world, kind="stable")
    said = messages[order]
    x, y, pairs = said.x.astype(float), said.y.astype(float), []
    for step in range(1, _MOST_NEIGHBOURS + 1):
        soon = said.time[step:] - said.time[:-step] <= _NEIGHBOURING * MICROSECONDS
        first = np.flatnonzero(soon & (said.world[step:] == said.world[:-step]))
        pairs.append((first, first + step, np.hypot(x[first] - x[first + step], y[first] - y[first + step])))
    # Near is relative, since each game has its own unit of length.
    apart = np.concatenate([far[said.speaker[one] != said.speaker[other]] for one, other, far in pairs])
    near = np.nanquantile(apart, 0.25) if not np.isnan(apart).all() else np.inf
    # Two imagined neighbours of the mean value steady a message that has few.
    own = np.column_stack([values[order], np.ones(len(said))])
    sums = np.tile(2 * own.mean(axis=0), (len(said), 1))
    for one, other, far in pairs:
        kept = ~(far > near) | (said.speaker[one] == said.speaker[other])
        sums[one[kept]] += own[other[kept]]
        sums[other[kept]] += own[one[kept]]
    return (sums[:, :-1] / sums[:, -1:])[np.argsort(order)]


def window_scores(messages: Messages, groups: Groups, weights: np.ndarray) -> np.ndarray:
    """A row for each column of `weights`: their sum in and around each window, against the world's usual sum."""
    scores = np.zeros((weights.shape[1], len(groups)), np.float32)
    if not len(groups):
        return scores
    second = messages.time // MICROSECONDS
    # One player's stream of lines counts for less than as many lines of several.
    speakers, every = {"speaker": messages.speaker}, np.arange(len(messages))
    breath = np.searchsorted(second, [second - _SAME_BREATH, second + _SAME_BREATH + 1])
    in_one_breath = _sums(Timeline.of(speakers, every), np.ones((len(every), 1), int), speakers, breath)
    units = np.rint(weights * _UNIT / np.sqrt(in_one_breath)).astype(np.int64)
    for row, column in zip(scores, units.T, strict=True):
        row += groups.sum_cells(groups.cell_sums(column))

    grid, span = groups.grid, int(np.ceil(groups.grid.span))
    margins = {margin: factor for margin, factor in _MARGINS.items() if margin >= span / 10}
    telling, placed = np.flatnonzero(units.any(axis=1)), every[grid.placed(messages)]
    by_world = Timeline.of({"world": messages.world[telling]}, telling)
    by_place = Timeline.of(grid.places(messages, rows := np.intersect1d(telling, placed)), rows, (0, -1))
    for part in ragged.parts(len(groups), 1 << 19):
        (window, world, lengths), places = groups.moments(part), groups.positions(part)
        edges = window * grid.span_us // 2 // MICROSECONDS + np.array([[0], [span]])
        for margin, factor in margins.items():
            rows = np.searchsorted(second, edges + _OUTWARD * margin).repeat(lengths, axis=1)
            scores[:, part] += factor * _sums(by_place, units, places, rows).T
        rows = np.searchsorted(second, edges + _OUTWARD * _USUAL_TALK)
        usual = _sums(by_world, units, {"world": world}, rows) / _UNIT
        scores[:, part] /= _UNIT * np.repeat((usual + _LEAST_USUAL) ** _RISE, lengths, axis=0).T
    return scores


def _sums(timeline: Timeline, values: np.ndarray, places: Positions, rows: np.ndarray) -> np.ndarray:
    """Of each place's messages, from the first of its two `rows` up to the second."""
    running = np.insert(values[timeline.rows].cumsum(axis=0), 0, 0, axis=0)
    first, end = timeline.seek(timeline.track(places), rows)
    return running[end] - running[first]
