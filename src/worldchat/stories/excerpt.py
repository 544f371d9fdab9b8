"""The stretch of chat around an event, fetched without reading the rest, and its activity's language.

That is how much more a message sounds like the activity than the rest of the chat does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.config.tasks import Conversations
from worldchat.conversations.audience import with_audience
from worldchat.conversations.names import TOKENISER
from worldchat.corpus.encoding import encode_chat
from worldchat.corpus.messages import Messages
from worldchat.descriptions.scorer import Scorer
from worldchat.detection.models.base import Model
from worldchat.stories.query import Query

# Every pair of an excerpt's messages is weighed, so a very busy one is thinned to this many.
_MOST_MESSAGES = 1200
_SAMPLE = 4000


@dataclass(frozen=True, eq=False)
class Excerpt:
    query: Query
    rows: np.ndarray
    """The positions in the whole chat."""
    table: pa.Table
    messages: Messages
    """With their audience and words."""
    radius: float
    """How far a local message carries."""
    sounds_like: Callable[[str], np.ndarray]
    """Each message's score for a built-in description. By spelling alone, so that no story waits for an encoder."""


def excerpts(
    queries: Sequence[Query],
    messages: Messages,
    take: Callable[[np.ndarray], pa.Table],
    settings: Conversations,
) -> Iterator[Excerpt]:
    """`take` gives the normalised chat's rows at some positions. It is called once."""
    wanted = [_rows_around(query, messages) for query in queries]
    table = take(np.concatenate([np.zeros(0, np.int64), *wanted]))
    fetched = with_audience(encode_chat(table, [TOKENISER]), [table], settings)
    fetched = replace(fetched, other_names=messages.other_names)
    scores, start = cache(lambda name: _scorer(name).scores(table["text"].to_pylist(), None)[:, 0]), 0

    def sounds_like(part: slice, name: str) -> np.ndarray:
        return scores(name)[part]

    for query, rows in zip(queries, wanted, strict=True):
        part = slice(start, start + len(rows))
        yield Excerpt(query, rows, table[part], fetched[part], settings.radius, partial(sounds_like, part))
        start = part.stop


@cache
def _scorer(name: str) -> Scorer:
    return Scorer.learn({name: {"sounds_like": [name]}}, None)


def is_player(messages: Messages, names: Sequence[str]) -> np.ndarray:
    """Which messages one of these players said."""
    wanted = set(names)
    return np.array([name in wanted for name in messages.speakers], bool).take(messages.speaker)


def distances(messages: Messages, place: tuple[float, float] | None) -> np.ndarray:
    """NaN where either place is unknown."""
    x, y = place or (np.nan, np.nan)
    return np.hypot(messages.x.astype(float) - x, messages.y.astype(float) - y)


def _rows_around(query: Query, messages: Messages) -> np.ndarray:
    span = messages.between(query.time - query.before, query.time + query.after + 1)
    world = messages.worlds.index(query.world) if query.world in messages.worlds else -1
    rows = span.start + np.flatnonzero(messages.world[span] == world)
    return rows if len(rows) <= _MOST_MESSAGES else rows[_likeliest(query, messages[rows])]


def _likeliest(query: Query, around: Messages) -> np.ndarray:
    """In turn: the closest in time, on the map, and in the log to what the party said around then."""
    delay, distance = abs(around.time - query.time), distances(around, query.place)
    ranks = [_rank(delay), np.where(np.isnan(distance), np.inf, _rank(distance))]
    by_party = np.flatnonzero(is_player(around, query.players))
    if len(by_party):
        anchors = np.sort(by_party[np.argsort(delay[by_party], kind="stable")[: _MOST_MESSAGES // 6]])
        position = np.arange(len(around))
        following = np.searchsorted(anchors, position)
        gaps = [abs(anchors.take(following - step, mode="clip") - position) for step in (0, 1)]
        ranks.append(_rank(np.minimum(*gaps)))
    return np.sort(np.argsort(np.min(ranks, axis=0), kind="stable")[:_MOST_MESSAGES])


def _rank(values: np.ndarray) -> np.ndarray:
    return values.argsort(kind="stable").argsort()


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
