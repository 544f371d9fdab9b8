"""The stretch of chat around an event, fetched without reading the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from worldchat.config.conversations import Conversations
from worldchat.conversations.audience import with_audience
from worldchat.conversations.names import TOKENISER
from worldchat.corpus.encoding import encode_chat
from worldchat.corpus.messages import Messages
from worldchat.stories.query import Query

# Every pair of an excerpt's messages is weighed, so a very busy one is thinned to this many.
_MOST_MESSAGES = 1200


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
    start = 0
    for query, rows in zip(queries, wanted, strict=True):
        own = slice(start, start + len(rows))
        yield Excerpt(query, rows, table[own], fetched[own], settings.radius)
        start = own.stop


def is_player(messages: Messages, names: Sequence[str]) -> np.ndarray:
    """Which messages one of these players said."""
    wanted = set(names)
    return np.isin(messages.speaker, [n for n, name in enumerate(messages.speakers) if name in wanted])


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
    own = np.flatnonzero(is_player(around, query.players))
    if len(own):
        anchors = np.sort(own[np.argsort(delay[own], kind="stable")[: _MOST_MESSAGES // 6]])
        position = np.arange(len(around))
        following = np.searchsorted(anchors, position)
        gaps = [abs(anchors.take(following - step, mode="clip") - position) for step in (0, 1)]
        ranks.append(_rank(np.minimum(*gaps)))
    return np.sort(np.argsort(np.min(ranks, axis=0), kind="stable")[:_MOST_MESSAGES])


def _rank(values: np.ndarray) -> np.ndarray:
    return values.argsort(kind="stable").argsort()
