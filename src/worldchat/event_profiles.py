"""What the logs show with no training: when each type of event happens, to whom, and under which names.

The words said just before events are set against those said just after.
A message belongs to the nearest event of its speaker, or failing that of its world, and a word counts once
for each side of an event, so that one player's repeats prove nothing. A G-test compares each word's share of
the two sides, and only words that hold at a false discovery rate of 5% are kept.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import chdtrc, xlogy

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.measures.chance import benjamini_hochberg
from worldchat.results.tables import Row

MOST_TYPES = 50
_MOST_LISTED = 50
COLUMNS = {
    "types": ["type", "events", "players", "mean_party"],
    "times": ["type", "unit", "value", "events"],
    "players": ["type", "player", "events"],
    "names": ["type", "name", "events"],
    "words": ["type", "speakers", "side", "word", "before", "after", "g"],
}


def profile_events(
    table: pa.Table, events: Events, messages: Messages, words: Words, window: int, timezone: str = "UTC"
) -> dict[str, list[Row]]:
    """The rows of each table in `COLUMNS`. The commonest type comes first.

    `table` is the normalised events, which also name players who never spoke. `window` is microseconds.
    """
    profiles: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    sizes = np.bincount(events.type, minlength=len(events.types)) if len(events) else np.zeros(0, int)
    for number in np.argsort(-sizes, kind="stable")[:MOST_TYPES]:
        kind = {"type": events.types[number]}
        alike = events.of(kind)
        rows = table.take(alike.row)
        players = _commonest(pc.list_flatten(rows["participants"]), "player")
        names = _commonest(rows["name"], "name")
        counts = {"events": len(alike), "players": len(players), "mean_party": float(alike.party.mean())}
        profiles["types"].append(kind | counts)
        profiles["times"] += [kind | row for row in _times(rows["time"], timezone)]
        profiles["players"] += [kind | row for row in players[:_MOST_LISTED].to_pylist()]
        profiles["names"] += [kind | row for row in names[:_MOST_LISTED].to_pylist()]
        profiles["words"] += [kind | row for row in before_and_after(alike, messages, words, window)]
    return profiles


def _commonest(values: pa.ChunkedArray, column: str) -> pa.Table:
    counted = pc.value_counts(values.filter(pc.not_equal(values, "")))
    table = pa.table(counted.flatten(), [column, "events"])
    return table.sort_by([("events", "descending"), (column, "ascending")])


def _times(time: pa.ChunkedArray, timezone: str) -> list[Row]:
    """Events by hour of the day, and by day of the week from Monday as 0."""
    local = pc.local_timestamp(time.cast(pa.timestamp("us", timezone)))
    units = {"hour": (pc.hour(local), 24), "weekday": (pc.day_of_week(local), 7)}
    return [
        {"unit": unit, "value": value, "events": count}
        for unit, (values, length) in units.items()
        for value, count in enumerate(np.bincount(values.to_numpy(), minlength=length).tolist())
    ]


_MOST_MESSAGES = 500_000
_FEWEST_EVENTS = 5
_FALSE_DISCOVERIES = 0.05
_WORDS_A_SIDE = 20


def before_and_after(events: Events, messages: Messages, words: Words, window: int) -> list[Row]:
    """Rows of `speakers` (participants or others), `side`, `word`, the events it came `before` and `after`,
    and the test's `g`. A message at the very time of an event comes before it."""
    events = events[np.flatnonzero(events.world >= 0)]
    if not len(events):
        return []
    around = replace(messages, words={"said": words}).gather(_rows_near(events.time, messages.time, window))
    time, world = around.time, around.world.astype(np.int64)
    players = len(messages.speakers) + 1
    event = np.repeat(np.arange(len(events)), events.party)
    seats = events.world[event].astype(np.int64) * players + events.participants + 1
    theirs = _nearest(events.time, event, seats, time, world * players + around.speaker + 1, window)
    anyone = _nearest(events.time, np.arange(len(events)), events.world, time, world, window)
    found = []
    for speakers, nearest in ("participants", theirs), ("others", np.where(theirs < 0, anyone, -1)):
        near = nearest >= 0
        after = time[near] > events.time[nearest[near]]
        counts = _count(around.words["said"][np.flatnonzero(near)], nearest[near], after)
        found += [{"speakers": speakers} | row for row in _significant(counts, words)]
    return found


def _rows_near(event_time: np.ndarray, time: np.ndarray, window: int) -> np.ndarray:
    """The messages within the window of an event; of very many, an even sample."""
    ends = np.searchsorted(time, event_time + window, "right")
    starts = np.maximum(np.searchsorted(time, event_time - window), np.append(0, ends[:-1]))
    reached = np.cumsum(ends - starts)
    picks = np.arange(0, reached[-1], reached[-1] // _MOST_MESSAGES + 1)
    stretch = np.searchsorted(reached, picks, "right")
    return ends[stretch] - (reached[stretch] - picks)


def _nearest(
    event_time: np.ndarray,
    event: np.ndarray,
    key: np.ndarray,
    time: np.ndarray,
    asked: np.ndarray,
    window: int,
) -> np.ndarray:
    """For each time, the nearest of the events listed under its `asked` key, or -1 if none is in the window."""
    nearest, gap = np.full(len(time), -1), np.full(len(time), window + 1)
    if not len(event):
        return nearest
    keys, number = np.unique(key, return_inverse=True)
    stride = len(event_time) + 1
    listed = np.sort(number * stride + event)
    slot = np.searchsorted(keys, asked).clip(max=len(keys) - 1)
    following = np.searchsorted(listed, slot * stride + np.searchsorted(event_time, time))
    for position in following, following - 1:
        owner, candidate = np.divmod(listed[position.clip(0, len(listed) - 1)], stride)
        distance = np.abs(event_time[candidate] - time)
        closer = (keys[owner] == asked) & (distance < gap)
        nearest[closer], gap[closer] = candidate[closer], distance[closer]
    return nearest


def _count(said: Words, event: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Words by sides: before and after how many events each word was said."""
    size = 2 * len(said.vocabulary)
    pairs = np.unique(np.repeat(event * size + after, said.lengths) + 2 * said.flat.astype(np.int64))
    return np.bincount(pairs % size, minlength=size).reshape(-1, 2) if size else np.zeros((0, 2), int)


def _significant(counts: np.ndarray, words: Words) -> list[Row]:
    sides = counts.sum(axis=0)
    tested = np.flatnonzero(counts.sum(axis=1) >= _FEWEST_EVENTS)
    if not sides.all() or not len(tested):
        return []
    seen = counts[tested]
    expected = seen.sum(axis=1, keepdims=True) * sides / sides.sum()
    g = 2 * xlogy(seen, seen / expected).sum(axis=1).clip(0)
    order = np.argsort(-g, kind="stable")
    kept = order[benjamini_hochberg(chdtrc(1, g[order])) <= _FALSE_DISCOVERIES]
    return [
        dict(zip(COLUMNS["words"][2:], (side, words.vocabulary[tested[i]], *seen[i], g[i]), strict=True))
        for column, side in enumerate(("before", "after"))
        for i in kept[seen[kept, column] > expected[kept, column]][:_WORDS_A_SIDE]
    ]
