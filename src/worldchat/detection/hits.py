"""What a ranking's peaks show: the top hits, and the share of events found for so many false alarms a day."""

from typing import Any, NamedTuple

import numpy as np

from worldchat.detection.peaks import highest_peaks, tie_breaks
from worldchat.detection.trial import Trial, Truth, describe_groups
from worldchat.measures.chance import probability_of
from worldchat.measures.ranking import TIE

_HITS = 10
_MESSAGES_SHOWN = 20
_WORDS_SHOWN = 8


class _Peak(NamedTuple):
    order: tuple[float, int, int]
    trial: Trial
    rows: np.ndarray
    columns: dict[str, Any]


class Hits:
    """One model's highest peaks for one activity, over the trials that it is given."""

    def __init__(self, model: str, activity: str) -> None:
        self._model, self._activity = model, activity
        self._peaks: list[_Peak] = []

    def add(self, trial: Trial, truth: Truth, scores: np.ndarray, first: int) -> None:
        own = np.zeros(len(scores), bool)
        own[trial.own] = True
        chosen = highest_peaks(trial.groups, scores, _HITS, own, truth.rivals, first)
        places, ties = describe_groups(trial.groups, chosen, trial.chat), tie_breaks(first + chosen)
        for number, group in enumerate(chosen):
            order = -float(scores[group]), trial.portion.number, -int(ties[number])
            columns = {name: column[number] for name, column in places.items()}
            columns |= {"score": float(scores[group]), "positive": bool(truth.labels[group])}
            rows = trial.rows.start + trial.groups.rows_of(group, trial.messages)
            self._peaks.append(_Peak(order, trial, rows, columns))
        self._peaks = sorted(self._peaks, key=lambda peak: peak.order)[:_HITS]

    def described(self) -> list[dict[str, Any]]:
        hits = []
        for _, trial, rows, columns in self._peaks:
            model, said = trial.models[self._model], trial.chat[rows]
            telling = np.argsort(-model.message_scores(self._activity, said), kind="stable")
            hit = dict(columns, messages=len(rows))
            hit["probability"] = float(probability_of(hit["score"])) if model.calibrated else None
            hit["rows"] = np.sort((said.text.positions if said.text else rows)[telling[:_MESSAGES_SHOWN]])
            hit["words"] = [word for word, _ in model.explain(self._activity, said, _WORDS_SHOWN)]
            hits.append(hit)
            trial.chat.release()
        return hits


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
