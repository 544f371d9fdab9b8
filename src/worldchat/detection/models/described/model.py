"""The kind `described`, which is judged like any model but learns from the chat alone."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.models.base import Model, Scores, Training, Weighted
from worldchat.detection.models.described.context import window_scores
from worldchat.detection.models.described.descriptions import TOKENISER, Descriptions, encoder_of
from worldchat.detection.models.specs import Spec
from worldchat.results.arrays import read_arrays, write_arrays


class Described(Model):
    @classmethod
    def fit_shared(cls, spec: Spec, messages: Messages, events: Mapping[str, Events], folder: Path) -> None:
        """Of `events` it reads only the activities' names."""
        lines = {name: own for name, own in spec["sounds_like"].items() if name in events}
        if lines and not encoder_of(messages).unavailable:
            descriptions = Descriptions.learn(messages, lines)
            write_arrays(folder, descriptions.arrays, descriptions.about)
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
        if "lines" in self.learnt:
            rows = [self.activities.index(name) for name in self._descriptions.activities]
            scores[rows] = window_scores(messages, groups, self._descriptions.weights(messages))
        return Scores(scores)

    def message_scores(self, activity: str, messages: Messages) -> np.ndarray:
        """By the words alone, so that reading a result needs no encoder."""
        words = messages.words[TOKENISER]
        return words.sums(self._word_weights(activity, messages)) / np.sqrt(np.maximum(words.lengths, 1))

    def telling_words(self, activity: str, count: int) -> Weighted:
        if self.why_unscored(activity):
            return []
        own = self._descriptions
        weights = own.word_weights(activity, own.vocabulary)
        # By the weight alone, words that were said once would lead.
        best = np.argsort(-weights * np.log1p(own.arrays["uses"]), kind="stable")[:count]
        return [(own.vocabulary[word], float(weights[word])) for word in best if weights[word] > 0]

    def explain(self, activity: str, messages: Messages, count: int) -> Weighted:
        words = messages.words[TOKENISER]
        said, times = np.unique(words.flat, return_counts=True)
        added = times * self._word_weights(activity, messages)[said]
        best = np.argsort(-added, kind="stable")[:count]
        return [(words.vocabulary[said[i]], float(added[i])) for i in best if added[i] > 0]

    def _word_weights(self, activity: str, messages: Messages) -> np.ndarray:
        vocabulary = messages.words[TOKENISER].vocabulary
        if self.why_unscored(activity):
            return np.zeros(len(vocabulary))
        return self._descriptions.word_weights(activity, vocabulary)

    @cached_property
    def _descriptions(self) -> Descriptions:
        return Descriptions(self.arrays, self.learnt)
