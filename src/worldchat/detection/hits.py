"""The peaks of a ranking: the top hits, the worst errors, and the share of events found for so many false alarms a day.

One incident lifts many overlapping windows, and only the highest stands for it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from worldchat.corpus.groups import Groups
from worldchat.corpus.ragged import find
from worldchat.corpus.tokenisers import chat
from worldchat.descriptions.lines import built_in_lines
from worldchat.detection.trial import Trial, Truth, describe_groups
from worldchat.measures.chance import probability_of
from worldchat.measures.ranking import TIE

_KEPT = {"hit": 10, "false_alarm": 20, "miss": 10}
_MESSAGES_SHOWN = 20
_MESSAGES_OF_AN_ERROR = 40
_WORDS_SHOWN, WORDS_WEIGHED = 8, 30
_SAMPLED_TOP = 16
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def highest_peaks(
    groups: Groups,
    scores: np.ndarray,
    count: int,
    among: np.ndarray | None = None,
    within: np.ndarray | None = None,
    first: int = 0,
) -> np.ndarray:
    """The `count` best groups that no overlapping group beats, the best first.

    `among` is true for the groups that may be returned; the others can still beat them. Groups for which
    `within` is false play no part. `first` is the first group's number in its whole fold, which breaks ties.
    """
    within, step = np.ones(len(scores), bool) if within is None else within, count // 2 + 32
    while True:
        # A sample places the threshold, which is quicker than a selection from all.
        sample = np.sort(scores[::step][within[::step]])
        everything = len(sample) <= _SAMPLED_TOP
        top = np.flatnonzero(within if everything else within & (scores >= sample[-_SAMPLED_TOP]))
        peaks = _unbeaten(groups, scores, top, first)
        peaks = peaks if among is None else peaks[among[peaks]]
        if len(peaks) >= count or everything:
            return peaks[np.lexsort((tie_breaks(first + peaks), scores[peaks]))[::-1][:count]]
        step = 3 * max(step, len(top) // _SAMPLED_TOP)


def _unbeaten(groups: Groups, scores: np.ndarray, top: np.ndarray, first: int) -> np.ndarray:
    keys, values, order = groups.keys[top], scores[top], tie_breaks(first + top)
    unbeaten = np.arange(len(top))
    for step in sorted(groups.lattice.steps((-1, 0, 1)), key=abs)[1:]:
        rival = find(keys, keys[unbeaten] + step)
        tied = (values[rival] == values[unbeaten]) & (order[rival] > order[unbeaten])
        unbeaten = unbeaten[(rival < 0) | ~(tied | (values[rival] > values[unbeaten]))]
    return top[unbeaten]


def tie_breaks(groups: np.ndarray) -> np.ndarray:
    """An order without a pattern. By position, a long run of equal scores would make a single peak."""
    return groups.astype(np.uint64) * _SCRAMBLE


def is_telling(word: str) -> bool:
    """Whether a token says anything to a reader, unlike a mark, a letter or the class of all numbers."""
    return word not in ("?", "!", "<number>", "<link>") and (len(word) > 1 or not word.isascii())


def shown_words(weights: Iterable[tuple[str, float]]) -> list[str]:
    """The weightiest words or pairs. "my" and "he" may speak for an activity, but tell a reader nothing."""
    (everyday, fillers), worth = _common_words(), {}
    for term, weight in weights:
        if uses := [everyday[word] for word in term.split() if is_telling(word) and word not in fillers]:
            worth[term] = weight / (1 + min(uses) / 3)
    best = sorted(worth, key=lambda term: -worth[term])[:_WORDS_SHOWN]
    return [term for term in best if worth[term] >= worth[best[0]] / 10]


@cache
def _common_words() -> tuple[Counter[str], set[str]]:
    """How often ordinary talk uses each word, and the words that are only grammar."""
    everyday = Counter(word for line in built_in_lines("ordinary") for word in chat(line))
    return everyday, {*" ".join(built_in_lines("fillers")).split()}


class _Peak(NamedTuple):
    order: tuple[float, int, int]
    trial: Trial
    rows: np.ndarray
    columns: dict[str, Any]


class Peaks:
    """One model's for one activity, over the trials that it is given.

    Hits are the highest of all groups, false alarms the highest of the negatives, and misses the lowest positives.
    In the alarms' table, a false alarm is a negative group that no overlapping group beats. An event is found when a
    group that holds it scores above the first of those past the budget, so one that nobody spoke near is missed.
    """

    def __init__(
        self, model: str, activity: str, per_day: Sequence[float], days: int, tested: np.ndarray
    ) -> None:
        """`tested` is true for those of the activity's events that lie on a judged test side."""
        self._model, self._activity = model, activity
        self._per_day, self._days, self._tested = per_day, days, tested
        self._peaks: dict[str, list[_Peak]] = {kind: [] for kind in _KEPT}
        self._alarms, self._of_events = [np.zeros(0)], np.full(len(tested) if per_day else 0, -np.inf)

    def add(self, trial: Trial, truth: Truth, scores: np.ndarray, first: int) -> None:
        here, negative = np.zeros(len(scores), bool), ~truth.labels
        here[trial.in_part] = True
        rankings = {
            "hit": (scores, truth.rivals),
            "false_alarm": (scores, truth.rivals & negative),
            "miss": (-scores, truth.labels),
        }
        for kind, (ranked, within) in rankings.items():
            chosen = highest_peaks(trial.groups, ranked, _KEPT[kind], here, within, first)
            places, ties = describe_groups(trial.groups, chosen, trial.chat), tie_breaks(first + chosen)
            for number, group in enumerate(chosen):
                order = -float(ranked[group]), trial.portion.number, -int(ties[number])
                columns = {name: column[number] for name, column in places.items()}
                rows = trial.rows.start + trial.groups.rows_of(group, trial.messages)
                columns |= {"score": float(scores[group]), "positive": bool(truth.labels[group])}
                self._peaks[kind].append(_Peak(order, trial, rows, columns | {"messages": len(rows)}))
            self._peaks[kind] = sorted(self._peaks[kind], key=lambda peak: peak.order)[: _KEPT[kind]]
        if self._per_day:
            most = int(max(self._per_day) * self._days) + 1
            alarms = highest_peaks(trial.groups, scores, most, here & negative, first=first)
            self._alarms.append(scores[alarms])
            np.maximum.at(self._of_events, truth.event, scores[truth.group])

    def details(self) -> dict[str, list[dict[str, Any]]]:
        hits, alarms = map(self._hit, self._peaks["hit"]), map(self._share_found, self._per_day)
        errors = [
            columns | {"kind": kind, "rank": rank, "rows": _in_chat(trial, rows)[:_MESSAGES_OF_AN_ERROR]}
            for kind in ("false_alarm", "miss")
            for rank, (_, trial, rows, columns) in enumerate(self._peaks[kind], 1)
        ]
        return {"alarms": [*alarms], "hits": [*hits], "errors": errors}

    def _hit(self, peak: _Peak) -> dict[str, Any]:
        model, said, hit = peak.trial.models[self._model], peak.trial.chat[peak.rows], dict(peak.columns)
        telling = np.argsort(-model.message_scores(self._activity, said), kind="stable")
        hit["probability"] = float(probability_of(hit["score"])) if model.calibrated else None
        hit["rows"] = np.sort(_in_chat(peak.trial, peak.rows)[telling[:_MESSAGES_SHOWN]])
        hit["words"] = shown_words(model.explain(self._activity, said, WORDS_WEIGHED))
        peak.trial.chat.release()
        return hit

    def _share_found(self, per_day: float) -> dict[str, float]:
        alarms, budget = np.sort(np.concatenate(self._alarms))[::-1], int(per_day * self._days)
        found = self._of_events[self._tested] > (alarms[budget] + TIE if budget < len(alarms) else -np.inf)
        counts = {"days": self._days, "events": len(found), "found": int(found.sum())}
        return {"false_alarms_per_day": per_day, **counts, "share_found": float(found.mean())}


def _in_chat(trial: Trial, rows: np.ndarray) -> np.ndarray:
    """With a split by world, the test side is no stretch of the whole chat."""
    return trial.chat.text[rows].positions if trial.chat.text else rows
