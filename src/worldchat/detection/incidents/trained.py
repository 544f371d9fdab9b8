"""The incidents of a model that has learnt from events: in new chat, and on a run's test side."""

from collections.abc import Sequence

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Positions
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.incidents.merging import WORDS_SHOWN, Incident, merge_windows, rows_in
from worldchat.detection.models.base import Model
from worldchat.detection.models.described.descriptions import texts_of
from worldchat.detection.trial import Trial

_MOST_WINDOWS = 50_000


def trained_incidents(model: Model, messages: Messages, activity: str, count: int) -> list[Incident]:
    """Places and times with a model of detection, players with one of forensics."""
    groups = Groups.of(messages, model.grid)
    if not len(groups):
        return []
    scores = model.score(messages, groups).of(model.activities.index(activity), groups).astype(float)
    return [
        _incident(model, activity, messages, groups, windows, scores[windows[0]])
        for windows in merge_windows(groups, scores, count)
    ]


def tested_incidents(
    trials: Sequence[Trial], name: str, activity: str, events: Events, count: int
) -> list[Incident]:
    """From the stored scores of the model `name`. If they are no probabilities, the events say which is strong."""
    model, chat = trials[-1].models[name], trials[-1].chat
    best, best_scores, floor = _best_windows(trials, name, activity)
    if not len(best_scores):
        return []
    # The parts' best windows are joined as one ranking, so that no incident depends on where a part ends.
    pooled = _groups_around(best, model.grid)
    scores = np.full(len(pooled), floor)
    np.maximum.at(scores, np.searchsorted(pooled.keys, pooled.lattice.keys(best)), best_scores)
    found = []
    for windows in merge_windows(pooled, scores, count, above=floor, usual=floor):
        starts = pooled.starts(windows)
        times = int(starts.min()), int(starts.max()) + model.grid.span_us + 1
        during = chat.between(*times)
        groups = Groups.of(chat[during], model.grid)
        keys = groups.lattice.keys({axis: pooled.position(windows, axis) for axis in best})
        own = np.searchsorted(groups.keys, keys)
        incident = _incident(model, activity, chat[during], groups, own, scores[windows[0]])
        # Under a split by world, the trials' chat is not the whole.
        incident.rows = texts_of(chat)[during.start + incident.rows].positions
        if incident.strong is None:
            incident.strong = bool(groups.labels(events.between(*times))[own].any())
        found.append(incident)
    return found


def _incident(
    model: Model, activity: str, messages: Messages, groups: Groups, windows: np.ndarray, score: float
) -> Incident:
    rows, peak = rows_in(groups, windows, messages), messages[groups.rows_of(windows[0], messages)]
    words = [word for word, _ in model.explain(activity, peak, WORDS_SHOWN)]
    # Log-odds above 0: likelier than not.
    strong = bool(score >= 0) if model.calibrated else None
    return Incident(
        float(score), rows, model.message_scores(activity, messages[rows]), len(windows), words, strong
    )


def _best_windows(trials: Sequence[Trial], name: str, activity: str) -> tuple[Positions, np.ndarray, float]:
    """The better half of all windows, or of a large log the best, and the score that they all exceed."""
    positions, kept, windows = [], [], 0
    for trial in trials:
        row = trial.models[name].activities.index(activity)
        scores = trial.read_scores(name).of(row, trial.groups)[trial.own]
        best = (
            np.argpartition(-scores, _MOST_WINDOWS)[: _MOST_WINDOWS + 1]
            if len(scores) > _MOST_WINDOWS
            else np.arange(len(scores))
        )
        positions.append(
            {axis: trial.groups.position(trial.own.start + best, axis) for axis in trial.groups.lattice.axes}
        )
        kept.append(scores[best].astype(float))
        windows += len(scores)
        trial.close()
    scores = np.concatenate(kept)
    floor = float(np.sort(scores)[-1 - min(windows // 2, _MOST_WINDOWS)]) if windows else 0.0
    above = {axis: np.concatenate([own[axis] for own in positions])[scores > floor] for axis in positions[0]}
    return above, scores[scores > floor], floor


def _groups_around(windows: Positions, grid: Grid) -> Groups:
    """Groups that include these windows: those of an imagined message in each one's first half-cell."""
    time = -(-windows["time"] * grid.span_us // 2)
    x, y = ((windows.get(axis, np.zeros(len(time))) + 0.5) * (grid.square or 0) / 2 for axis in "xy")
    return Groups.of(Messages(time, windows["world"], np.zeros(len(time), int), x, y, [], []), grid)
