"""What an activity's events make of one trial's groups."""

from dataclasses import dataclass

import numpy as np

from worldchat.corpus.events import Events
from worldchat.detection.trial import Trial


@dataclass(frozen=True)
class Truth:
    labels: np.ndarray
    rivals: slice | np.ndarray
    """The groups that are judged, here or in a neighbouring part."""
    judged: slice | np.ndarray
    """Those that are judged here."""
    event: np.ndarray
    group: np.ndarray
    """Each pair of an event and a group of the trial's own that it makes positive."""

    @classmethod
    def of(cls, trial: Trial, events: Events) -> "Truth":
        """`events` are the activity's on every side, and `event` counts among those."""
        start, end = trial.portion.times(context=trial.portion.grid.span_us)
        near = events.between(start, end)
        event, group = trial.groups.holding(near)
        labels = np.zeros(len(trial.groups), bool)
        labels[group] = True
        own, rivals = (trial.own.start <= group) & (group < trial.own.stop), trial.groups.judged(near)
        return cls(
            labels, rivals, trial.own_of(rivals), event[own] + np.searchsorted(events.time, start), group[own]
        )
