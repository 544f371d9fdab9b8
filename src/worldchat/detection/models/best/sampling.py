"""The training groups that the second level learns from: a bounded sample of each kind, drawn part by part."""

from dataclasses import dataclass

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Positions
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.models.best.view import View

# Negative and positive groups, for each activity.
_MOST = 20_000, 6000


@dataclass(frozen=True)
class WindowSample:
    windows: Positions
    """In order of time."""
    labels: np.ndarray
    """A row for each activity: 1, 0, or -1 where the window is no example of it."""
    shifts: np.ndarray
    """What turns log-odds among an activity's examples into log-odds among all its judged groups."""


def sample_windows(
    messages: Messages, activities: list[Events], view: View, random: np.random.Generator
) -> WindowSample:
    """Bottom-k sampling of each class, by a random priority. Activities so share their negatives."""
    span = view.grid.span_us
    totals = np.zeros((len(activities), 2))
    kept: dict[str, np.ndarray] = {}
    threshold = np.ones((len(activities), 2))
    for first, end, _ in view.parts(messages):
        during = first * span // 2, (end + 1) * span // 2 + 1
        groups = Groups.of(messages[messages.between(*during)], view.grid)
        time, priority = groups.position(slice(None), "time"), random.random(len(groups))
        labels = np.full((len(activities), len(groups)), -1, np.int8)
        for row, events in zip(labels, activities, strict=True):
            judged = groups.judged(happened := events.between(*during))
            row[judged] = groups.labels(happened)[judged]
        labels[:, (time < first) | (time >= end)] = -1
        totals += np.stack([(labels == kind).sum(axis=1) for kind in (0, 1)], axis=1)
        chosen = _under(labels, priority, threshold)
        new = {axis: groups.position(chosen, axis) for axis in groups.lattice.axes}
        new |= {"priority": priority[chosen], "labels": labels[:, chosen]}
        kept = {name: np.concatenate([kept[name], new[name]], axis=-1) for name in new} if kept else new
        for activity, kind in np.ndindex(threshold.shape):
            priorities = kept["priority"][kept["labels"][activity] == kind]
            if len(priorities) > _MOST[kind]:
                threshold[activity, kind] = np.partition(priorities, _MOST[kind])[_MOST[kind]]
        chosen = _under(kept["labels"], kept["priority"], threshold)
        kept = {name: values[..., chosen] for name, values in kept.items()}
    labels = kept.pop("labels")
    del kept["priority"]
    drawn = np.stack([(labels == kind).sum(axis=1) for kind in (0, 1)], axis=1)
    thinning = np.log(np.maximum(totals, 1) / np.maximum(drawn, 1))
    return WindowSample(kept, labels, thinning[:, 1] - thinning[:, 0])


def _under(labels: np.ndarray, priority: np.ndarray, threshold: np.ndarray) -> np.ndarray:
    """Strikes out the labels whose priority is too high, and gives the groups that still have one."""
    labels[priority >= np.where(labels == 1, threshold[:, 1:], threshold[:, :1])] = -1
    return np.flatnonzero((labels >= 0).any(axis=0))
