"""What the message model learns to tell: whether a message was said just before an event, or just after."""

from dataclasses import dataclass

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Positions
from worldchat.corpus.groups import Timeline
from worldchat.corpus.messages import Messages
from worldchat.times import microseconds

CUES = ("before_near", "after_near", "before_own", "after_own")
"""`near` is any event of the world. `own` is one that the speaker is in, or if none names a speaker, close by."""
# "Just" is as long as these bounds allow without taking in more than this share of all messages.
_HORIZONS = microseconds("10s"), microseconds("2min")
_LARGEST_SHARE = 0.3
# "Close by" is in the same or a neighbouring cell, with so many cells across the inhabited part of the map.
_CELLS_ACROSS = 16


@dataclass(frozen=True)
class Cues:
    """The cues of one activity. They follow the logs' own scale, not a grid's, so that grids can share them."""

    events: Events
    cell: float | None
    lead: int
    horizons: np.ndarray
    """Microseconds, for each of CUES."""

    @classmethod
    def of(cls, sample: Messages, events: Events, lead: int) -> "Cues":
        places = np.stack([sample.x, sample.y], dtype=float)[:, ~np.isnan(sample.x)]
        cell = None
        if places.size and not (events.participants >= 0).any():
            cell = float(np.ptp(np.quantile(places, [0.05, 0.95], axis=1), axis=0).max()) / _CELLS_ACROSS
        lags = cls(events, cell, lead, np.full(len(CUES), _HORIZONS[1]))._lags(sample)
        return cls(
            events, cell, lead, np.quantile(lags, _LARGEST_SHARE, axis=0, method="lower").clip(*_HORIZONS)
        )

    def find(self, messages: Messages) -> np.ndarray:
        """A row for each message and a column for each of CUES."""
        return self._lags(messages) <= self.horizons

    def _lags(self, messages: Messages) -> np.ndarray:
        """The time to the next event (less the lead) and since the last, where that is within the horizons."""
        reach = int(self.horizons.max()) + self.lead
        events = self.events.between(int(messages.time[0]) - reach, int(messages.time[-1]) + reach + 1)
        lags = np.full((len(messages), len(CUES)), np.inf, np.float32)
        # Most messages are far from every event in time, which spares them a search by place.
        earlier = np.searchsorted(events.time, messages.time - reach)
        rows = np.flatnonzero(np.append(events.time, 2**62)[earlier] <= messages.time + reach)

        event = np.arange(len(events))
        timeline = Timeline.of({"world": events.world}, event)
        lags[rows, :2] = _to_closest(timeline, events, {"world": messages.world[rows]}, messages.time[rows])
        if self.cell:
            grid = Grid(1, 2 * self.cell)
            event, rows = event[grid.placed(events)], rows[~np.isnan(messages.x[rows])]
            timeline = Timeline.of(grid.places(events, event), event, (-1, 0, 1))
            places = grid.places(messages, rows)
        else:
            event = np.repeat(event, events.party)
            timeline = Timeline.of({"world": events.world[event], "speaker": events.participants}, event)
            places = {"world": messages.world[rows], "speaker": messages.speaker[rows]}
        lags[rows, 2:] = _to_closest(timeline, events, places, messages.time[rows])
        lags[:, ::2] -= self.lead
        return lags


def _to_closest(timeline: Timeline, events: Events, places: Positions, time: np.ndarray) -> np.ndarray:
    """The time to each track's next event, and since its last."""
    closest = timeline.around(places, np.searchsorted(events.time, time, "right"))
    return np.where(closest >= 0, np.abs(np.append(events.time, 0)[closest] - time), np.inf).T
