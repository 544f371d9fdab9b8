"""Why a setting cannot be judged, and what to change."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.detection.trial import Trial


def why_unjudged(
    trials: list[Trial], events: Events, activity: Mapping[str, Any], side: str, kind: str
) -> str:
    """`side` (training or test) has no group of this `kind` (positive or negative)."""
    grid, happened = trials[0].groups.grid, events.of(activity)
    if grid.square and not any(len(trial.groups) for trial in trials):
        return "The test messages have no coordinates. Leave `square` out of the grid to group by time alone."
    if not len(events.of({"type": activity["type"]})):
        types = ", ".join(sorted(events.types)[:12])
        return f"No event has the type {activity['type']}. Set `activities` to a type in the logs: {types}."
    if not len(happened):
        return "No event of this type has such a party and name. Lower `min_party` or change `names`."
    if kind == "negative":
        return f"Every group judged on the {side} side is positive. Use a shorter span or a rarer activity."
    if grid.square and np.isnan(happened.x).all():
        return "No event of the activity has a place. Leave `square` out of the grid to group by time alone."
    if grid.by_speaker and (happened.participants < 0).all():
        return "No participant of the activity appears in the chat. Check the events' `participants` and `aliases`."
    return (
        f"No group on the {side} side is positive. Move split.test_from, raise split.folds, "
        "or use a longer span so that chat falls near the events."
    )
