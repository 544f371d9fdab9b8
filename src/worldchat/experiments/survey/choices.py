"""Settings that suit the logs. They come from counts of events and windows, never from a model's score."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid, distinct
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.durations import MICROSECONDS, seconds

NEAR = "5min"
"""An event has chat near it when a window of this length holds both."""
FEWEST_EVENTS = 10
# Each list is in order of preference.
_SPANS = ("2min", "10min", "30s", "5min", "1min", "10s", "30min", "4s", "2h", "2s", "6h", "2d")
_FORENSIC_SPANS = ("1min", "3min", "10min", "20s", "30min", "10s", "90min", "4s", "6h", "2d")
_SQUARES = (4, 8, 2, 16)
_MOST_TYPES, _MOST_ACTIVITIES, _SWEPT = 6, 8, 3
# Of the windows with chat, no more than the first share should hold an event, and no more than the second may.
_SHARES = (0.7, 0.9)
_FEW_EVENTS, _FEW_MESSAGES, _MANY_MESSAGES, _FOLDS = 200, 5000, 500_000, 5


@dataclass(frozen=True)
class Activity:
    settings: dict[str, Any]
    events: Events
    heard: int
    """How many of its events have chat near them."""


@dataclass(frozen=True)
class Choices:
    activities: list[Activity]
    grids: list[dict[str, Any]]
    forensic_spans: list[str]
    folds: int
    map_square: float | None
    """None without coordinates."""
    passed_over: list[str]
    """Types of event that are no activity, each with the reason."""


def choose(messages: Messages, events: Events) -> Choices:
    unit = _map_square(messages)
    windows = _Windows(_thinned(messages), events)
    candidates = _candidates(messages, events)
    squares = [None, *(unit * times for times in _SQUARES)] if unit else [None]
    usable, passed_over = [], []
    for activity in candidates:
        reason = None
        if activity.heard < FEWEST_EVENTS:
            reason = f"only {activity.heard} with chat near"
        elif not any(
            windows.fits(Grid(seconds(s), q), [activity], _SHARES[1]) for q in squares for s in windows.spans
        ):
            reason = "in nearly every window"
        if reason is None:
            usable.append(activity)
        elif len(activity.settings) == 2:
            passed_over.append(f"{activity.settings['type']} ({reason})")
    types = [activity for activity in usable if len(activity.settings) == 2][:_MOST_TYPES]
    chosen = (types + [activity for activity in usable if len(activity.settings) > 2])[:_MOST_ACTIVITIES]
    heard = [activity.heard for activity in chosen] or [_FEW_EVENTS]
    rarest = min(heard) if len(messages) < _MANY_MESSAGES else max(heard)
    folds = _FOLDS if len(messages) < _FEW_MESSAGES or rarest < _FEW_EVENTS else 1
    return Choices(
        chosen, windows.grids(chosen, unit), windows.forensic_spans(chosen), folds, unit, passed_over
    )


def _map_square(messages: Messages) -> float | None:
    """A round size that cuts the inhabited land into 8 to 64 strips, by how much chat there is to fill them."""
    placed = np.isfinite(messages.x)
    if not placed.any():
        return None
    axes = np.stack([messages.x[placed], messages.y[placed]]).astype(float)
    low, high = np.quantile(axes, [0.02, 0.98], axis=1, method="nearest")
    if not (width := float((high - low).max())):
        return None
    size = width / np.clip(math.sqrt(placed.sum() / 100), 8, 64)
    power = 10.0 ** math.floor(math.log10(size))
    size = min((step * power for step in (1, 2, 5, 10)), key=lambda nice: abs(math.log(nice / size)))
    # Squares overlap by half, so on whole numbers a smaller one only repeats its neighbour.
    return float(f"{max(size, 2) if (axes % 1 == 0).all() else size:.1g}")


def _thinned(messages: Messages) -> Messages:
    """Twenty stretches of a long log tell as well as all of it how full its windows are."""
    if len(messages) <= _MANY_MESSAGES:
        return messages
    starts = np.linspace(0, len(messages), 20, endpoint=False).astype(np.int64)
    return messages[(starts[:, None] + np.arange(_MANY_MESSAGES // 20)).ravel()]


def _candidates(messages: Messages, events: Events) -> list[Activity]:
    """Each type of event, and its larger parties and commonest names, those with the most chat first."""
    heard = np.zeros(len(events), bool)
    heard[Groups.of(messages, Grid(seconds(NEAR))).holding(events)[0]] = True
    counts = np.bincount(events.type[heard].astype(np.int64), minlength=len(events.types))
    found, taken = [], set[str]()
    for kind in np.argsort(-counts, kind="stable")[: 2 * _MOST_TYPES]:
        own = events[np.flatnonzero(heard & (events.type == kind))]
        for suffix, narrowing in [("", {}), *_narrowings(own)]:
            settings = {
                "name": _name(events.types[kind] + suffix, taken),
                "type": events.types[kind],
            } | narrowing
            found.append(Activity(settings, events.of(settings), len(own.of(settings))))
    return sorted(found, key=lambda activity: "names" in activity.settings)


def _narrowings(events: Events) -> Iterator[tuple[str, dict[str, Any]]]:
    """Those that leave enough events, and differ enough from the whole."""
    wider = len(events)
    for party in (3, 5, 7):
        if 3 * FEWEST_EVENTS <= (count := int((events.party >= party).sum())) <= 0.8 * wider:
            wider = count
            yield str(party), {"min_party": party}
    counts = np.bincount(events.name.astype(np.int64), minlength=1)
    for name in np.argsort(-counts, kind="stable")[:1]:
        if (
            max(3 * FEWEST_EVENTS, len(events) / 10) <= counts[name] <= 0.8 * len(events)
            and events.names[name]
        ):
            yield f" {events.names[name]}", {"names": [events.names[name]]}


def _name(text: str, taken: set[str]) -> str:
    name = stem = re.sub(r"[\W_]+", "_", text.lower()).strip("_")[:40] or "event"
    while name in taken:
        name = f"{stem}_{len(taken)}" if name == stem else f"{name}_"
    taken.add(name)
    return name


class _Windows:
    """Counts the windows that hold an activity, on one grid after the other."""

    def __init__(self, messages: Messages, events: Events) -> None:
        self._groups = cache(lambda grid: Groups.of(messages, grid))
        # A window is at least two ticks of the coarser clock long.
        tick = max(_tick(messages.time), _tick(events.time), _tick(events.time + MICROSECONDS))
        self.spans, self._forensic_spans = (
            [span for span in spans if seconds(span) >= 2 * tick] for spans in (_SPANS, _FORENSIC_SPANS)
        )

    def fits(self, grid: Grid, activities: list[Activity], share: float) -> bool:
        """Whether each activity is in some windows and out of enough, and squares lose few of its events."""
        groups = self._groups(grid)
        for activity in activities:
            held, positive = map(distinct, groups.holding(activity.events))
            if not 0 < len(positive) <= share * len(groups):
                return False
            anywhere = distinct(self._groups(Grid(grid.span)).holding(activity.events)[0])
            if len(held) < min(FEWEST_EVENTS, activity.heard / 2) or len(held) < len(anywhere) / 10:
                return False
        return True

    def grids(self, activities: list[Activity], unit: float | None) -> list[dict[str, Any]]:
        """A few of time alone and a few with squares. They suit all activities, if any do."""
        sizes = [float(f"{unit * times:.6g}") for times in _SQUARES] if unit else []
        # Sizes and spans change together, so that the first few grids differ in both.
        pairs = sorted(
            np.ndindex(len(sizes), len(self.spans)), key=lambda pair: (max(pair), abs(pair[0] - pair[1]))
        )
        families: list[list[tuple[float | None, str]]] = [
            [(sizes[size], self.spans[span]) for size, span in pairs],
            [(None, span) for span in self.spans],
        ]
        chosen = []
        for family in families if activities else []:
            for share in _SHARES:
                fitting = (
                    pair for pair in family if self.fits(Grid(seconds(pair[1]), pair[0]), activities, share)
                )
                if best := [pair for _, pair in zip(range(_SWEPT), fitting, strict=False)]:
                    chosen += best
                    break
        for activity in activities:
            for square, span in [*chosen, *families[1], *families[0]]:
                if self.fits(Grid(seconds(span), square), [activity], _SHARES[1]):
                    chosen += [] if (square, span) in chosen else [(square, span)]
                    break
        return [
            {"square": square, "span": span} if square else {"span": span} for square, span in chosen
        ] or [{"span": self.spans[0]}]

    def forensic_spans(self, activities: list[Activity]) -> list[str]:
        """Spans at which those who speak around an event include both participants and others."""

        def mixed(span: str) -> bool:
            groups = self._groups(Grid(seconds(span), by_speaker=True))
            labels = (groups.labels(a.events)[groups.judged(a.events)] for a in activities)
            return any(min(positive.sum(), (~positive).sum()) >= FEWEST_EVENTS for positive in labels)

        spans = [span for _, span in zip(range(_SWEPT), filter(mixed, self._forensic_spans), strict=False)]
        return sorted(spans, key=seconds) or self._forensic_spans[:1]


def _tick(times: np.ndarray) -> int:
    """The seconds between the stamps that a clock can give."""
    ticks = (
        tick for tick in (86400, 3600, 60) if len(times) >= 5 and not (times % (tick * MICROSECONDS)).any()
    )
    return next(ticks, 1)
