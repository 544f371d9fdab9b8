"""The second level's view of a window: what was said in it and around it, when and where."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from worldchat.corpus.grids import Positions
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.detection.models.best.cues import CUES
from worldchat.detection.models.best.timeline import Timeline, places_of
from worldchat.detection.models.best.view import View

Table = dict[str, np.ndarray]
"""A column of float32 under each feature's name, with a value for each window."""

# Sums are whole numbers of 1 / UNIT, so that none depends on what else was summed beside it.
UNIT = 64
_PLAIN = ("messages", "words")
# Stretches of time, and where each ends, in spans from the window's start.
_STRETCHES = {"long_before": -2, "earlier": -0.5, "before": 0, "first_half": 0.5, "second_half": 1}
_LATER_STRETCHES = {"after": 1.5, "later": 3}
_START, _END = 3, 5
_FAR_SQUARES = 3


@dataclass(frozen=True)
class _Scope:
    """Running sums of every message's values along the tracks of a timeline."""

    timeline: Timeline
    rows: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, timeline: Timeline, values: np.ndarray) -> "_Scope":
        rows = timeline.rows
        sums = np.zeros((len(values), len(rows) + 1), np.int32)
        # These may overflow, and their differences are still right.
        np.cumsum(values.take(rows, axis=1), axis=1, dtype=np.int32, out=sums[:, 1:])
        return cls(timeline, np.append(rows, 0), sums)

    def before(self, entry: np.ndarray) -> np.ndarray:
        return self.sums.take(entry, axis=1)


class Surroundings:
    """A stretch of chat, ready to describe the windows in it.

    Its scopes are `own` (the window's square or player, else its world), `world`, and `named`: the messages
    in which others name the player.
    """

    def __init__(
        self, messages: Messages, words: Words, scores: np.ndarray, named: np.ndarray, view: View
    ) -> None:
        """`scores` come from a `MessageModel`. `named` holds the speaker that each word of the vocabulary names."""
        self._messages, self._view = messages, view
        grid, everything = view.grid, np.arange(len(messages))
        plain = np.stack([np.ones(len(messages)), words.lengths.clip(max=1000)])
        self._values = np.rint(np.concatenate([plain, *scores], dtype=np.float32) * UNIT).astype(np.int32)
        placed = everything[grid.placed(messages)]
        timelines = {"own": Timeline.of(places_of(messages, placed, grid), placed, (0, -1))}
        if grid.square or grid.by_speaker:
            timelines["world"] = Timeline.of({"world": messages.world}, everything)
        if grid.by_speaker:
            rows, player = np.repeat(everything, words.lengths), named[words.flat]
            other = np.flatnonzero((player >= 0) & (player != messages.speaker[rows]))
            places = {"world": messages.world[rows[other]], "speaker": player[other]}
            timelines["named"] = Timeline.of(places, rows[other])
        self._scopes = {name: _Scope.of(timeline, self._values) for name, timeline in timelines.items()}

    def describe(self, windows: Positions, history: np.ndarray) -> list[Table]:
        """A table for each activity. `history` holds the windows' counts from a `History`."""
        shared: Table = {}
        tables: list[Table] = [{} for _ in history[1:]]
        if self._view.grid.square or self._view.grid.by_speaker:
            shared["record.messages"] = history[0]
            tables = [{"record.events": own, "record.rate": _rate(own, history[0])} for own in history[1:]]
        if self._view.grid.square:
            shared |= {axis: windows[axis].astype(np.float32) for axis in "xy"}
        for name, block in self._blocks(windows):
            values = block.astype(np.float32, copy=False)
            if values.ndim == 1:
                shared[name] = values
                continue
            shared |= {f"{name}.{channel}": row for channel, row in zip(_PLAIN, values, strict=False)}
            for number, table in enumerate(tables):
                own = values[len(_PLAIN) + number * len(CUES) :]
                table |= {f"{name}.{channel}": row for channel, row in zip(CUES, own, strict=False)}
        return [shared | table for table in tables]

    def _blocks(self, windows: Positions) -> Iterator[tuple[str, np.ndarray]]:
        """Single features, and sums that have a row for each of a message's values."""
        view, span = self._view, self._view.grid.span_us
        ends = _STRETCHES | ({} if view.past_only else _LATER_STRETCHES)
        offsets = {name: int(end * span) for name, end in ends.items()}
        if not view.past_only:
            offsets["long_after"] = span + view.context
        times, time = np.unique(windows["time"], return_inverse=True)
        edges = view.starts(times) + np.array([-view.context, *offsets.values()])[:, None]
        bounds = np.searchsorted(self._messages.time, edges).take(time, axis=1)
        for name, scope in self._scopes.items():
            track = scope.timeline.track(windows)
            entries = [scope.timeline.seek(track, rows) for rows in bounds]
            sums = [scope.before(entry) for entry in entries]
            stretches = {
                s: high - low for s, (low, high) in zip(offsets, itertools.pairwise(sums), strict=True)
            }
            window = sums[_END] - sums[_START]
            yield f"{name}.window", window
            yield f"{name}.wide", sums[min(_END + 1, len(sums) - 1)] - sums[_START - 1]
            if name == "named":
                continue
            yield from ((f"{name}.{stretch}", values) for stretch, values in stretches.items())
            yield from self._closest(name, entries, windows)
            if name == "own" and view.grid.square:
                yield from self._neighbours(windows, bounds, window)

    def _closest(
        self, name: str, entries: list[np.ndarray], windows: Positions
    ) -> Iterator[tuple[str, np.ndarray]]:
        """The messages on both sides of the window's start and end: how far off they are, and their values."""
        view, messages = self._view, self._messages
        start = view.starts(windows["time"])
        end = start + view.grid.span_us
        closest = {"previous": (entries[_START] - 1, start), "first": (entries[_START], start)}
        closest["last"] = entries[_END] - 1, end
        if not view.past_only:
            closest["next"] = entries[_END], end
        for which, (entry, edge) in closest.items():
            exists = (entries[0] <= entry) & (entry < entries[-1])
            row = self._scopes[name].rows[entry]
            gap = np.where(exists, np.abs(messages.time[row] - edge), view.context)
            yield f"{name}.{which}.gap", gap * (UNIT / view.grid.span_us)
            if name == "own":
                yield f"{name}.{which}", self._values.take(row, axis=1) * exists
            if square := view.grid.square:
                x, y = (getattr(messages, axis)[row] / square - (windows[axis] + 1) / 2 for axis in "xy")
                distance = np.fmin(np.sqrt(x * x + y * y), _FAR_SQUARES)
                yield f"{name}.{which}.distance", np.where(exists, distance, _FAR_SQUARES) * UNIT

    def _neighbours(
        self, windows: Positions, bounds: np.ndarray, window: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray]]:
        """The four diagonal neighbours, which together cover the square and a margin of half its side."""
        scope, corners = self._scopes["own"], []
        for x, y in itertools.product((-1, 1), repeat=2):
            track = scope.timeline.track(windows | {"x": windows["x"] + x, "y": windows["y"] + y})
            start, end = (scope.before(scope.timeline.seek(track, bounds[edge])) for edge in (_START, _END))
            corners.append(end - start)
        yield "margin", sum(corners, -window)
        yield "best_neighbour", np.max(corners, axis=0)


def _rate(events: np.ndarray, messages: np.ndarray) -> np.ndarray:
    """Events for each message, drawn toward a small constant where there are few of either."""
    return (events + 1) / (messages + 30)
