"""Why a setting cannot be judged, and what to change."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages
from worldchat.detection.models.base import Training

_BY_TIME_ALONE = "Leave `square` out of the grid to group by time alone."
_LARGER_SQUARES = 4.0 ** np.arange(1, 13)


def why_unjudged(
    events: Events, activity: Mapping[str, Any], grid: Grid, side: str, said: Messages, own: Events, kind: str
) -> str:
    """`side` (training or test) has these messages and `own` events, and no group of this `kind`."""
    happened = events.of(activity)
    if grid.square and all(np.isnan(said.x[rows]).all() for rows in said.stretches()):
        return f"The {side} messages have no coordinates. {_BY_TIME_ALONE}"
    if not len(events.of({"type": activity["type"]})):
        types = ", ".join(sorted(events.types)[:12])
        return f"No event has the type {activity['type']}. Set `activities` to a type in the logs: {types}."
    if not len(happened):
        return "No event of this type has such a party and name. Lower `min_party` or change `names`."
    if kind == "negative":
        return f"Every group judged on the {side} side is positive. Use a shorter span or a rarer activity."
    if grid.square and np.isnan(happened.x).all():
        return f"No event of the activity has a place. {_BY_TIME_ALONE}"
    if grid.by_speaker and not happened.party.any():
        return "These events name no players, so there is nobody to find."
    if grid.by_speaker and (happened.participants < 0).all():
        return "No participant of the activity appears in the chat. Check the events' `participants` and `aliases`."

    def holds_an_event(square: float | None) -> bool:
        trial = Training(said, {"": own.of(activity)}, replace(grid, square=square))
        return trial.lacking.get("") != "positive"

    if grid.square and holds_an_event(None):
        larger = next(filter(holds_an_event, grid.square * _LARGER_SQUARES), None)
        cure = f"Use a larger `square`: {larger:.15g} holds some." if larger else _BY_TIME_ALONE
        return f"Players talked during events on the {side} side, but never in the same square. {cure}"
    return (
        f"No group on the {side} side is positive. Move split.test_from, raise split.folds, "
        "or use a longer span so that chat falls near the events."
    )
