"""Ranks chat that has no event log, with one row for all the overlapping windows of an incident."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ordered import find
from worldchat.detection.models.base import Model
from worldchat.detection.peaks import highest_peaks
from worldchat.logs.schema import TIME
from worldchat.measures.odds import probability_of

# An incident reaches as far as scores stay above this share of its peak's height over the median.
_SHOULDER = 0.6
_MOST_WINDOWS = 5000
_WORDS_SHOWN = 8
_PLAYERS_SHOWN = 8
INCIDENTS = pa.schema(
    {
        **dict.fromkeys(["task", "activity", "model", "grid"], pa.string()),
        "rank": pa.int64(),
        **dict.fromkeys(["score", "probability"], pa.float64()),
        **dict.fromkeys(["start", "end"], TIME),
        "world": pa.string(),
        **dict.fromkeys(["x", "y"], pa.float64()),
        **dict.fromkeys(["windows", "messages"], pa.int64()),
        **dict.fromkeys(["players", "words"], pa.list_(pa.string())),
    }
)


def rank_incidents(model: Model, messages: Messages, activity: str, count: int) -> pa.Table:
    """The `count` best: places and times with a model of detection, players with one of forensics."""
    groups, rows = Groups.of(messages, model.grid), []
    if not len(groups):
        return INCIDENTS.empty_table()
    scores = model.score(messages, groups).of(model.activities.index(activity), groups).astype(float)
    about = {
        "task": model.grid.task,
        "activity": activity,
        "model": model.spec["name"],
        "grid": model.grid.label,
    }
    for rank, windows in enumerate(merge_windows(groups, scores, count), 1):
        score = scores[windows[0]]
        probability = float(probability_of(score)) if model.calibrated else None
        figures = {"rank": rank, "score": score, "probability": probability, "windows": len(windows)}
        rows.append(about | figures | _describe(model, activity, messages, groups, windows))
    return pa.Table.from_pylist(rows, INCIDENTS)


def merge_windows(groups: Groups, scores: np.ndarray, count: int) -> list[np.ndarray]:
    """The windows of each incident, its peak first. No window overlaps one of another incident."""
    peaks = 2 * count
    while True:
        tried = highest_peaks(groups, scores, peaks)
        incidents = list(_incidents(groups, scores, tried, count))
        if len(incidents) == count or len(tried) < peaks:
            return incidents
        peaks *= 4


def _incidents(groups: Groups, scores: np.ndarray, peaks: np.ndarray, count: int) -> Iterator[np.ndarray]:
    usual, steps = np.median(scores), groups.lattice.steps((-1, 0, 1))
    touched = np.zeros(len(groups), bool)
    for peak in peaks:
        floor = min(scores[peak], usual + _SHOULDER * (scores[peak] - usual))
        windows = edge = around = np.array([peak])
        while len(edge):
            # A peak that hangs together with a higher one is only its shoulder.
            if touched[edge].any():
                break
            beside = find(groups.keys, groups.keys[edge, None] + steps)
            new = np.setdiff1d(beside[beside >= 0], around)
            around = np.append(around, new)
            edge = new[scores[new] >= floor][: _MOST_WINDOWS - len(windows)]
            windows = np.append(windows, edge)
        else:
            touched[around] = True
            yield windows
            count -= 1
            if not count:
                return


def _describe(
    model: Model, activity: str, messages: Messages, groups: Groups, windows: np.ndarray
) -> dict[str, Any]:
    starts = groups.starts(windows)
    during = messages.between(int(starts.min()), int(starts.max()) + groups.grid.span_us + 1)
    said = messages[during.start + np.flatnonzero(np.isin(groups.cell[during], groups.cells_of(windows)))]
    speakers, speaker = np.unique(said.speaker, return_inverse=True)
    sounds = np.bincount(speaker, np.maximum(model.message_scores(activity, said), 0))
    likeliest = speakers[np.lexsort((-np.bincount(speaker), -sounds))[:_PLAYERS_SHOWN]]
    placed = ~np.isnan(said.x)
    peak = messages[groups.rows_of(windows[0], messages)]
    return {
        "start": int(said.time[0]),
        "end": int(said.time[-1]),
        "world": messages.worlds[said.world[0]] or None,
        **{axis: np.median(getattr(said, axis)[placed]) for axis in "xy" if placed.any()},
        "messages": len(said),
        "players": [messages.speakers[player] for player in likeliest],
        "words": [word for word, _ in model.explain(activity, peak, _WORDS_SHOWN)],
    }
