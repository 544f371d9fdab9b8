"""Judges every model on one grid, with all parts of all folds pooled into one ranking.

Only one trial is open at a time. A first pass gathers the positives, and a second places them among the rest.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import between, distinct
from worldchat.detection.hits import Peaks
from worldchat.detection.models.base import Training
from worldchat.detection.trial import Trial
from worldchat.measures.intervals import Blocks, judge
from worldchat.measures.ranking import RankCounter

_TELLING_WORDS = 30
_BY_TIME_ALONE = "Leave `square` out of the grid to group by time alone."
_LARGER_SQUARES = 4.0 ** np.arange(1, 13)


def evaluate(
    trials: list[Trial],
    chat: Messages,
    events: Events,
    activities: Sequence[Mapping[str, Any]],
    false_alarms_per_day: Sequence[float] = (),
    seed: int = 0,
) -> list[dict[str, Any]]:
    """A row for each activity and model. Its `roc`, `alarms`, `hits`, `errors` and `words` hold lists."""
    if not trials:
        return []
    contests = [_Contest(activity, trials, events) for activity in activities]
    # Backwards, so that the second pass starts with the trial that is still open.
    for trial in reversed(trials):
        for contest in contests:
            contest.gather_positives(trial)
        if trial is not trials[0]:
            trial.close()
    judged = [contest for contest in contests if contest.can_be_judged]
    for contest in judged:
        contest.start_ranking(false_alarms_per_day)
    earlier: dict[int, int] = defaultdict(int)
    for trial in trials if judged else []:
        for contest in judged:
            contest.rank(trial, earlier[trial.portion.number] - trial.in_part.start)
        earlier[trial.portion.number] += trial.in_part.stop - trial.in_part.start
        trial.close()
    return [row for contest in contests for row in contest.rows(chat, seed)]


class _Contest:
    """All models on one activity."""

    def __init__(self, activity: Mapping[str, Any], trials: list[Trial], events: Events) -> None:
        self._activity, self._name, self._all_trials = activity, activity["name"], trials
        self._all_events, self._events = events, trials[0].portion.fold.tested_events(events).of(activity)
        models = trials[0].models
        self._unscored = {name: note for name in models if (note := models[name].why_unscored(self._name))}
        self._models = [name for name in models if name not in self._unscored]
        self._trials = [trial for trial in trials if not trial.lacks(self._name)]
        self._folds = list(dict.fromkeys(trial.portion.fold for trial in self._trials))
        self._tested = np.zeros(len(self._events), bool)
        for fold in self._folds:
            self._tested[between(self._events.time, *fold.test)] = True
        self._covered = np.zeros(len(self._events), bool)
        self._groups = self._positives = 0
        self._gathered: dict[Any, list[np.ndarray]] = defaultdict(list)

    @property
    def can_be_judged(self) -> bool:
        return 0 < self._positives < self._groups

    def gather_positives(self, trial: Trial) -> None:
        if trial.lacks(self._name):
            return
        truth = trial.truth(self._name, self._events)
        positives, (window, world, lengths) = distinct(truth.group), truth.moments
        self._groups += int(lengths.sum())
        self._positives += len(positives)
        self._covered[truth.event] = True
        for axis, values in {"time": window, "world": world}.items():
            self._gathered["judged", axis].append(distinct(values))
            self._gathered["positive", axis].append(trial.groups.position(positives, axis))
        for name in self._models:
            self._gathered[name].append(trial.scores(name, self._name, positives))

    def start_ranking(self, per_day: Sequence[float]) -> None:
        whole = {key: np.concatenate(pieces) for key, pieces in self._gathered.items()}
        self._blocks = Blocks(whole["judged", "time"], whole["judged", "world"])
        blocks = self._blocks.of(whole["positive", "time"], whole["positive", "world"])
        chat, models = self._trials[0].chat, self._models
        days = len({day for fold in self._folds for day in chat[chat.between(*fold.test)].days()})
        self._counters = {name: RankCounter(whole[name], blocks, len(self._blocks)) for name in models}
        self._peaks = {name: Peaks(name, self._name, per_day, days, self._tested) for name in models}

    def rank(self, trial: Trial, first: int) -> None:
        """`first` is the number that the trial's first group has in its whole fold."""
        if trial.lacks(self._name):
            return
        truth = trial.truth(self._name, self._events)
        window, world, lengths = truth.moments
        blocks = np.repeat(self._blocks.of(window, world), lengths)
        for name, counter in self._counters.items():
            scores = trial.scores(name, self._name)
            counter.add_negatives(scores[truth.judged], truth.labels[truth.judged], blocks)
            self._peaks[name].add(trial, truth, scores, first)

    def rows(self, chat: Messages, seed: int) -> list[dict[str, Any]]:
        first, grid = self._all_trials[0], self._all_trials[0].portion.grid
        kinds = {name: model.spec["kind"] for name, model in first.models.items()}
        setting = {"activity": self._name, "square": grid.square, "span_s": grid.span}
        if not self.can_be_judged:
            last = self._all_trials[-1]
            if self._trials:
                side, kind = "test", "negative" if self._positives else "positive"
                since = self._folds[0].test_from, None
                logs = last.chat[last.chat.between(*since)], self._events.between(*since)
            else:
                side, kind = "training", str(last.lacks(self._name))
                logs = last.portion.fold.training_side(chat, self._all_events)
            note = why_unjudged(self._all_events, self._activity, grid, side, *logs, kind)
            return [setting | {"model": model, "note": note} for model in kinds]
        unscored = [setting | {"model": name, "note": note} for name, note in self._unscored.items()]
        if not self._models:
            return unscored
        happened = int(self._tested.sum())
        setting |= {"positives": self._positives, "negatives": self._groups - self._positives}
        setting |= {"folds": len(self._folds), "events": happened}
        setting |= {"events_covered": self._covered.sum() / happened}
        rankings = {name: counter.ranking() for name, counter in self._counters.items()}
        judged = [
            setting
            # Only the first fold's training side is no fold's test side.
            | {"model": name, "validation_auc": first.models[name].validation.get(self._name)}
            | rankings[name].figures()
            | verdict
            | self._peaks[name].details()
            | {"words": self._trials[-1].models[name].telling_words(self._name, _TELLING_WORDS)}
            for name, verdict in judge(rankings, kinds, seed).items()
        ]
        return judged + unscored


def why_unjudged(
    events: Events,
    activity: Mapping[str, Any],
    grid: Grid,
    side: str,
    said: Messages,
    there: Events,
    kind: str,
) -> str:
    """`side` (training or test) has these messages and `there` events, and no group of this `kind`."""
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
        trial = Training(said, {"": there.of(activity)}, replace(grid, square=square))
        return trial.lacking.get("") != "positive"

    if grid.square and holds_an_event(None):
        larger = next(filter(holds_an_event, grid.square * _LARGER_SQUARES), None)
        cure = f"Use a larger `square`: {larger:.15g} holds some." if larger else _BY_TIME_ALONE
        return f"Players talked during events on the {side} side, but never in the same square. {cure}"
    return (
        f"No group on the {side} side is positive. Move split.test_from, raise split.folds, "
        "or use a longer span so that chat falls near the events."
    )
