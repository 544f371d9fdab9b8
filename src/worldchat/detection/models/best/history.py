"""How many events and messages each square, or in forensics each player, had on the training side."""

from dataclasses import dataclass

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, Positions
from worldchat.corpus.messages import Messages
from worldchat.corpus.ordered import distinct, find

_FAR = 2**30


@dataclass(frozen=True)
class Record:
    keys: np.ndarray
    counts: np.ndarray
    """A row of messages, then one of events for each activity. The last column, of zeros, is for strangers."""

    def look_up(self, windows: Positions) -> np.ndarray:
        return self.counts.take(find(self.keys, _keys(windows)), axis=1)

    @classmethod
    def mean(cls, histories: list["Record"]) -> "Record":
        return cls(histories[0].keys, np.mean([history.counts for history in histories], axis=0))


def fit_histories(
    messages: Messages, activities: list[Events], grid: Grid, folds: list[slice]
) -> list[Record]:
    """For each fold, the history of the other folds. Worlds are pooled, so that it also serves new ones."""
    tallies = [[_messages(messages[fold], grid) for fold in folds]]
    for events in activities:
        event, windows = grid.windows_of(events)
        # A square's two windows in time would count each event twice.
        fold = np.searchsorted(messages.time[[fold.start for fold in folds[1:]]], events.time[event], "right")
        tallies.append(
            [(_keys(windows)[fold == k], np.full((fold == k).sum(), 0.5)) for k in range(len(folds))]
        )
    keys = distinct(np.concatenate([keys for keys, _ in tallies[0]]))
    counts = np.zeros((len(folds), len(tallies), len(keys) + 1), np.float32)
    for row, tally in enumerate(tallies):
        for number, (own, times) in enumerate(tally):
            index = find(keys, own)
            counts[number, row] = np.bincount(index[index >= 0], times[index >= 0], len(keys) + 1)
    return [Record(keys, counts.sum(axis=0) - own) for own in counts]


def _messages(messages: Messages, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    keys, counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for rows in messages.stretches():
        chunk = messages[rows]
        cells, times = np.unique(_keys(grid.half_cells(chunk, grid.placed(chunk))), return_counts=True)
        for step in (0, 1, 4 * _FAR, 4 * _FAR + 1) if grid.square else (0,):
            keys.append(cells - step)
            counts.append(times)
    return np.concatenate(keys), np.concatenate(counts)


def _keys(places: Positions) -> np.ndarray:
    if "x" in places:
        x, y = (places[axis].astype(np.int64).clip(-_FAR, _FAR) for axis in "xy")
        return x * 4 * _FAR + y
    return places.get("speaker", np.zeros_like(places["world"])).astype(np.int64)
