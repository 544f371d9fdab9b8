"""The second level's view of a window: what was said in it and around it, when and where.

A feature is named `scope.stretch.signal`, such as `own.before.messages`, and only worked out when asked for.
The scopes are `own` (the window's square or player, else its world), `world`, and `named`: the messages in
which others name the player.
"""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from worldchat.corpus.grids import Grid, Positions
from worldchat.corpus.groups import Timeline
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import find, run_starts, stable_order
from worldchat.detection.models.best.signals import CUES, UNIT, Signals
from worldchat.detection.models.specs import KINDS, Spec
from worldchat.times import MICROSECONDS, microseconds

_CONTEXT_SPANS = 6
# Silence after a departure shows only over minutes, however short the span.
_LEAST_CONTEXT = microseconds("30min")
# Short windows also read so far to each side in one piece.
_FLANKS = {"minute": microseconds("1min"), "minutes": microseconds("5min")}
# Where each stretch starts and ends, in spans from the window's start.
_STRETCHES = {"earlier": (-2, -0.5), "before": (-0.5, 0), "first_half": (0, 0.5), "second_half": (0.5, 1)}
_STRETCHES |= {"after": (1, 1.5), "later": (1.5, 3), "window": (0, 1), "wide": (-0.5, 1.5)}
# The messages on both sides of the window's start and end: which edge, and how many entries before it.
_CLOSEST = {"previous": (0, 1), "first": (0, 0), "last": (1, 1), "next": (1, 0)}
_OF_CLOSEST = ("messages", "words", *CUES)
_CORNERS = tuple(itertools.product((-1, 1), repeat=2))
_FAR_SQUARES = 3
_RECORD = ("record.messages", "record.events", "record.rate")
# How much the talk sounds like the description: the seconds read before and after the window, and the power of the
# number of lines by which the matching ones are divided. Players tell of an event just after it.
PRIOR = {"prior.reaction": (0, 30, 0.5), "prior.around": (180, 180, 0.5), "prior.hour": (1800, 1800, 1)}
PAPER = "own.window.paper"
_BY_ACTIVITY = (*CUES, *_RECORD[1:], *PRIOR, PAPER)
_Corner = tuple[int, ...] | None
Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class View:
    grid: Grid
    past_only: bool
    lead: int
    """Microseconds. The window is read as if it lay so much earlier."""
    reach: int

    @classmethod
    def of(cls, spec: Spec, grid: Grid) -> "View":
        lead, reach = microseconds(spec["lead_time"]), KINDS[spec["kind"]].reach(grid.span, spec)
        return cls(grid, spec["past_only"] or lead > 0, lead, round(reach * MICROSECONDS))

    @property
    def context(self) -> int:
        """How far before and after a window messages still count."""
        return max(_CONTEXT_SPANS * self.grid.span_us, _LEAST_CONTEXT)

    @property
    def extent(self) -> tuple[int, int]:
        """From the first stretch to the end of the last."""
        return -self.context, self.grid.span_us + (0 if self.past_only else self.context)

    @cached_property
    def stretches(self) -> dict[str, tuple[int, int]]:
        """Where each starts and ends, in microseconds from the window's start."""
        span, last = self.grid.span_us, self.extent[1]
        edges = {name: (int(start * span), int(end * span)) for name, (start, end) in _STRETCHES.items()}
        edges |= {"long_before": (-self.context, -2 * span), "long_after": (3 * span, span + self.context)}
        for name, length in _FLANKS.items():
            if 1.5 * span < length:
                edges |= {f"{name}_before": (-length, 0), f"{name}_after": (span, span + length)}
        return {name: (start, min(end, last)) for name, (start, end) in edges.items() if start < last}

    def starts(self, window: np.ndarray) -> np.ndarray:
        return window * self.grid.span_us // 2 - self.lead

    def runs(self, messages: Messages, windows: np.ndarray, size: int) -> Iterator[tuple[int, int, slice]]:
        """Ordered time windows in runs (the first, and one past the last), each with the rows that it reads."""
        span, done = self.grid.span_us, 0
        while done < len(windows):
            first = int(windows[done])
            ahead = min(int(np.searchsorted(messages.time, first * span // 2)) + size, len(messages) - 1)
            # A run is longer than its margins, or most of the work would go into those.
            end = max(2 * int(messages.time[ahead]) // span + 1, first + 6 * self.reach // span)
            done = int(np.searchsorted(windows, end))
            end = int(windows[done - 1]) + 1
            rows = messages.between(first * span // 2 - self.reach, (end + 1) * span // 2 + self.reach)
            yield first, end, rows
            messages.release()


def _kept(method: Method) -> Method:
    """Like functools.cache, but the answers go when their object does."""

    @wraps(method)
    def remembering(self: Any, *arguments: Hashable) -> Any:
        key = method, *arguments
        if key not in self.__dict__.setdefault("kept", {}):
            self.kept[key] = method(self, *arguments)
        return self.kept[key]

    return remembering  # type: ignore[return-value]


def feature_names(view: View, signals: list[str]) -> list[str]:
    grid = view.grid
    closest = [which for which in _CLOSEST if which != "next" or not view.past_only]
    names = _product(["own"], view.stretches, signals)
    names += _product(["own"], closest, [signal for signal in signals if signal in _OF_CLOSEST])
    scopes = ["own"]
    if grid.square or grid.by_speaker:
        scopes.append("world")
        names += _RECORD
        names += _product(["world"], view.stretches, signals)
    names += _product(scopes, closest, ["gap", "distance"] if grid.square else ["gap"])
    if grid.square:
        names += ["x", "y", *_product(["margin", "best_neighbour"], signals)]
    if grid.by_speaker and "words" in signals:
        names += _product(["named"], ["window", "wide"], ["messages", *CUES])
    return names


def _product(*parts: Iterable[str]) -> list[str]:
    return [".".join(name) for name in itertools.product(*parts)]


def signed_log1p(name: str, values: np.ndarray) -> np.ndarray:
    """Like a logarithm, for either sign."""
    if name in ("record.rate", *PRIOR):
        return np.log(values)
    size = np.abs(values)
    size *= 1 if name.startswith("record.") else 1 / UNIT
    size += 1
    np.log(size, out=size)
    return np.copysign(size, values, out=size)


class Surroundings:
    """A stretch of chat, with running sums of its signals along the tracks of each scope."""

    def __init__(self, signals: Signals, view: View, sampled: Positions | None = None) -> None:
        """If only some `sampled` windows will be described, the messages far from them need no sums."""
        self.signals, self.messages, self.view, self._sampled = signals, signals.messages, view, sampled

    @_kept
    def timeline(self, scope: str) -> Timeline:
        messages, grid, rows = self.messages, self.view.grid, np.arange(len(self.messages))
        if scope == "world":
            return Timeline.of({"world": messages.world}, rows)
        if scope == "named":
            rows, player = self.signals.mentions()
            return Timeline.of({"world": messages.world[rows], "speaker": player}, rows)
        rows = rows[grid.placed(messages)]
        timeline = Timeline.of(grid.places(messages, rows), rows, (0, -1))
        if self._sampled is None:
            return timeline
        starts, place = self.view.starts(self._sampled["time"]), timeline.lattice.keys(self._sampled)
        # Its own square is read through the whole context, and those at its corners during the window.
        corners = _CORNERS if grid.square else ()
        steps = [0, *(timeline.lattice.step(x=x, y=y) for x, y in corners)]
        edges = np.array([self.view.extent, *[(0, grid.span_us)] * len(corners)]).T
        tracks = find(timeline.tracks, place + np.array(steps)[:, None])
        return timeline.only(tracks, np.searchsorted(messages.time, starts + edges[..., None]))

    @_kept
    def rows(self, scope: str) -> np.ndarray:
        """The row of each entry, and one to spare."""
        return np.append(self.timeline(scope).rows, 0)

    @_kept
    def values(self, signal: str, activity: int) -> np.ndarray:
        return self.signals.values(signal, activity).astype(np.int32, copy=False)

    @_kept
    def running(self, scope: str, signal: str, activity: int) -> np.ndarray:
        """The sum before each entry. These may overflow, and their differences are still right."""
        sums = np.zeros(len(self.rows(scope)), np.int32)
        np.cumsum(self.values(signal, activity).take(self.rows(scope)[:-1]), dtype=np.int32, out=sums[1:])
        return sums


class Features:
    """Of some windows, which come in order of time and world. Values are float32, and come in `order`."""

    def __init__(
        self, around: Surroundings, windows: Positions, history: Callable[[Positions], np.ndarray]
    ) -> None:
        self._around, self._view, self._look_up = around, around.view, history
        self._found: dict[Hashable, dict[int, np.ndarray]] = {}
        # The world is the same for all windows of a moment.
        starts = run_starts(windows["time"]) | run_starts(windows["world"])
        self._moments = {axis: windows[axis][starts] for axis in ("time", "world")}
        # Along a track, every search and every read of a running sum lands close to the one before.
        place = around.timeline("own").lattice.keys(windows)
        self.order = stable_order(place)
        self._windows = {axis: values[self.order] for axis, values in windows.items()}
        self._moment = (np.cumsum(starts) - 1)[self.order]
        starts = run_starts(place := place[self.order])
        self._places, self._place = place[starts], np.cumsum(starts) - 1

    def __len__(self) -> int:
        return len(self.order)

    def get(self, name: str, activity: int, as_log: bool = False) -> np.ndarray:
        # Activities share the features that do not depend on them.
        number = activity if name.endswith(_BY_ACTIVITY) else 0
        return self._log(name, number) if as_log else self._feature(name, number)

    @_kept
    def _log(self, name: str, activity: int) -> np.ndarray:
        return signed_log1p(name, self._feature(name, activity))

    @_kept
    def _feature(self, name: str, activity: int) -> np.ndarray:
        match name.split("."):
            case [axis]:
                values = self._windows[axis]
            case ["record", what]:
                messages, events = self._history()[[0, 1 + activity]]
                # Events for each message, drawn toward a small constant where there are few of either.
                rate = (events + 1) / (messages + 30)
                values = {"messages": messages, "events": events, "rate": rate}[what]
            case ["prior", _]:
                (before, after, power), view = PRIOR[name], self._view
                edges = -before * MICROSECONDS, min(view.grid.span_us + after * MICROSECONDS, view.extent[1])
                matching = self._sum("own", edges, "prior", activity)
                lines = self._sum("own", edges, "messages", 0)
                values = (1 + matching / UNIT) / (1 + lines / UNIT) ** power
            case ["margin", signal]:
                inside = self._sum("own", self._view.stretches["window"], signal, activity)
                values = sum(self._corners(signal, activity), -inside)
            case ["best_neighbour", signal]:
                values = np.max(self._corners(signal, activity), axis=0)
            case [scope, which, signal] if which in _CLOSEST:
                values = self._of_closest(scope, which, signal, activity)
            case [scope, stretch, signal]:
                sums = self._sum(scope, self._view.stretches[stretch], signal, activity)
                values = self._spread(scope, sums.astype(np.float32))
        return values.astype(np.float32, copy=False)

    @_kept
    def _history(self) -> np.ndarray:
        return self._look_up(self._windows)

    def _spread(self, scope: str, values: np.ndarray) -> np.ndarray:
        return values.take(self._moment) if scope == "world" else values

    def _sum(
        self, scope: str, edges: tuple[int, int], signal: str, activity: int, corner: _Corner = None
    ) -> np.ndarray:
        running = self._around.running(scope, signal, activity)
        start, end = (self._entries(scope, edge, corner) for edge in edges)
        return running.take(end) - running.take(start)

    @_kept
    def _corners(self, signal: str, activity: int) -> list[np.ndarray]:
        """The four diagonal neighbours, which together cover the square and a margin of half its side."""
        window = self._view.stretches["window"]
        return [self._sum("own", window, signal, activity, corner) for corner in _CORNERS]

    def _of_closest(self, scope: str, which: str, signal: str, activity: int) -> np.ndarray:
        messages, view = self._around.messages, self._view
        row, exists = self._closest(scope, which)
        if signal == "gap":
            edge = view.starts(self._moments["time"]) + _CLOSEST[which][0] * view.grid.span_us
            edge = edge if scope == "world" else edge.take(self._moment)
            gap = np.where(exists, np.abs(messages.time.take(row) - edge), view.context)
            return self._spread(scope, gap * (UNIT / view.grid.span_us))
        if signal == "distance":
            x, y = (
                self._spread(scope, getattr(messages, axis).take(row) / view.grid.square)
                - (self._windows[axis] + 1) / 2
                for axis in "xy"
            )
            distance = np.fmin(np.sqrt(x * x + y * y), _FAR_SQUARES)
            return np.where(self._spread(scope, exists), distance, _FAR_SQUARES) * UNIT
        return self._around.values(signal, activity).take(row) * exists

    @_kept
    def _closest(self, scope: str, which: str) -> tuple[np.ndarray, np.ndarray]:
        """The message's row, and whether there is one within the context."""
        spans, back = _CLOSEST[which]
        entry = self._entries(scope, spans * self._view.grid.span_us, None) - back
        first, end = (self._entries(scope, edge, None) for edge in self._view.extent)
        return self._around.rows(scope).take(entry), (first <= entry) & (entry < end)

    @_kept
    def _entries(self, scope: str, edge: int, corner: _Corner) -> np.ndarray:
        """The first entry of each window's track that lies `edge` microseconds past its start, or later."""
        timeline, track = self._around.timeline(scope), self._tracks(scope, corner)
        row = self._rows_at(edge) if scope == "world" else self._rows_at(edge).take(self._moment)
        found = self._found.setdefault((scope, corner), {})
        closest = min(found, key=lambda other: abs(other - edge), default=None)
        found[edge] = timeline.seek(track, row, None if closest is None else found[closest])
        return found[edge]

    @_kept
    def _rows_at(self, edge: int) -> np.ndarray:
        return np.searchsorted(self._around.messages.time, self._view.starts(self._moments["time"]) + edge)

    @_kept
    def _tracks(self, scope: str, corner: _Corner) -> np.ndarray:
        timeline = self._around.timeline(scope)
        if scope == "world":
            return timeline.track(self._moments)
        if scope == "named" and (names := self._around.signals.names):
            return timeline.track(self._windows | {"speaker": names.of_speaker[self._windows["speaker"]]})
        # A lattice has a position to spare at each end, so no step leads round to another track.
        step = timeline.lattice.step(x=corner[0], y=corner[1]) if corner else 0
        return find(timeline.tracks, self._places + step).take(self._place)
