"""The training groups that the second level learns from: a bounded sample of each kind."""

from dataclasses import dataclass, replace

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Positions
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ordered import distinct, run_starts
from worldchat.corpus.ragged import ranges

_MOST_POSITIVES = 6000
_NEGATIVES = 4000, 12_000
_NEGATIVES_A_POSITIVE = 4
# Grouping all of the training side would take longer than learning from it. So for each kind of example
# time windows are drawn first, and only their messages, about so many, are grouped.
_MESSAGES = 200_000
_LEAST_WINDOWS = 200


@dataclass(frozen=True)
class WindowSample:
    windows: Positions
    """In order of time and world."""
    labels: np.ndarray
    """A row for each activity: 1, 0, or -1 where the window is no example of it."""
    shifts: list[float]
    """What turns log-odds among an activity's examples into log-odds among all its judged groups."""
    groups: float
    """An estimate of how many groups the training side has."""


def sample_windows(
    messages: Messages, activities: list[Events], grid: Grid, random: np.random.Generator
) -> WindowSample:
    everywhere = _draw(messages, grid, _time_windows(messages, grid), random)
    # Activities share their negatives as far as they can, so that there are fewer windows to describe.
    shuffled = random.permutation(len(everywhere.chosen))
    examples, shifts = [], []
    for events in activities:
        near = _draw(messages, grid, _time_windows(events, grid), random)
        positive = random.permutation(near.chosen[near.groups.labels(events)[near.chosen]])
        # Forensics judges only the windows that hold an event.
        far = near if grid.by_speaker else everywhere
        usable = np.zeros(len(far.groups), bool)
        usable[far.groups.judged(events)] = True
        negative = random.permutation(far.chosen) if grid.by_speaker else far.chosen[shuffled]
        negative = negative[(usable & ~far.groups.labels(events))[negative]]
        positives = min(len(positive), _MOST_POSITIVES)
        negatives = min(len(negative), int(np.clip(_NEGATIVES_A_POSITIVE * positives, *_NEGATIVES)))
        examples += [far.windows(negative[:negatives]), near.windows(positive[:positives])]
        odds = max(len(positive), 1) / near.share / (max(len(negative), 1) / far.share)
        shifts.append(float(np.log(odds * max(negatives, 1) / max(positives, 1))))

    drawn = np.concatenate(examples, axis=1)
    kind = np.repeat(np.arange(len(examples)), [own.shape[1] for own in examples])
    order = np.lexsort(drawn[::-1])
    new = np.any([run_starts(axis) for axis in drawn[:, order]], axis=0)
    labels = np.full((len(activities), new.sum()), -1, np.int8)
    labels[kind[order] // 2, np.cumsum(new) - 1] = kind[order] % 2
    windows = dict(zip(everywhere.groups.lattice.axes, drawn[:, order[new]], strict=True))
    return WindowSample(windows, labels, shifts, len(everywhere.chosen) / everywhere.share)


@dataclass(frozen=True)
class _Drawn:
    groups: Groups
    chosen: np.ndarray
    """Those of the drawn time windows."""
    share: float

    def windows(self, groups: np.ndarray) -> np.ndarray:
        return np.stack([self.groups.position(groups, axis) for axis in self.groups.lattice.axes])


def _time_windows(points: Messages | Events, grid: Grid) -> np.ndarray:
    """Those that hold any of the points."""
    cells = []
    for rows in points.stretches() if isinstance(points, Messages) else [slice(None)]:
        cell = 2 * points.time[rows] // grid.span_us
        cells.append(cell[run_starts(cell)])
    return distinct(np.concatenate(cells)[:, None] - [0, 1])


def _draw(messages: Messages, grid: Grid, windows: np.ndarray, random: np.random.Generator) -> _Drawn:
    """The groups of a random share of these time windows."""

    def rows(cells: np.ndarray) -> list[np.ndarray]:
        """Where each half-cell's messages start and end."""
        bounds = [np.searchsorted(messages.time, -(-(cells + end) * grid.span_us // 2)) for end in (0, 1)]
        messages.release()
        return bounds

    starts, ends = rows(distinct(windows[:, None] + [0, 1]))
    share = 1.0
    if (total := (ends - starts).sum()) > 2 * _MESSAGES and len(windows) > _LEAST_WINDOWS:
        count = max(len(windows) * _MESSAGES // (2 * total), _LEAST_WINDOWS)
        share, windows = count / len(windows), random.choice(windows, count, replace=False)
        starts, ends = rows(distinct(windows[:, None] + [0, 1]))
    groups = Groups.of(replace(messages, words={}).gather(ranges(starts, ends)), grid)
    return _Drawn(groups, np.flatnonzero(np.isin(groups.position(slice(None), "time"), windows)), share)
