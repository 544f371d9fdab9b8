"""Joins the overlapping windows of a ranking into incidents, and says what a row tells of one."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import find
from worldchat.detection.peaks import highest_peaks
from worldchat.times import microseconds

# An incident reaches as far as scores stay above this share of its peak's height over the median.
_SHOULDER = 0.6
_MOST_WINDOWS = 5000
WORDS_SHOWN, _PLAYERS_SHOWN, _LINES_SHOWN = 8, 8, 5
_STRETCH_ROWS, _STRETCH_MARGIN = 1 << 19, microseconds("1h")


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
        shown = order[: np.clip(np.count_nonzero(telling), 1, _LINES_SHOWN)]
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


def overlapping_stretches(messages: Messages) -> Iterator[slice]:
    """Runs of rows that a job can hold, with a margin so that each incident lies whole in one of them."""
    cuts = np.linspace(0, len(messages), -(-len(messages) // _STRETCH_ROWS) + 1).astype(int)
    for first, end in itertools.pairwise(cuts):
        near = messages.between(
            messages.time[first] - _STRETCH_MARGIN, messages.time[end - 1] + _STRETCH_MARGIN
        )
        yield slice(max(near.start, first - _STRETCH_ROWS // 2), min(near.stop, end + _STRETCH_ROWS // 2))
        messages.release()


def best_apart(incidents: list[Incident], count: int) -> list[Incident]:
    """The best that share no message with a better one, as those of overlapping stretches may."""
    kept: list[Incident] = []
    taken: set[int] = set()
    for incident in sorted(incidents, key=lambda own: (-own.score, own.rows[0], -len(own.rows))):
        if len(kept) < count and taken.isdisjoint(rows := incident.rows.tolist()):
            kept.append(incident)
            taken.update(rows)
    return kept


def rows_in(groups: Groups, windows: np.ndarray, messages: Messages) -> np.ndarray:
    starts = groups.starts(windows)
    during = messages.between(int(starts.min()), int(starts.max()) + groups.grid.span_us + 1)
    return during.start + np.flatnonzero(np.isin(groups.cell[during], groups.cells_of(windows)))


def merge_windows(
    groups: Groups, scores: np.ndarray, count: int, above: float = -np.inf, usual: float | None = None
) -> list[np.ndarray]:
    """The windows of each incident whose peak is `above`, the peak first. None overlaps another incident's."""
    peaks, within = 2 * count, np.flatnonzero(scores > above)
    if not len(within):
        return []
    usual = float(np.median(scores)) if usual is None else usual
    while True:
        tried = highest_peaks(groups, scores, peaks, within=within)
        incidents = list(_incidents(groups, scores, tried, count, usual))
        if len(incidents) == count or len(tried) < peaks:
            return incidents
        peaks *= 4


def _incidents(
    groups: Groups, scores: np.ndarray, peaks: np.ndarray, count: int, usual: float
) -> Iterator[np.ndarray]:
    steps = groups.lattice.steps((-1, 0, 1))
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
