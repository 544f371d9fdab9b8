"""An activity's language: how much more a message sounds like it than the rest of the chat does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from worldchat.corpus.messages import Messages
from worldchat.detection.models.base import Model
from worldchat.stories.query import Query

_SAMPLE = 4000


class _Ranker:
    """Ranks one model's scores among those of a sample of the chat, so that any model's scale will do."""

    def __init__(self, model: Model, activity: str, messages: Messages) -> None:
        self._model = model
        self._activity = activity
        scores, lengths = self._scores(
            messages.gather(np.arange(0, len(messages), 1 + len(messages) // _SAMPLE))
        )
        self._per_word = scores.sum() / max(lengths.sum(), 1)
        self._usual = np.sort(self._surplus(scores, lengths))

    def __call__(self, said: Messages) -> np.ndarray:
        """About standard normal over the whole chat."""
        surplus = self._surplus(*self._scores(said))
        below = np.searchsorted(self._usual, surplus) + np.searchsorted(self._usual, surplus, "right")
        share = np.clip((below + 1) / (2 * len(self._usual) + 2), 0.01, 0.99)
        return np.log(share / (1 - share)) / 1.7

    def _scores(self, said: Messages) -> tuple[np.ndarray, np.ndarray]:
        lengths = said.words[self._model.spec["tokeniser"]].lengths.astype(np.int64)
        return self._model.message_scores(self._activity, said), lengths

    def _surplus(self, scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return ((scores - self._per_word * lengths) / np.sqrt(np.maximum(lengths, 1))).round(9)


class Language:
    """Averages several models: forensics knows the participants' own words, detection also the caller's."""

    def __init__(self, models: Sequence[Model], activity: str, messages: Messages) -> None:
        self.activity = activity
        self.model_name: str = models[0].spec["name"]
        self._models = models
        self._messages = messages

    def of_messages(self, rows: np.ndarray) -> np.ndarray:
        said = self._messages[rows]
        return np.mean([rank(said) for rank in self._rankers], axis=0)

    def telling(self, row: int, count: int = 2) -> list[str]:
        added: dict[str, float] = defaultdict(float)
        for model in self._models:
            for word, weight in model.explain(self.activity, self._messages[row : row + 1], 2 * count):
                added[word] += weight
        return sorted(added, key=lambda word: -added[word])[:count]

    @cached_property
    def _rankers(self) -> list[_Ranker]:
        return [_Ranker(model, self.activity, self._messages) for model in self._models]


class Languages:
    """Chooses the models and the activity that speak for an event."""

    def __init__(
        self, models: Sequence[Model], activities: Sequence[Mapping[str, Any]], messages: Messages
    ) -> None:
        """`models` come in order of preference, and `messages` have the words of their tokenisers."""
        self._known = []
        for activity in activities:
            name = activity["name"]
            if able := [model for model in models if name in model.activities and name not in model.lacking]:
                alike = [model for model in able if model.spec["name"] == able[0].spec["name"]]
                self._known.append((activity, Language(alike, name, messages)))

    def of(self, query: Query) -> Language | None:
        """An activity that names the event, else the widest of its type, which had most to learn from."""
        fitting = [
            (activity, language)
            for activity, language in self._known
            if query.type.casefold() in ("", activity["type"].casefold())
            and (not activity["names"] or query.name.casefold() in map(str.casefold, activity["names"]))
        ]
        fitting.sort(key=lambda pair: (not pair[0]["names"], pair[0]["min_party"]))
        # Without a type, activities of several types leave it open what the event was.
        return fitting[0][1] if len({activity["type"].casefold() for activity, _ in fitting}) == 1 else None
