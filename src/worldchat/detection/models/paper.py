"""Leuski and Lavrenko's model: two language models (equations 2 and 3) and their ratio (equation 4).

Beside it stand its baseline, and the papers' own next steps: which messages speak for an activity, and how much.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups, in_positive_groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Vocabulary, Words
from worldchat.detection.models.base import Model, Scores, Terms, Training
from worldchat.detection.models.specs import Spec
from worldchat.results.arrays import Arrays, narrow

# A role's weight moves away from 1 only once it would hold about this many positive messages by chance.
_ROLE_PRIOR = 20


def word_distribution(counts: np.ndarray) -> np.ndarray:
    """Equation 2: each word's share of all words in the groups of one kind."""
    return counts / (counts.sum() or 1)


def language_model(kind: np.ndarray, other: np.ndarray, smoothing: float, size: int) -> np.ndarray:
    """Equation 3, from word counts in the groups of one kind and of the other, with `size` words in V."""
    kind, other = word_distribution(kind), word_distribution(other)
    return smoothing**2 * kind + smoothing * (1 - smoothing) * other + (1 - smoothing) / size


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
            within, outside = speaking[column, known], (everywhere - inside[column])[known]
            p_activity = language_model(within, outside, self.spec["smoothing"], len(known))
            p_not = language_model(outside, within, self.spec["smoothing"], len(known))
            ratios[known, column] = ratio = log_likelihood_ratio(p_activity, p_not)
            # By the ratio alone, words that were said once would lead.
            telling = np.argsort(-(p_activity * ratio)[ratio > 0], kind="stable")[:100]
            self.learnt["telling"][activity] = known[ratio > 0][telling].tolist()
        vocabulary = self.words_of(training.messages).vocabulary.first(kept)
        self.arrays = {"log_ratios": ratios, "vocabulary": vocabulary.as_array()}
        if self.spec.get("by_role"):
            self.arrays["role_weights"] = role_weights(training)

    def _count(self, training: Training) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Word counts in all groups; and for each activity, in its positive groups and as its model weighs them."""
        everywhere = self.words_of(training.messages).uses.copy()
        inside, speaking = np.zeros((2, len(self.activities), len(everywhere)))
        for stretch in training.stretches():
            words, weighted = self.words_of(stretch.messages), positive_messages(stretch, self.spec)
            if not isinstance(self.grid.placed(stretch.messages), slice):
                everywhere -= words[np.flatnonzero(np.isnan(stretch.messages.x))].counts()
            for column, activity in enumerate(self.activities):
                rows, times = stretch.positive[activity]
                inside[column] += (counts := words.counts(times, rows))
                rows, weights = weighted[activity]
                speaking[column] += counts if weighted is stretch.positive else words.counts(weights, rows)
        return self.grid.overlap * everywhere, inside, speaking

    def score(self, messages: Messages, groups: Groups) -> Scores:
        sums = message_ratios(self.arrays, self.words_of(messages)) * self._role_weights(messages)
        return Scores(np.stack([*map(groups.cell_sums, sums.T)]), summed=True)

    @cached_property
    def terms(self) -> dict[str, Terms]:
        vocabulary, telling = Vocabulary.stored(self.arrays["vocabulary"]), self.learnt["telling"]
        ratios = zip(self.activities, self.arrays["log_ratios"].T.copy(), strict=True)
        return {name: Terms(vocabulary, row, ranked=telling.get(name, [])) for name, row in ratios}

    def message_scores(self, activity: str, messages: Messages) -> np.ndarray:
        weights = self._role_weights(messages)[:, self.activities.index(activity)]
        return super().message_scores(activity, messages) * weights

    def _role_weights(self, messages: Messages) -> np.ndarray:
        # New logs come without roles, and then every speaker counts alike.
        if self.spec.get("by_role") and "role" in messages.extra:
            return self.arrays["role_weights"].take(messages.extra["role"], axis=0, mode="clip")
        return np.ones((1, len(self.activities)))


class Volume(Model):
    def fit(self, training: Training) -> None:
        """There is nothing to learn."""

    def score(self, messages: Messages, groups: Groups) -> Scores:
        return Scores(narrow(groups.cell_sums())[None], summed=True)


def message_ratios(arrays: Arrays, words: Words) -> np.ndarray:
    """Equation 4 for each message and activity, from a model's arrays."""
    return words.sums(
        Vocabulary.stored(arrays["vocabulary"]).translate(arrays["log_ratios"], words.vocabulary)
    )


def positive_messages(training: Training, spec: Spec) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each activity, the rows that its language model counts, and the weight of each."""
    positive, grid = training.positive, training.grid
    if spec.get("participants_only"):
        grid = replace(grid, by_speaker=True)
        positive = in_positive_groups(training.messages, training.events, grid)
    if width := spec.get("bell"):
        positive = {
            name: (rows, counts * bell(training.messages[rows], training.events[name], grid, width))
            for name, (rows, counts) in positive.items()
        }
    return positive


def bell(messages: Messages, events: Events, grid: Grid, width: float) -> np.ndarray:
    """A Gaussian of each message's distance to the nearest event, `width` windows wide on each axis."""
    from scipy.spatial import KDTree

    def points(source: Messages | Events, rows: np.ndarray, speaker: np.ndarray) -> np.ndarray:
        # Another world or speaker is put further off than anything in the same window.
        axes = [source.time[rows] / grid.span_us, source.world[rows] * 100.0]
        axes += [speaker * 100.0] if grid.by_speaker else []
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
        for column, (rows, counts) in enumerate(stretch.positive.values()):
            found[:, column] += np.bincount(role[rows], counts, size) / training.grid.overlap
    return (found + _ROLE_PRIOR) / (np.outer(said / max(said.sum(), 1), found.sum(axis=0)) + _ROLE_PRIOR)
