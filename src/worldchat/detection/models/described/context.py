"""What is said around a message, and around a window."""

import itertools

import numpy as np

from worldchat.corpus import ragged
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import find
from worldchat.times import MICROSECONDS

# Seconds. The values were chosen on the training sides of ss13-fights and minecraft-building.
_NEIGHBOURING, _MOST_NEIGHBOURS = 60, 24
_SAME_BREATH = 30
_MARGINS = {20: 1.5, 50: 1.5, 100: 1.0, 180: 0.5}
"""A window's score adds the sums over it and so many seconds to each side, each with this factor."""
_USUAL_TALK, _RISE, _LEAST_USUAL = 1800, 0.25, 3.0
# Weights are summed as whole numbers of this fraction, so that no sum depends on where the messages begin.
_UNIT = 1024


def mean_of_neighbours(messages: Messages, values: np.ndarray) -> np.ndarray:
    """For each message, the mean of `values` over the others of its world that are near in time and place."""
    order = np.argsort(messages.world, kind="stable")
    said = messages[order]
    x, y, pairs = said.x.astype(float), said.y.astype(float), []
    for step in range(1, _MOST_NEIGHBOURS + 1):
        soon = said.time[step:] - said.time[:-step] <= _NEIGHBOURING * MICROSECONDS
        first = np.flatnonzero(soon & (said.world[step:] == said.world[:-step]))
        pairs.append((first, first + step, np.hypot(x[first] - x[first + step], y[first] - y[first + step])))
    # Near is relative, since each game has its own unit of length.
    apart = np.concatenate([far[said.speaker[one] != said.speaker[other]] for one, other, far in pairs])
    near = np.nanquantile(apart, 0.25) if not np.isnan(apart).all() else np.inf
    # Two imagined neighbours of the mean value steady a message that has few.
    own = np.column_stack([values[order], np.ones(len(said))])
    sums = np.tile(2 * own.mean(axis=0), (len(said), 1))
    for one, other, far in pairs:
        kept = ~(far > near) | (said.speaker[one] == said.speaker[other])
        sums[one[kept]] += own[other[kept]]
        sums[other[kept]] += own[one[kept]]
    return (sums[:, :-1] / sums[:, -1:])[np.argsort(order)]


def window_scores(messages: Messages, groups: Groups, weights: np.ndarray) -> np.ndarray:
    """A row for each column of `weights`: their sum in and around each window, against the world's usual sum."""
    scores = np.zeros((weights.shape[1], len(groups)), np.float32)
    if not len(groups):
        return scores
    second = messages.time // MICROSECONDS
    # One player's stream of lines counts for less than as many lines of several.
    own_lines = _Timeline(messages.speaker, second, np.ones((len(messages), 1), np.int64))
    in_one_breath = own_lines.sums(messages.speaker, second - _SAME_BREATH, second + _SAME_BREATH + 1)
    units = np.rint(weights * _UNIT / np.sqrt(in_one_breath)).astype(np.int64)
    for row, column in zip(scores, units.T, strict=True):
        row += groups.sum_cells(groups.cell_sums(column))

    span, telling = int(np.ceil(groups.grid.span)), np.flatnonzero(units.any(axis=1))
    margins = {margin: factor for margin, factor in _MARGINS.items() if margin >= span / 10}
    by_world = _Timeline(messages.world[telling], second[telling], units[telling])
    if margins:
        rows, places = _places(messages[telling], groups)
        by_place = _Timeline(places, second[telling[rows]], units[telling[rows]])
    for part in ragged.parts(len(groups), 1 << 19):
        if margins:
            place = groups.keys[part] % groups.lattice.strides["time"]
            order = np.argsort(place, kind="stable")
            start = groups.starts(part.start + order) // MICROSECONDS
            for margin, factor in margins.items():
                sums = by_place.sums(place[order], start - margin, start + span + margin)
                scores[:, part.start + order] += factor * sums.T
        window, world, lengths = groups.moments(part)
        start = window * groups.grid.span_us // 2 // MICROSECONDS
        usual = by_world.sums(world, start - _USUAL_TALK, start + span + _USUAL_TALK) / _UNIT
        scores[:, part] /= _UNIT * np.repeat((usual + _LEAST_USUAL) ** _RISE, lengths, axis=0).T
    return scores


def _places(messages: Messages, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a message and a place of the grid that holds it. A place is a group's key without its time."""
    rows = np.arange(len(messages))[groups.grid.placed(messages)]
    cells = groups.grid.half_cells(messages, rows) | {
        "time": np.full(len(rows), groups.lattice.axes["time"][0])
    }
    axes = [axis for axis in "xy" if axis in cells]
    keys = [
        groups.lattice.keys(
            cells | {axis: cells[axis] - back for axis, back in zip(axes, shift, strict=True)}
        )
        for shift in itertools.product((0, 1), repeat=len(axes))
    ]
    return np.tile(rows, len(keys)), np.concatenate(keys)


class _Timeline:
    """Sums the values that an owner (a player, a place or a world) has between two seconds."""

    def __init__(self, owners: np.ndarray, seconds: np.ndarray, values: np.ndarray) -> None:
        self._owners, owner = np.unique(owners, return_inverse=True)
        self._first, self._length = (int(seconds.min()), int(np.ptp(seconds)) + 2) if len(seconds) else (0, 1)
        keys = owner * self._length + seconds - self._first
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order]
        self._running = np.zeros((len(keys) + 1, values.shape[1]), np.int64)
        np.cumsum(values[order], axis=0, out=self._running[1:])

    def sums(self, owners: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        # An unknown owner is -1, whose keys all lie before the first.
        base = find(self._owners, owners) * self._length
        first, last = (
            np.searchsorted(self._keys, base + np.clip(bound - self._first, 0, self._length - 1))
            for bound in (start, end)
        )
        return self._running[last] - self._running[first]
