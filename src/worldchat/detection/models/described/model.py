"""The kind `described`, which is judged like any model but learns from the chat alone."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages, encoder_of
from worldchat.detection.models.base import Model, Scores, Terms, Training
from worldchat.detection.models.described.context import window_scores
from worldchat.detection.models.described.descriptions import Descriptions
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
        lengths = np.maximum(self.words_of(messages).lengths, 1)
        return super().message_scores(activity, messages) / np.sqrt(lengths)

    def terms(self, activity: str) -> Terms | None:
        if self.why_unscored(activity):
            return None
        known = self._descriptions.vocabulary
        weights = self._descriptions.word_weights(activity, known)
        ranked = np.argsort(-weights * np.log1p(self.arrays["uses"]), kind="stable")
        return Terms(known, weights, ranked=ranked[weights[ranked] > 0])

    @cached_property
    def _descriptions(self) -> Descriptions:
        return Descriptions(self.arrays, self.learnt)
