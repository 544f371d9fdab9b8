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
from worldchat.corpus.groups import Timeline
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.measures.chance import benjamini_hochberg
from worldchat.results.tables import Row

MOST_TYPES = 50
_MOST_LISTED = 50
_MOST_MESSAGES = 500_000
_FEWEST_EVENTS = 5
_FALSE_DISCOVERIES = 0.05
_WORDS_A_SIDE = 20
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


def before_and_after(events: Events, messages: Messages, words: Words, window: int) -> list[Row]:
    """Rows of `speakers` (participants or others), `side`, `word`, the events it came `before` and `after`,
    and the test's `g`. A message at the very time of an event comes before it."""
    events = events[np.flatnonzero(events.world >= 0)]
    if not len(events):
        return []
    around = replace(messages, words={"said": words}).gather(_rows_near(events.time, messages.time, window))
    time, everyone = around.time, np.arange(len(events))
    event = np.repeat(everyone, events.party)
    seats = Timeline.of({"world": events.world[event], "speaker": events.participants}, event)
    theirs = _nearest(events, seats, around, window)
    anyone = _nearest(events, Timeline.of({"world": events.world}, everyone), around, window)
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


def _nearest(events: Events, timeline: Timeline, said: Messages, window: int) -> np.ndarray:
    """For each message, the nearest event on its own track, or -1 if none is in the window."""
    places = {"world": said.world, "speaker": said.speaker}
    closest = timeline.around(places, np.searchsorted(events.time, said.time))
    gaps = np.where(closest >= 0, np.abs(events.time[closest] - said.time), window + 1)
    return np.where(gaps.min(axis=0) <= window, np.choose(gaps.argmin(axis=0), closest), -1)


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
