"""What the second level learns from: a bounded sample of the groups, and each square's or player's record."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Positions
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, find, run_starts
from worldchat.detection.models.base import Training

_MOST_POSITIVES = 6000
_NEGATIVES = 4000, 12_000
_NEGATIVES_AN_EVENT = 8
# Grouping all of the training side would take longer than learning from it, so about so many messages are.
_MESSAGES = 500_000
_FAR = 2**30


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


def sample_windows(training: Training, activities: list[str], random: np.random.Generator) -> WindowSample:
    messages, grid = training.messages, training.grid
    everywhere = _draw(messages, grid, np.ones(len(messages), bool), random)
    # Activities share their negatives as far as they can, so that there are fewer windows to describe.
    shuffled = random.permutation(everywhere.chosen)
    held, done = {name: np.zeros(len(messages), bool) for name in activities}, 0
    for stretch in training.stretches():
        for name, rows in held.items():
            rows[done + stretch.positive[name][0]] = True
        done += len(stretch.messages)
    examples, shifts = [], []
    for name in activities:
        events, near = training.events[name], _draw(messages, grid, held[name], random)
        positive = random.permutation(near.chosen[near.groups.labels(events)[near.chosen]])
        far, negative = everywhere, shuffled
        if grid.by_speaker:
            # Forensics judges only the windows that hold an event.
            far = _draw(messages, grid, _around(messages, events, grid.span_us), random)
            negative = random.permutation(far.chosen)
        usable = np.zeros(len(far.groups), bool)
        usable[far.groups.judged(events)] = True
        negative = negative[(usable & ~far.groups.labels(events))[negative]]
        positives = min(len(positive), _MOST_POSITIVES)
        wanted = _NEGATIVES_AN_EVENT * len(positive) / near.share / grid.overlap
        negatives = min(len(negative), int(np.clip(wanted, *_NEGATIVES)))
        examples += [far.windows(negative[:negatives]), near.windows(positive[:positives])]
        odds = max(len(positive), 1) / near.share / (max(len(negative), 1) / far.share)
        shifts.append(float(np.log(odds * max(negatives, 1) / max(positives, 1))))

    drawn = np.concatenate(examples, axis=1)
    kind = np.repeat(np.arange(len(examples)), [windows.shape[1] for windows in examples])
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
    """Those that were drawn. The others may lack messages."""
    share: float

    def windows(self, groups: np.ndarray) -> np.ndarray:
        return np.stack([*self.groups.positions(groups).values()])


def _around(messages: Messages, events: Events, reach: int) -> np.ndarray:
    """Whether each message is so close in time to an event."""
    close = np.zeros(len(messages), bool)
    for rows in messages.stretches():
        time = messages.time[rows]
        starts, ends = (np.searchsorted(time, events.time + edge) for edge in (-reach, reach + 1))
        opened, closed = (np.bincount(edges, minlength=len(time) + 1) for edges in (starts, ends))
        close[rows] = (opened - closed).cumsum()[:-1]
    return close


def _draw(messages: Messages, grid: Grid, among: np.ndarray, random: np.random.Generator) -> _Drawn:
    """Of the groups of these messages, all or every so-manieth along diagonals of time and place.

    Whole moments would be simpler to draw, but trees then learn the few states of the world by heart.
    """
    # A window's messages lie on so many diagonals of half-cells.
    width, count, step = 3 if grid.square else 2, np.count_nonzero(among), 1
    if count > _MESSAGES:
        # A step that shared a factor with the day would always hit the same hours.
        steps = itertools.count(math.ceil(width * count / _MESSAGES))
        step = next(step for step in steps if math.gcd(step, 6) == 1)
    offset, kept = random.integers(step), []

    def diagonal(at: Positions) -> np.ndarray:
        return (at["time"] + at["world"] + at.get("x", at.get("speaker", 0)) + offset) % step

    for stretch in (messages := replace(messages, words={}, text=None)).stretches():
        rows = stretch.start + np.flatnonzero(among[stretch])
        rows = rows[~np.isnan(messages.x[rows])] if grid.square else rows
        kept.append(rows[diagonal(grid.half_cells(messages, rows)) < width])
    groups = Groups.of(messages.gather(np.concatenate(kept)), grid)
    windows = {axis: groups.position(slice(None), axis) for axis in groups.lattice.axes if axis != "y"}
    return _Drawn(groups, np.flatnonzero(diagonal(windows) == 0), 1 / step)


def fit_records(
    messages: Messages, activities: list[Events], grid: Grid, folds: list[slice]
) -> tuple[np.ndarray, np.ndarray]:
    """The `record_keys` that occur, and for each fold their counts in the others. Pooled worlds also serve new ones.

    A fold has a row of messages, then one of events for each activity. The last column, of zeros, is for strangers.
    """
    tallies = [(k, *tally) for k, fold in enumerate(folds) for tally in _messages(messages[fold], grid)]
    keys = distinct(np.concatenate([places for _, places, _ in tallies]))
    counts = np.zeros((len(folds), 1 + len(activities), len(keys) + 1), np.float32)
    for number, places, times in tallies:
        counts[number, 0, find(keys, places)] += times
    for row, events in enumerate(activities, 1):
        event, windows = grid.windows_of(events)
        fold = np.searchsorted(messages.time[[fold.start for fold in folds[1:]]], events.time[event], "right")
        # A square's two windows in time would count each event twice.
        np.add.at(counts[:, row], (fold, find(keys, record_keys(windows))), 0.5)
    counts[..., -1] = 0
    return keys, counts.sum(axis=0) - counts


def _messages(messages: Messages, grid: Grid) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Squares or players, and how many messages each has, a part after the other."""
    for rows in messages.stretches():
        chunk = messages[rows]
        cells, times = np.unique(record_keys(grid.half_cells(chunk, grid.placed(chunk))), return_counts=True)
        for step in (0, 1, 4 * _FAR, 4 * _FAR + 1) if grid.square else (0,):
            yield cells - step, times


def record_keys(places: Positions) -> np.ndarray:
    if "x" in places:
        x, y = (places[axis].astype(np.int64).clip(-_FAR, _FAR) for axis in "xy")
        return x * 4 * _FAR + y
    return places.get("speaker", np.zeros_like(places["world"])).astype(np.int64)
