"""The top-ranked places, times and players, with their messages and the words behind each score."""

from typing import Any, NamedTuple

import numpy as np

from worldchat.detection.peaks import highest_peaks, tie_breaks
from worldchat.detection.trial import Trial, describe_groups
from worldchat.detection.truth import Truth
from worldchat.measures.odds import probability_of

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
            hits.append(
                columns
                | {
                    "probability": float(probability_of(columns["score"])) if model.calibrated else None,
                    "messages": len(rows),
                    "rows": np.sort((said.text.positions if said.text else rows)[telling[:_MESSAGES_SHOWN]]),
                    "words": [word for word, _ in model.explain(self._activity, said, _WORDS_SHOWN)],
                }
            )
            trial.chat.release()
        return hits
