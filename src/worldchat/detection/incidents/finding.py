"""The one way from scored windows to a ranking of incidents, for the workflow and for `worldchat apply`.

The quietest server has a highest score too. So the same search runs on copies of the chat in which every line has
been moved to the moment of another, and the findings go down only as far as the copies hold few that score as high.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages, texts_of
from worldchat.corpus.ragged import find, stable_order
from worldchat.corpus.tokenisers import spellings
from worldchat.detection.hits import WORDS_WEIGHED, highest_peaks, shown_words
from worldchat.detection.models.base import Model
from worldchat.detection.summaries import beat_count
from worldchat.logs.schema import TIME
from worldchat.measures.chance import probability_of
from worldchat.measures.ranking import TIE
from worldchat.results.folder import Results
from worldchat.times import microseconds

# An incident reaches as far as scores stay above this share of its peak's height over the median.
_SHOULDER = 0.6
_MOST_WINDOWS = 5000
_PLAYERS_SHOWN, LINES_SHOWN = 8, 5
# The share of the findings that a moved copy may match; the most copies, and the most lines in them all.
_BY_CHANCE, _MOST_COPIES, _MOVED_LINES = 0.2, 10, 200_000
# So many are sought however few are asked for, or a finding would depend on that.
_MOST_FINDINGS = 100
# A player's further lines are left out after so many within so long: a stream of them makes no incident.
_STREAM_LINES, _STREAM = 5, microseconds("30s")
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
    """Whether it is a finding. A search leaves it None for `ranked` to tell from chance."""

    def trimmed(self) -> "Incident":
        """From the first to the last message that speaks for it."""
        first, last = np.flatnonzero(self.telling)[[0, -1]]
        return replace(self, rows=self.rows[first : last + 1], telling=self.telling[first : last + 1])

    def describe(self, messages: Messages, texts: Sequence[str]) -> dict[str, Any]:
        """`texts` are its messages', and `lines` holds rows of `messages`."""
        said, telling = messages[self.rows], np.maximum(self.telling, 0)
        speakers, speaker = np.unique(said.speaker, return_inverse=True)
        foremost = speakers[np.lexsort((-np.bincount(speaker), -np.bincount(speaker, telling)))]
        order = np.argsort(-self.telling, kind="stable")
        shown = order[: np.clip(np.count_nonzero(telling), 1, LINES_SHOWN)]
        placed, typed = ~np.isnan(said.x), spellings(texts)
        return {
            "start": int(said.time[0]),
            "end": int(said.time[-1]),
            "world": messages.worlds[said.world[0]] or None,
            **{axis: float(np.median(getattr(said, axis)[placed])) for axis in "xy" if placed.any()},
            "score": self.score,
            "match": "strong" if self.strong else "weak",
            "windows": self.windows,
            "messages": len(said),
            "players": [messages.speakers[player] for player in foremost[:_PLAYERS_SHOWN]],
            "words": [" ".join(typed.get(word, word) for word in term.split()) for term in self.words],
            "lines": np.sort(self.rows[shown]),
        }


Found = dict[str, list[Incident]]


def ranked(
    find: Callable[[Messages, int], Found],
    messages: Messages,
    count: int,
    prepare: Callable[[Messages], Messages] = lambda said: said,
    most_copies: int = _MOST_COPIES,
) -> Found:
    """Each activity's best incidents, of those that `find` gives for one stretch of the chat after the other.

    `prepare` adds what `find` reads of each line by itself, which the copies then share.
    """
    copies, random = min(_MOVED_LINES // (len(messages) + 1) or 1, most_copies), np.random.default_rng(0)
    found: Found = defaultdict(list)
    by_chance: dict[str, list[float]] = defaultdict(list)
    for stretch in _overlapping_stretches(messages):
        rows = stretch.start + _without_streams(messages[stretch])
        for activity, incidents in find(said := prepare(messages[rows]), max(count, _MOST_FINDINGS)).items():
            found[activity] += [replace(one, rows=rows[one.rows]) for one in incidents]
        moments: dict[str, Any] = {name: vars(said)[name] for name in ("time", "world", "speaker", "x", "y")}
        for _ in range(copies):
            moved = replace(said[random.permutation(len(said))], **moments)
            for activity, incidents in find(moved, round(_BY_CHANCE * _MOST_FINDINGS)).items():
                by_chance[activity] += [one.score for one in incidents]
    for activity, incidents in found.items():
        scores = [one.score for one in incidents if one.strong is None]
        bar = _lowest_finding(scores, by_chance[activity], copies)
        for one in incidents:
            one.strong = bool(one.score >= bar) if one.strong is None else one.strong
    return {activity: best_apart(incidents, count) for activity, incidents in found.items()}


def _lowest_finding(scores: list[float], moved: list[float], copies: int) -> float:
    """The least of the `scores` from which a copy holds few beside their number: a false discovery rate."""
    best = np.sort(scores)[::-1][:_MOST_FINDINGS]
    as_high = (np.array(moved) >= best[:, None] - TIE).sum(axis=1) / copies
    return float(best[as_high < _BY_CHANCE * np.arange(1, len(best) + 1)].min(initial=np.inf))


def _without_streams(messages: Messages) -> np.ndarray:
    order = stable_order(messages.speaker)
    earlier, later = order[:-_STREAM_LINES], order[_STREAM_LINES:]
    soon = messages.time[later] - messages.time[earlier] <= _STREAM
    return np.delete(
        np.arange(len(order)), later[soon & (messages.speaker[later] == messages.speaker[earlier])]
    )


def proven(results: Results, model: Model) -> set[str]:
    """The activities on which this model of a run beat the message count."""
    grid, name = model.grid.name, model.spec["name"]
    rows = results.evaluation_rows(grid) if results.evaluation(grid).exists() else []
    return {row["activity"] for row in rows if row["model"] == name and beat_count(row)}


def trained_incidents(
    model: Model, messages: Messages, activities: Sequence[str], count: int, trusted: Collection[str]
) -> Found:
    """Places and times with a model of detection, else players. Only the `trusted` activities have findings."""

    def find(said: Messages, count: int) -> Found:
        groups = Groups.of(said, model.grid)
        scored, found = model.score(said, groups), defaultdict(list)
        for activity in activities:
            scores = scored.of(model.activities.index(activity), groups).astype(float)
            for windows in merge_windows(groups, scores, count):
                rows, strong = groups.rows_of(windows, said), None if activity in trusted else False
                peak = np.isin(rows, groups.rows_of(windows[0], said))
                found[activity].append(
                    Incident(float(scores[windows[0]]), rows, peak, len(windows), strong=strong)
                )
        return found

    most_copies = _MOST_COPIES if set(trusted) & set(activities) else 0
    found = ranked(find, messages, count, model.prepared, most_copies) if activities else {}
    # Only those that are kept are worth reading. Until here, the lines of the peak stood for the telling ones.
    for activity, incidents in found.items():
        for one in incidents:
            one.words = shown_words(model.explain(activity, messages[one.rows[one.telling]], WORDS_WEIGHED))
            one.telling = model.message_scores(activity, messages[one.rows])
    return found


def listed(found: Found, messages: Messages, model: str, grid: Grid, calibrated: bool = False) -> list[dict]:
    """A row for each incident, with the columns of `TYPES`."""
    rows = [one.rows for incidents in found.values() for one in incidents]
    texts = iter(texts_of(messages)[np.concatenate([np.zeros(0, int), *rows])].read())
    return [
        {"task": grid.task, "activity": activity, "model": model, "grid": grid.label, "rank": rank}
        | {"probability": float(probability_of(incident.score)) if calibrated else None}
        | incident.describe(messages, [*itertools.islice(texts, len(incident.rows))])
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
    """The best, findings first, that share no message with a better one, as those of two stretches may."""
    kept: list[Incident] = []
    taken: set[int] = set()
    for incident in sorted(
        incidents, key=lambda one: (not one.strong, -one.score, one.rows[0], -len(one.rows))
    ):
        if len(kept) < count and taken.isdisjoint(rows := incident.rows.tolist()):
            kept.append(incident)
            taken.update(rows)
    return kept


def merge_windows(groups: Groups, scores: np.ndarray, count: int, above: float = -np.inf) -> list[np.ndarray]:
    """The windows of each incident whose peak is `above`, the peak first. None overlaps another incident's."""
    peaks, within = 2 * count, scores > above
    while within.any():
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
