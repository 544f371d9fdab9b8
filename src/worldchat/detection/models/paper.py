"""Leuski and Lavrenko's model: two language models (equations 2 and 3) and their ratio (equation 4).

Beside it stand its baseline, and the papers' own next steps: which messages speak for an activity, and how much.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups, positive_holders
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Vocabulary, Words
from worldchat.detection.models.base import Model, Scores, Training, Weighted
from worldchat.detection.models.specs import Spec
from worldchat.results.arrays import narrow

# A role's weight moves away from 1 only once it would hold about this many positive messages by chance.
_ROLE_PRIOR = 20


def word_distribution(counts: np.ndarray) -> np.ndarray:
    """Equation 2: each word's share of all words in the groups of one kind."""
    return counts / (counts.sum() or 1)


def language_model(own: np.ndarray, other: np.ndarray, smoothing: float, size: int) -> np.ndarray:
    """Equation 3, from word counts in the groups of one kind and of the other, with `size` words in V."""
    own, other = word_distribution(own), word_distribution(other)
    return smoothing**2 * own + smoothing * (1 - smoothing) * other + (1 - smoothing) / size


def log_likelihood_ratio(p_activity: np.ndarray, p_not: np.ndarray) -> np.ndarray:
    """Equation 4 for each word. A group's score is the sum of this over the words said in it."""
    return np.log(p_activity / p_not)


class Paper(Model):
    def fit(self, training: Training) -> None:
        everywhere, inside, speaking = self._count(training)
        known = np.flatnonzero(everywhere)
        kept = int(known[-1]) + 1 if len(known) else 0
        ratios = np.zeros((kept, len(self.activities)))
        self.learnt["telling"] = {}
        for column, activity in enumerate(self.activities):
            if activity in self.lacking or not kept:
                continue
            own, outside = speaking[column, known], (everywhere - inside[column])[known]
            p_activity = language_model(own, outside, self.spec["smoothing"], len(known))
            p_not = language_model(outside, own, self.spec["smoothing"], len(known))
            ratios[known, column] = ratio = log_likelihood_ratio(p_activity, p_not)
            # By the ratio alone, words that were said once would lead.
            self.learnt["telling"][activity] = known[_largest(p_activity * ratio, 100)].tolist()
        vocabulary = self._words(training.messages).vocabulary.first(kept)
        self.arrays = {"log_ratios": ratios, "vocabulary": vocabulary.as_array()}
        if self.spec.get("by_role"):
            self.arrays["role_weights"] = role_weights(training)

    def _count(self, training: Training) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Word counts in all groups; and for each activity, in its positive groups and as its model weighs them."""
        everywhere = self._words(training.messages).counts()
        inside, speaking = np.zeros((2, len(self.activities), len(everywhere)))
        for stretch in training.stretches():
            words, weighted = self._words(stretch.messages), positive_messages(stretch, self.spec)
            if not isinstance(self.grid.placed(stretch.messages), slice):
                everywhere -= words.counts(rows=np.flatnonzero(np.isnan(stretch.messages.x)))
            for column, activity in enumerate(self.activities):
                rows, holders = stretch.holders[activity]
                inside[column] += (counts := words.counts(holders, rows))
                rows, weights = weighted[activity]
                speaking[column] += counts if weighted is stretch.holders else words.counts(weights, rows)
        return self.grid.overlap * everywhere, inside, speaking

    def score(self, messages: Messages, groups: Groups) -> Scores:
        if self.spec.get("by_role"):
            return Scores(
                np.stack([groups.cell_sums(column) for column in self._sums(messages).T]), summed=True
            )
        words = self._words(messages)
        sums = words.sums(self._ratios_for(words.vocabulary), groups.cell, len(groups.cell_keys) + 1)
        return Scores(np.ascontiguousarray(sums.T[:, :-1]), summed=True)

    def message_scores(self, activity: str, messages: Messages) -> np.ndarray:
        return self._sums(messages)[:, self.activities.index(activity)]

    def telling_words(self, activity: str, count: int) -> Weighted:
        ratios = self.arrays["log_ratios"][:, self.activities.index(activity)]
        return [
            (self._vocabulary[word], ratios[word])
            for word in self.learnt["telling"].get(activity, [])[:count]
        ]

    def explain(self, activity: str, messages: Messages, count: int) -> Weighted:
        words = self._words(messages)
        said, times = np.unique(words.flat, return_counts=True)
        added = times * self._ratios_for(words.vocabulary)[said, self.activities.index(activity)]
        return [(words.vocabulary[said[i]], added[i]) for i in _largest(added, count)]

    def _sums(self, messages: Messages) -> np.ndarray:
        words = self._words(messages)
        sums = words.sums(self._ratios_for(words.vocabulary))
        # New logs come without roles, and then every speaker counts alike.
        if self.spec.get("by_role") and "role" in messages.extra:
            sums *= self.arrays["role_weights"].take(messages.extra["role"], axis=0, mode="clip")
        return sums

    def _words(self, messages: Messages) -> Words:
        return messages.words[self.spec["tokeniser"]]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.arrays["vocabulary"].tobytes())

    @cached_property
    def _translations(self) -> dict[Vocabulary, np.ndarray]:
        return {}

    def _ratios_for(self, vocabulary: Vocabulary) -> np.ndarray:
        if vocabulary not in self._translations:
            self._translations[vocabulary] = self._vocabulary.translate(self.arrays["log_ratios"], vocabulary)
        return self._translations[vocabulary]


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Where the largest positive values stand, the largest first."""
    positive = np.flatnonzero(values > 0)
    return positive[np.argsort(-values[positive], kind="stable")[:count]]


class Volume(Model):
    def fit(self, training: Training) -> None:
        """There is nothing to learn."""

    def score(self, messages: Messages, groups: Groups) -> Scores:
        return Scores(narrow(groups.cell_sums())[None], summed=True)


def positive_messages(training: Training, spec: Spec) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each activity, the rows that its language model counts, and the weight of each."""
    holders, grid = training.holders, training.grid
    if spec.get("participants_only"):
        grid = replace(grid, by_speaker=True)
        holders = positive_holders(training.messages, training.events, grid)
    if width := spec.get("bell"):
        holders = {
            name: (rows, counts * bell(training.messages[rows], training.events[name], grid, width))
            for name, (rows, counts) in holders.items()
        }
    return holders


def bell(messages: Messages, events: Events, grid: Grid, width: float) -> np.ndarray:
    """A Gaussian of each message's distance to the nearest event, `width` windows wide on each axis."""
    from scipy.spatial import KDTree

    def points(source: Messages | Events, rows: np.ndarray, speaker: np.ndarray) -> np.ndarray:
        # Another world or speaker is put further off than anything in the same window.
        axes = [
            source.time[rows] / grid.span_us,
            source.world[rows] * 100.0,
            speaker * 100.0 * grid.by_speaker,
        ]
        if grid.square:
            axes += [getattr(source, axis)[rows].astype(float) / grid.square for axis in "xy"]
        return np.stack(axes, axis=1)

    if not len(messages):
        return np.zeros(0)
    event, windows = grid.windows_of(events)
    once = slice(len(event) // grid.overlap)
    centres = points(events, event[once], windows.get("speaker", event)[once])
    distance, _ = KDTree(centres).query(points(messages, np.arange(len(messages)), messages.speaker))
    return np.exp(-0.5 * (distance / width) ** 2)


def role_weights(training: Training) -> np.ndarray:
    """For each role and activity, how much likelier than others its messages are to lie in positive groups."""
    role = training.messages.extra["role"]
    # The last row stays 1, for the roles that first turn up on the test side.
    size = int(role.max(initial=0)) + 2
    said, found = np.zeros(size), np.zeros((size, len(training.events)))
    for stretch in training.stretches():
        role = stretch.messages.extra["role"]
        said += np.bincount(role, minlength=size)
        for column, (rows, counts) in enumerate(stretch.holders.values()):
            found[:, column] += np.bincount(role[rows], counts, size) / training.grid.overlap
    return (found + _ROLE_PRIOR) / (np.outer(said / max(said.sum(), 1), found.sum(axis=0)) + _ROLE_PRIOR)
