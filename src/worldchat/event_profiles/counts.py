"""When each type of event happens, to whom, and under which names."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.event_profiles.words import before_and_after

Row = dict[str, Any]
MOST_TYPES = 50
_MOST_LISTED = 50
COLUMNS = {
    "types": ["type", "events", "players", "mean_party"],
    "times": ["type", "unit", "value", "events"],
    "players": ["type", "player", "events"],
    "names": ["type", "name", "events"],
    "words": ["type", "speakers", "side", "word", "before", "after", "g"],
}


@dataclass
class EventProfiles:
    """The rows of each table in `COLUMNS`. The commonest type comes first."""

    types: list[Row] = field(default_factory=list)
    times: list[Row] = field(default_factory=list)
    players: list[Row] = field(default_factory=list)
    names: list[Row] = field(default_factory=list)
    words: list[Row] = field(default_factory=list)


def profile_events(
    table: pa.Table, events: Events, messages: Messages, words: Words, window: int, timezone: str = "UTC"
) -> EventProfiles:
    """`table` is the normalised events, which also name players who never spoke. `window` is microseconds."""
    profiles = EventProfiles()
    sizes = np.bincount(events.type, minlength=len(events.types)) if len(events) else np.zeros(0, int)
    for number in np.argsort(-sizes, kind="stable")[:MOST_TYPES]:
        kind = {"type": events.types[number]}
        own = events.of(kind)
        rows = table.take(own.row)
        players = _commonest(pc.list_flatten(rows["participants"]), "player")
        names = _commonest(rows["name"], "name")
        counts = {"events": len(own), "players": len(players), "mean_party": float(own.party.mean())}
        profiles.types.append(kind | counts)
        profiles.times += [kind | row for row in _times(rows["time"], timezone)]
        profiles.players += [kind | row for row in players[:_MOST_LISTED].to_pylist()]
        profiles.names += [kind | row for row in names[:_MOST_LISTED].to_pylist()]
        profiles.words += [kind | row for row in before_and_after(own, messages, words, window)]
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
