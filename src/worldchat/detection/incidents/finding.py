"""The one way from scored windows to a ranking of incidents, for the workflow and for `worldchat apply`."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import find
from worldchat.detection.hits import highest_peaks
from worldchat.detection.models.base import Model
from worldchat.logs.schema import TIME
from worldchat.measures.chance import probability_of
from worldchat.times import microseconds

# An incident reaches as far as scores stay above this share of its peak's height over the median.
_SHOULDER = 0.6
_MOST_WINDOWS = 5000
WORDS_SHOWN, _PLAYERS_SHOWN, LINES_SHOWN = 8, 8, 5
_STRETCH_ROWS, _MARGIN = 1 << 19, microseconds("1h")
# Seconds. A shorter window cuts an exchange in two, and a longer one buries it.
_SHORTEST, _LONGEST = 120, 600
_LOOKED_AT = 100_000
TYPES = {
    **dict.fromkeys(["task", "activity", "model", "grid", "world", "match"], pa.string()),
    **dict.fromkeys(["rank", "windows", "messages"], pa.int64()),
    **dict.fromkeys(["score", "probability", "x", "y"], pa.float64()),
    **dict.fromkeys(["start", "end"], TIME),
    **dict.fromkeys(["players", "words"], pa.list_(pa.string())),
}


@dataclass
class Incident:
    score: float
    rows: np.ndarray
    """Its messages, in order."""
    telling: np.ndarray
    """How much each of them speaks for it."""
    windows: int
    words: list[str] = field(default_factory=list)
    strong: bool | None = None
    """None where nothing says how good a match is."""

    def trimmed(self, least: float) -> "Incident":
        """From the first to the last message that tells more than `least`, if any does."""
        told = np.flatnonzero(self.telling > least)
        kept = slice(told[0], told[-1] + 1) if len(told) else slice(None)
        return replace(self, rows=self.rows[kept], telling=self.telling[kept])

    def describe(self, messages: Messages) -> dict[str, Any]:
        """`lines` holds rows of `messages`."""
        said, telling = messages[self.rows], np.maximum(self.telling, 0)
        speakers, speaker = np.unique(said.speaker, return_inverse=True)
        foremost = speakers[np.lexsort((-np.bincount(speaker), -np.bincount(speaker, telling)))]
        order = np.argsort(-self.telling, kind="stable")
        shown = order[: np.clip(np.count_nonzero(telling), 1, LINES_SHOWN)]
        placed = ~np.isnan(said.x)
        return {
            "start": int(said.time[0]),
            "end": int(said.time[-1]),
            "world": messages.worlds[said.world[0]] or None,
            **{axis: float(np.median(getattr(said, axis)[placed])) for axis in "xy" if placed.any()},
            "score": self.score,
            "match": {True: "strong", False: "weak", None: None}[self.strong],
            "windows": self.windows,
            "messages": len(said),
            "players": [messages.speakers[player] for player in foremost[:_PLAYERS_SHOWN]],
            "words": self.words,
            "lines": np.sort(self.rows[shown]),
        }


Found = Mapping[str, list[Incident]]


def ranked(find: Callable[[Messages], Found], messages: Messages, count: int) -> dict[str, list[Incident]]:
    """Each activity's best incidents, of those that `find` gives for one stretch of the chat after the other."""
    found = defaultdict(list)
    for rows in _overlapping_stretches(messages):
        for activity, incidents in find(messages[rows]).items():
            found[activity] += [replace(one, rows=rows.start + one.rows) for one in incidents]
    return {activity: best_apart(incidents, count) for activity, incidents in found.items()}


def trained_incidents(model: Model, messages: Messages, activities: Sequence[str], count: int) -> Found:
    """Places and times with a model of detection, players with one of forensics."""

    def find(said: Messages) -> Found:
        groups = Groups.of(said, model.grid)
        scored, found = model.score(said, groups), defaultdict(list)
        for activity in activities:
            scores = scored.of(model.activities.index(activity), groups).astype(float)
            for windows in merge_windows(groups, scores, count):
                rows, peak = groups.rows_of(windows, said), said[groups.rows_of(windows[0], said)]
                words = [word for word, _ in model.explain(activity, peak, WORDS_SHOWN)]
                score, telling = float(scores[windows[0]]), model.message_scores(activity, said[rows])
                # Log-odds above 0: likelier than not.
                strong = score >= 0 if model.calibrated else None
                found[activity].append(Incident(score, rows, telling, len(windows), words, strong))
        return found

    return ranked(find, messages, count) if activities else {}


def listed(found: Found, messages: Messages, model: str, grid: Grid, calibrated: bool = False) -> list[dict]:
    """A row for each incident, with the columns of `TYPES`."""
    return [
        {"task": grid.task, "activity": activity, "model": model, "grid": grid.label, "rank": rank}
        | {"probability": float(probability_of(incident.score)) if calibrated else None}
        | incident.describe(messages)
        for activity, incidents in found.items()
        for rank, incident in enumerate(incidents, 1)
    ]


def choose_grid(messages: Messages, listed: Sequence[Grid]) -> Grid:
    """The first grid that suits the logs, with a span of 2 to 10 minutes; else 2 minutes of time alone.

    Squares suit if most messages have a place, and if they do not part nearly all players who talk together.
    """
    said = messages[max(0, len(messages) - _LOOKED_AT) :]
    for grid in listed:
        grid = replace(grid, span=float(np.clip(grid.span, _SHORTEST, _LONGEST)))
        placed = 2 * len(said.time[grid.placed(said)]) > len(said)
        if not grid.square or (placed and 10 * _in_company(said, grid) >= _in_company(said, Grid(grid.span))):
            return grid
    return Grid(_SHORTEST)


def _in_company(messages: Messages, grid: Grid) -> float:
    """The messages of the windows in which several players speak, each counted once if all its windows are such."""
    groups = Groups.of(messages, grid)
    speaker = messages.speaker.astype(float)
    count, total, squares = (groups.sum_cells(groups.cell_sums(speaker**power)) for power in range(3))
    # Their numbers vary exactly if there are several.
    return float(count[count * squares > total**2].sum()) / grid.overlap


def _overlapping_stretches(messages: Messages) -> Iterator[slice]:
    """Runs of rows that a job can hold, with a margin so that each incident lies whole in one of them."""
    cuts = np.linspace(0, len(messages), -(-len(messages) // _STRETCH_ROWS) + 1).astype(int)
    for first, end in itertools.pairwise(cuts):
        near = messages.between(messages.time[first] - _MARGIN, messages.time[end - 1] + _MARGIN)
        yield slice(max(near.start, first - _STRETCH_ROWS // 2), min(near.stop, end + _STRETCH_ROWS // 2))
        messages.release()


def best_apart(incidents: list[Incident], count: int) -> list[Incident]:
    """The best that share no message with a better one, as those of overlapping stretches may."""
    kept: list[Incident] = []
    taken: set[int] = set()
    for incident in sorted(incidents, key=lambda one: (-one.score, one.rows[0], -len(one.rows))):
        if len(kept) < count and taken.isdisjoint(rows := incident.rows.tolist()):
            kept.append(incident)
            taken.update(rows)
    return kept


def merge_windows(groups: Groups, scores: np.ndarray, count: int, above: float = -np.inf) -> list[np.ndarray]:
    """The windows of each incident whose peak is `above`, the peak first. None overlaps another incident's."""
    peaks, within = 2 * count, np.flatnonzero(scores > above)
    while len(within):
        tried = highest_peaks(groups, scores, peaks, within=within)
        incidents = list(itertools.islice(_around_peaks(groups, scores, tried), count))
        if len(incidents) == count or len(tried) < peaks:
            return incidents
        peaks *= 4
    return []


def _around_peaks(groups: Groups, scores: np.ndarray, peaks: np.ndarray) -> Iterator[np.ndarray]:
    steps, usual = groups.lattice.steps((-1, 0, 1)), float(np.median(scores))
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
