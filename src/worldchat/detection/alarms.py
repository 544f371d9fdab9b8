"""The view by incident: the share of events found for a number of false alarms a day."""

from dataclasses import dataclass, field

import numpy as np

from worldchat.corpus.events import Events
from worldchat.detection.peaks import highest_peaks
from worldchat.detection.trial import Trial
from worldchat.measures.ranking import TIE
from worldchat.times import microseconds


def days_with_chat(trials: list[Trial]) -> int:
    day, days = microseconds("1d"), set()
    for time in (trial.messages.time for trial in trials):
        row = 0
        while row < len(time):
            days.add(today := int(time[row]) // day)
            row = int(np.searchsorted(time, (today + 1) * day))
    return len(days)


@dataclass
class Alarms:
    """A false alarm is a negative group that no overlapping group beats. An event is found when a group that
    holds it scores above the first false alarm past the budget, so one that nobody spoke near is missed."""

    per_day: list[float]
    days: int
    false_alarms: list[np.ndarray] = field(default_factory=list)
    events: list[np.ndarray] = field(default_factory=list)

    def add(
        self, trial: Trial, events: Events, held: tuple[np.ndarray, np.ndarray], scores: np.ndarray
    ) -> None:
        event, group = held
        negative = np.ones(len(scores), bool)
        negative[group] = False
        most = int(max(self.per_day, default=0) * self.days) + 1
        self.false_alarms.append(scores[highest_peaks(trial.groups, scores, most, negative)])
        best = np.full(len(events), -np.inf)
        np.maximum.at(best, event, scores[group])
        self.events.append(best)

    def shares_found(self) -> list[dict[str, float]]:
        false_alarms, events = np.sort(np.concatenate(self.false_alarms))[::-1], np.concatenate(self.events)
        rows = []
        for rate in self.per_day:
            budget = int(rate * self.days)
            found = events > (float(false_alarms[budget]) + TIE if budget < len(false_alarms) else -np.inf)
            counts = {"days": self.days, "events": len(events), "found": int(found.sum())}
            rows.append({"false_alarms_per_day": rate, **counts, "share_found": float(found.mean())})
        return rows
