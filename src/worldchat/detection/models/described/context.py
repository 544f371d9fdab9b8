"""What is said around a message, and around a window."""

import numpy as np

from worldchat.corpus import ragged
from worldchat.corpus.grids import Positions
from worldchat.corpus.groups import Groups, Timeline
from worldchat.corpus.messages import Messages
from worldchat.times import MICROSECONDS

# Seconds. The values were chosen on the training sides of ss13-fights and minecraft-building.
_NEIGHBOURING, _MOST_NEIGHBOURS = 60, 24
_SAME_BREATH = 30
_MARGINS = {20: 1.5, 50: 1.5, 100: 1.0, 180: 0.5}
"""A window's score adds the sums over it and so many seconds to each side, each with this factor."""
_USUAL_TALK, _RISE, _LEAST_USUAL = 1800, 0.25, 3.0
# Weights are summed as whole numbers of this fraction, so that no sum depends on where the messages begin.
_UNIT = 1024
_OUTWARD = np.array([[-1], [1]])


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
    speakers, every = {"speaker": messages.speaker}, np.arange(len(messages))
    breath = np.searchsorted(second, [second - _SAME_BREATH, second + _SAME_BREATH + 1])
    in_one_breath = _sums(Timeline.of(speakers, every), np.ones((len(every), 1), int), speakers, breath)
    units = np.rint(weights * _UNIT / np.sqrt(in_one_breath)).astype(np.int64)
    for row, column in zip(scores, units.T, strict=True):
        row += groups.sum_cells(groups.cell_sums(column))

    grid, span = groups.grid, int(np.ceil(groups.grid.span))
    margins = {margin: factor for margin, factor in _MARGINS.items() if margin >= span / 10}
    telling, placed = np.flatnonzero(units.any(axis=1)), every[grid.placed(messages)]
    by_world = Timeline.of({"world": messages.world[telling]}, telling)
    by_place = Timeline.of(grid.places(messages, rows := np.intersect1d(telling, placed)), rows, (0, -1))
    for part in ragged.parts(len(groups), 1 << 19):
        (window, world, lengths), places = groups.moments(part), groups.positions(part)
        edges = window * grid.span_us // 2 // MICROSECONDS + np.array([[0], [span]])
        for margin, factor in margins.items():
            rows = np.searchsorted(second, edges + _OUTWARD * margin).repeat(lengths, axis=1)
            scores[:, part] += factor * _sums(by_place, units, places, rows).T
        rows = np.searchsorted(second, edges + _OUTWARD * _USUAL_TALK)
        usual = _sums(by_world, units, {"world": world}, rows) / _UNIT
        scores[:, part] /= _UNIT * np.repeat((usual + _LEAST_USUAL) ** _RISE, lengths, axis=0).T
    return scores


def _sums(timeline: Timeline, values: np.ndarray, places: Positions, rows: np.ndarray) -> np.ndarray:
    """Of each place's messages, from the first of its two `rows` up to the second."""
    running = np.insert(values[timeline.rows].cumsum(axis=0), 0, 0, axis=0)
    first, end = timeline.seek(timeline.track(places), rows)
    return running[end] - running[first]
