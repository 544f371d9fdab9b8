"""An activity's language: how much more a message sounds like it than the rest of the chat does."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from worldchat.corpus.messages import Messages
from worldchat.models.base import Model
from worldchat.stories.query import Query

_SAMPLE = 4000


class Language:
    """Ranks a model's scores among those of a sample of the chat, so that any model's scale will do."""

    def __init__(self, model: Model, activity: str, messages: Messages) -> None:
        self.model = model
        self.activity = activity
        self._messages = messages

    def of_messages(self, rows: np.ndarray) -> np.ndarray:
        """About standard normal over the whole chat."""
        per_word, usual = self._usual
        scores, lengths = self._scores(rows)
        surplus = _surplus(scores, lengths, per_word)
        below = np.searchsorted(usual, surplus) + np.searchsorted(usual, surplus, "right")
        share = np.clip((below + 1) / (2 * len(usual) + 2), 0.01, 0.99)
        return np.log(share / (1 - share)) / 1.7

    def telling(self, row: int, count: int = 2) -> list[str]:
        return [word for word, _ in self.model.explain(self.activity, self._messages[row : row + 1], count)]

    @cached_property
    def _usual(self) -> tuple[float, np.ndarray]:
        scores, lengths = self._scores(np.arange(0, len(self._messages), 1 + len(self._messages) // _SAMPLE))
        per_word = scores.sum() / max(lengths.sum(), 1)
        return per_word, np.sort(_surplus(scores, lengths, per_word))

    def _scores(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        said = self._messages[rows]
        lengths = said.words[self.model.spec["tokeniser"]].lengths.astype(np.int64)
        return self.model.message_scores(self.activity, said), lengths


def _surplus(scores: np.ndarray, lengths: np.ndarray, per_word: float) -> np.ndarray:
    return ((scores - per_word * lengths) / np.sqrt(np.maximum(lengths, 1))).round(9)


class Languages:
    """Chooses the model and the activity that speak for an event."""

    def __init__(
        self, models: Iterable[Model], activities: Sequence[Mapping[str, Any]], messages: Messages
    ) -> None:
        """`models` come in order of preference, and `messages` have the words of their tokenisers."""
        self._known = [
            (activity, Language(model, activity["name"], messages))
            for model in models
            for activity in activities
            if activity["name"] in model.activities and activity["name"] not in model.lacking
        ]

    def named(self, name: str) -> Language | None:
        return next((language for activity, language in self._known if activity["name"] == name), None)

    def of(self, query: Query) -> Language | None:
        """An activity that names the event, else the widest of its type, which had most to learn from."""
        fitting = [
            (activity, language)
            for activity, language in self._known
            if query.type in ("", activity["type"])
            and (not activity["names"] or query.name in activity["names"])
        ]
        fitting.sort(key=lambda pair: (not pair[0]["names"], pair[0]["min_party"]))
        # Without a type, activities of several types leave it open what the event was.
        return fitting[0][1] if len({activity["type"] for activity, _ in fitting}) == 1 else None
