"""Places for chat that has none: that of the speaker's own nearest event, if players do not move far in that time.

Detection and forensics never see them. A message that had its place from an event would give the event away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.regions.segments import in_worlds
from worldchat.times import MICROSECONDS

# Seconds: the spans that are tried, and the longest that is trusted where too few events lie so near each other.
_SPANS, _UNPROVEN = (10, 20, 40, 80, 160, 320, 640), 80
_FEWEST_PAIRS, _MOST_PAIRS = 20, 20_000
# A player has stayed while they are nearer than this share of the usual distance between any two events.
_NEAR = 0.5
EVENT_PLACES = pa.schema({"type": pa.string(), "x": pa.float64(), "y": pa.float64(), "events": pa.int64()})


@dataclass(frozen=True)
class InferredPlaces:
    rows: np.ndarray
    """Of the chat, in order."""
    events: Events
    """The one that gave each its place."""
    within: int
    """The most seconds between the two."""

    def given_to(self, messages: Messages) -> Messages:
        if not len(self.rows):
            return messages
        x, y = messages.x.astype(float), messages.y.astype(float)
        x[self.rows], y[self.rows] = self.events.x, self.events.y
        return replace(messages, x=x, y=y)


class _Sightings:
    """Each speaker at each of their located events, sorted by world, speaker and time."""

    def __init__(self, events: Events, speakers: int) -> None:
        event = np.repeat(np.arange(len(events)), events.party)
        known = (events.participants >= 0) & np.isfinite(events.x[event])
        event, self._speakers, self._worlds = event[known], speakers, np.unique(events.world[event[known]])
        # NumPy sorts and searches complex numbers as pairs.
        keys = self.track(events.world[event], events.participants[known]) + 1j * events.time[event]
        order = np.argsort(keys, kind="stable")
        self.keys, self.event = keys[order], event[order]

    def track(self, world: np.ndarray, speaker: np.ndarray) -> np.ndarray:
        """Chat of a world without located events goes with those of no chat's world, as from a plugin's own store."""
        return np.where(np.isin(world, self._worlds), world, -1).astype(np.int64) * self._speakers + speaker

    def nearest(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each track and time, the event and how many seconds away it is. Of two as near, the earlier."""
        around = (np.searchsorted(self.keys, keys)[:, None] + [-1, 0]).clip(0, len(self.keys) - 1)
        apart = self.keys[around] - keys[:, None]
        seconds = np.where(apart.real == 0, abs(apart.imag) / MICROSECONDS, np.inf)
        return self.event[around[np.arange(len(keys)), seconds.argmin(axis=1)]], seconds.min(axis=1)


def infer_places(messages: Messages, events: Events) -> InferredPlaces:
    rows, sources, within = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], 0
    lacking = [part for part in messages.stretches() if np.isnan(messages.x[part]).any()]
    if lacking and len((sightings := _Sightings(events, len(messages.speakers))).keys):
        within = _justified_seconds(sightings, events.x + 1j * events.y.astype(float))
        for part in lacking:
            unplaced = part.start + np.flatnonzero(np.isnan(messages.x[part]))
            track = sightings.track(messages.world[unplaced], messages.speaker[unplaced])
            event, seconds = sightings.nearest(track + 1j * messages.time[unplaced])
            rows.append(unplaced[seconds <= within])
            sources.append(event[seconds <= within])
    return InferredPlaces(np.concatenate(rows), events[np.concatenate(sources)], within)


def _justified_seconds(sightings: _Sightings, place: np.ndarray) -> int:
    """The longest span up to which most players stay, judged from their events that lie about so far apart."""
    sample = slice(None, None, len(sightings.keys) // _MOST_PAIRS + 1)
    here = place[sightings.event[sample]]
    usual, within = np.median(abs(here - np.random.default_rng(0).permutation(here))), _SPANS[0]
    for span in _SPANS[1:]:
        later, off = sightings.nearest(sightings.keys[sample] + 1j * span * MICROSECONDS)
        moved = abs(place[later] - here)[off <= span / 3]
        if len(moved) >= _FEWEST_PAIRS and np.median(moved) > _NEAR * usual:
            break
        if len(moved) >= _FEWEST_PAIRS or span <= _UNPROVEN:
            within = span
    return within


def event_places(events: Events, square: float, names: list[str], worlds: Sequence[str]) -> pa.Table:
    """How many events of each type lie in each square, given by its low corner. `names` are the chat's worlds."""
    located = np.flatnonzero(np.isfinite(events.x) & in_worlds(events.world, names, worlds))
    corners = (np.floor(axis[located].astype(float) / square) * square for axis in (events.x, events.y))
    table = pa.table(
        [pa.array(events.types, pa.string()).take(events.type[located]), *corners], ["type", "x", "y"]
    )
    counts = table.group_by(table.column_names).aggregate([([], "count_all")])
    return pa.table(
        counts.sort_by([(name, "ascending") for name in table.column_names]).columns, schema=EVENT_PLACES
    )
