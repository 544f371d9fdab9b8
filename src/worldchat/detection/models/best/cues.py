"""What the text models learn to tell: whether a message was said just before an event, or just after."""

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Positions
from worldchat.corpus.messages import Messages
from worldchat.detection.models.best.timeline import Timeline, places_of
from worldchat.detection.models.best.view import View
from worldchat.times import microseconds

CUES = ("before_near", "after_near", "before_own", "after_own")
"""`near` is any event of the world, with squares only one close by; `own` is one that the speaker is in."""
# "Just" is half a span, within these bounds.
_NEAR = microseconds("10s"), microseconds("15min")
_OWN = microseconds("10s"), microseconds("5min")


def cues_of(messages: Messages, events: Events, view: View) -> np.ndarray:
    """A row for each message and a column for each of CUES."""
    cues = np.zeros((len(messages), len(CUES)), bool)
    near, own = (int(np.clip(view.grid.span_us // 2, *bounds)) for bounds in (_NEAR, _OWN))

    coarse = Grid(view.grid.span, view.grid.square and 2 * view.grid.square)
    event = np.arange(len(events))[coarse.placed(events)]
    timeline = Timeline.of(places_of(events, event, coarse), event, (-1, 0, 1))
    rows = _around(messages, events, near + view.lead)
    if coarse.square:
        rows = rows[~np.isnan(messages.x[rows])]
    places = places_of(messages, rows, coarse)
    cues[rows, :2] = _within(timeline, events, places, messages.time[rows], near + view.lead, near)

    event = np.repeat(np.arange(len(events)), events.party)
    timeline = Timeline.of({"world": events.world[event], "speaker": events.participants}, event)
    rows = _around(messages, events, own + view.lead)
    places = {"world": messages.world[rows], "speaker": messages.speaker[rows]}
    cues[rows, 2:] = _within(timeline, events, places, messages.time[rows], own + view.lead, own)
    return cues


def _around(messages: Messages, events: Events, reach: int) -> np.ndarray:
    """The rows that are close to an event in time, which spares most a search by place."""
    earlier = np.searchsorted(events.time, messages.time - reach)
    return np.flatnonzero(np.searchsorted(events.time, messages.time + reach, "right") > earlier)


def _within(
    timeline: Timeline, events: Events, places: Positions, time: np.ndarray, ahead: int, behind: int
) -> np.ndarray:
    """Whether each track's next event is at most `ahead` away, and its last at most `behind`."""
    track = timeline.track(places)
    following = timeline.seek(track, np.searchsorted(events.time, time, "right"))
    first, end = timeline.ends(track)
    times = np.append(events.time[timeline.rows], 0)
    before = (following < end) & (times[following] - time <= ahead)
    return np.stack([before, (following > first) & (time - times[following - 1] <= behind)], axis=1)
