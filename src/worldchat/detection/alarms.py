"""The view by incident: the share of events found for a number of false alarms a day."""

import numpy as np

from worldchat.detection.peaks import highest_peaks
from worldchat.detection.trial import Trial
from worldchat.detection.truth import Truth
from worldchat.measures.ranking import TIE


class Alarms:
    """A false alarm is a negative group that no overlapping group beats. An event is found when a group that
    holds it scores above the first false alarm past the budget, so one that nobody spoke near is missed."""

    def __init__(self, per_day: list[float], days: int, tested: np.ndarray) -> None:
        """`tested` is true for those of the activity's events that lie on a judged test side."""
        self._per_day, self._days, self._tested = per_day, days, tested
        self._false_alarms: list[np.ndarray] = [np.zeros(0)]
        self._best = np.full(len(tested) if per_day else 0, -np.inf)

    def add(self, trial: Trial, truth: Truth, scores: np.ndarray, first: int) -> None:
        if not self._per_day:
            return
        negative = np.zeros(len(scores), bool)
        negative[trial.own] = ~truth.labels[trial.own]
        most = int(max(self._per_day) * self._days) + 1
        self._false_alarms.append(scores[highest_peaks(trial.groups, scores, most, negative, first=first)])
        np.maximum.at(self._best, truth.event, scores[truth.group])

    def shares_found(self) -> list[dict[str, float]]:
        false_alarms, rows = np.sort(np.concatenate(self._false_alarms))[::-1], []
        for rate in self._per_day:
            budget, events = int(rate * self._days), self._best[self._tested]
            found = events > (false_alarms[budget] + TIE if budget < len(false_alarms) else -np.inf)
            counts = {"days": self._days, "events": len(events), "found": int(found.sum())}
            rows.append({"false_alarms_per_day": rate, **counts, "share_found": float(found.mean())})
        return rows
