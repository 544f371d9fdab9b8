"""Settings that suit the logs. They come from counts of events and windows, never from a model's score."""

import itertools
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct
from worldchat.corpus.split import split_by_time
from worldchat.regions.places import infer_places
from worldchat.times import MICROSECONDS, seconds, spell, to_microseconds, to_text

# Into how many strips a square cuts the inhabited land, in order of preference.
_STRIPS = (8, 16, 4, 32, 2)
# The papers' radius is about this part of their world's width.
_EARSHOT = 1 / 40
# The papers' 100 clusters would leave a small map in crumbs, with nearly all of it in no region.
_SQUARES_A_CLUSTER, _CLUSTERS = 40, (10, 100)
_SOON = 140 * MICROSECONDS
NEAR = "5min"
"""An event has chat near it when a window of this length holds both."""
FEWEST_EVENTS = 10
# Each list is in order of preference.
_SPANS = ("2min", "10min", "30s", "5min", "1min", "10s", "30min", "4s", "2h", "2s", "6h", "2d")
_FORENSIC_SPANS = ("1min", "3min", "10min", "20s", "30min", "10s", "90min", "4s", "6h", "2d")
_MOST_TYPES, _MOST_ACTIVITIES, _SWEPT = 6, 8, 3
# Two types are nearly the same if they share this much of their moments. A subset may be no more than the second.
_SAME_MOMENTS, _SUBSET = 0.6, 0.5
# Of the windows with chat, no more than the first share should hold an event, and no more than the second may.
_SHARES = (0.7, 0.9)
_FEW_EVENTS, _FEW_MESSAGES, _MANY_MESSAGES, _FOLDS = 200, 5000, 500_000, 5

# What happens on every server all day, and says nothing of what the players did there.
_ROUTINE = re.compile(
    r"(?i)(?:player[ _]?)?(?:join(?:ed)?|leave|left|quit|(?:re|dis)?connect(?:ed)?|log[ _]?(?:in|out|on|off)"
    r"|lag|crash|restart|(?:auto)?save|afk|(?:re)?spawn)"
)
# Types whose names hold these come first, in this order.
_DEEDS = ("kill", "fight", "death", "build")
# The built-in description that `best` starts from, for types whose names hold these.
_SOUNDS_LIKE = {
    "fight|kill|attack|duel|pvp|combat": "fights",
    "death|died": "deaths",
    "trade|shop|sale": "trades",
}
# Those that are found without events. Lines of the first three are flagged.
_DESCRIBED = ("abuse", "threats", "accusations", "fights", "trades", "calls_for_help")

Window = tuple[float | None, str]
"""A square, if any, and a span."""


@dataclass(frozen=True)
class Scale:
    """Lengths in the logs' own units, from how far the chat's coordinates reach."""

    squares: list[float]
    """For detection, in order of preference."""
    map_square: float
    clusters: int
    radius: float


def scale_of(messages: Messages) -> Scale | None:
    """None where the chat has no coordinates, or all in one spot. A few far-off messages change nothing."""
    placed = messages[np.flatnonzero(np.isfinite(messages.x))]
    if not len(placed):
        return None
    points = np.stack([placed.x, placed.y]).astype(float)
    low, high = np.quantile(points, [0.02, 0.98], axis=1, method="nearest")
    if not 0 < (width := float((high - low).max())) < math.inf:
        return None
    # Squares overlap by half, so on whole numbers one under 2 only repeats its neighbour.
    smallest = 2 if (points % 1 == 0).all() else 0
    squares = dict.fromkeys(_rounded(max(width / strips, smallest)) for strips in _STRIPS)
    map_strips = np.clip(math.sqrt(len(placed) / 100), 12, 64)
    radius = max(width * _EARSHOT, _usual_step(placed, points), 1.5 * smallest)
    map_square = _rounded(max(width / map_strips, smallest))
    inhabited = len(np.unique(np.floor(points[0] / map_square) + 1j * np.floor(points[1] / map_square)))
    clusters = int(np.clip(inhabited // _SQUARES_A_CLUSTER, *_CLUSTERS))
    return Scale(list(squares), map_square, clusters, _rounded(radius))


def _usual_step(messages: Messages, points: np.ndarray) -> float:
    """How far players move between messages that follow soon. A smaller radius would part them from themselves."""
    order = np.lexsort((messages.speaker, messages.world))
    same = (np.diff(messages.speaker[order]) == 0) & (np.diff(messages.world[order]) == 0)
    steps = np.hypot(*np.diff(points[:, order]))[same & (np.diff(messages.time[order]) <= _SOON)]
    return float(np.quantile(steps, 0.75, method="nearest")) if len(steps) else 0


def _rounded(length: float) -> float:
    rounded = float(f"{length:.1g}")
    return int(rounded) if rounded >= 1 else rounded


@dataclass(frozen=True)
class Candidate:
    """An activity that might be detected."""

    settings: dict[str, Any]
    events: Events
    near_chat: int
    """How many of its events have chat near them."""

    @property
    def is_whole_type(self) -> bool:
        return "min_party" not in self.settings


@dataclass(frozen=True)
class Choices:
    activities: list[Candidate]
    described: dict[str, str]
    """Under an activity's name, each built-in description that none of those starts from."""
    grids: list[dict[str, Any]]
    forensic_spans: list[str]
    split: dict[str, Any]
    scale: Scale | None
    """None without coordinates."""
    map: dict[str, Any]
    """Its settings. Unlike `scale`, they count the places that are inferred from events."""
    passed_over: list[str]
    """Types of event that are no activity, each with the reason."""


def choose(messages: Messages, events: Events, timezone: str, one_map: bool = True) -> Choices:
    """`one_map` says that the worlds share their ground, as matches do and Minecraft's dimensions do not."""
    sampled = _sampled(messages)
    located, map_worlds = infer_places(sampled, events).given_to(sampled), {}
    placed = located.world[np.isfinite(located.x)].astype(np.int64)
    drawn = np.arange(len(sampled))
    if not one_map and len(distinct(placed)) > 1:
        drawn = np.flatnonzero(sampled.world == (busiest := int(np.bincount(placed).argmax())))
        map_worlds = {"worlds": [messages.worlds[busiest]]}
    scale, ground = scale_of(sampled[drawn]), scale_of(located[drawn])
    map_settings = {"square": ground.map_square, "clusters": ground.clusters} | map_worlds if ground else {}
    windows = _Windows(sampled, events, scale.squares if scale else [])
    usable: list[Candidate] = []
    passed_over = [f"{kind} (routine)" for kind in events.types if _ROUTINE.fullmatch(kind)]
    for activity in _candidates(messages, events):
        reason = None
        if activity.near_chat < FEWEST_EVENTS:
            reason = f"{activity.near_chat} with chat near, of {FEWEST_EVENTS} needed"
        elif twin := next((other for other in usable if _nearly_the_same(activity, other)), None):
            reason = f"nearly the same as {twin.settings['name']}"
        elif windows.first_fit(activity, []) is None:
            reason = "in nearly every window"
        if reason is None:
            usable.append(activity)
        elif activity.is_whole_type:
            passed_over.append(f"{activity.settings['type']} ({reason})")
    types = [activity for activity in usable if activity.is_whole_type][:_MOST_TYPES]
    chosen = (types + [activity for activity in usable if not activity.is_whole_type])[:_MOST_ACTIVITIES]
    near_chat = [activity.near_chat for activity in chosen] or [_FEW_EVENTS]
    rarest = min(near_chat) if len(messages) < _MANY_MESSAGES else max(near_chat)
    folds = _FOLDS if len(messages) < _FEW_MESSAGES or rarest < _FEW_EVENTS else 1
    grids, spans = windows.grids(chosen), windows.forensic_spans(chosen)
    gap = max(["1h", *spans, *(grid["span"] for grid in grids)], key=seconds)
    split = dated_split(messages.time, gap, folds if chosen else 1, timezone)
    started, taken = (
        {activity.settings.get(key, "") for activity in chosen} for key in ("sounds_like", "name")
    )
    described = {_name(name, taken): name for name in _DESCRIBED if name not in started}
    return Choices(chosen, described, grids, spans, split, scale, map_settings, passed_over)


def _nearly_the_same(one: Candidate, other: Candidate) -> bool:
    """As deaths and kills are where only players kill."""
    times = one.events.time, other.events.time
    return len(np.intersect1d(*times)) >= _SAME_MOMENTS * len(np.union1d(*times))


def dated_split(time: np.ndarray, gap: str, folds: int, timezone: str) -> dict[str, Any]:
    """Today's `auto` split as dates, so that it stays put, and no model is trained again, when logs are added."""
    whole_seconds = time - time % MICROSECONDS
    found = split_by_time(whole_seconds, "auto", gap, folds).folds
    if not found:
        return {"test_from": "auto", "gap": gap}
    first, *later = (_date(fold.test_from, timezone) for fold in found)
    width = (found[0].test_from - found[0].train_until) // MICROSECONDS
    width -= width % 60 if width > 600 else 0
    return {"test_from": first, "gap": spell(width)} | ({"folds": later} if later else {})


def _date(time: int, timezone: str) -> str:
    """In local time, unless the clocks went back and it came twice."""
    local = to_text(time, timezone)
    return local if to_microseconds(local, timezone) == time else f"{to_text(time)}Z"


def _sampled(messages: Messages) -> Messages:
    """Twenty stretches of a long log tell as well as all of it how full its windows are."""
    if len(messages) <= _MANY_MESSAGES:
        return messages
    starts = np.linspace(0, len(messages), 20, endpoint=False).astype(np.int64)
    return messages[(starts[:, None] + np.arange(_MANY_MESSAGES // 20)).ravel()]


def _candidates(messages: Messages, events: Events) -> list[Candidate]:
    """Each type of event, and kills by larger parties, those that matter most first."""
    near_chat = np.zeros(len(events), bool)
    near_chat[Groups.of(messages, Grid(seconds(NEAR))).holding(events)[0]] = True
    found, taken = [], set[str]()
    for kind in _by_interest(events, near_chat)[: 2 * _MOST_TYPES]:
        near = events[np.flatnonzero(near_chat & (events.type == kind))]
        name = events.types[kind]
        suits = [
            {"sounds_like": own} for words, own in _SOUNDS_LIKE.items() if re.search(words, name.lower())
        ]
        for party in [0, *_larger_parties(near)[: "kill" in name.lower()]]:
            settings: dict[str, Any] = {"name": _name(f"{name}{party or ''}", taken), "type": name}
            settings |= ({"min_party": party} if party else {}) | next(iter(suits), {})
            found.append(Candidate(settings, events.of(settings), len(near.of(settings))))
    return found


def _by_interest(events: Events, near_chat: np.ndarray) -> list[int]:
    """Deeds that every game has, then what players did together, then alone, then what nobody did."""

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(events.type[near_chat & chosen].astype(np.int64), minlength=len(events.types))

    near, by_players, together = (count(events.party >= party) for party in (0, 1, 2))

    def rank(kind: int) -> tuple[bool, int, bool, bool, int]:
        name = events.types[kind].lower()
        deed = next((place for place, word in enumerate(_DEEDS) if word in name), len(_DEEDS))
        alone, by_nobody = (2 * counts[kind] < near[kind] for counts in (together, by_players))
        return near[kind] < FEWEST_EVENTS, deed, alone, by_nobody, -near[kind]

    return sorted((kind for kind, name in enumerate(events.types) if not _ROUTINE.fullmatch(name)), key=rank)


def _larger_parties(kills: Events) -> list[int]:
    """The sizes that leave enough of them, and differ enough from the whole."""
    # Two is what tells a kill of a player from that of a monster, which is worth a try with fewer.
    fewest = {party: FEWEST_EVENTS * (1 if party == 2 else 3) for party in (2, 3, 5, 7)}
    return [
        party for party in fewest if fewest[party] <= (kills.party >= party).sum() <= _SUBSET * len(kills)
    ]


def _name(text: str, taken: set[str]) -> str:
    name = stem = re.sub(r"[\W_]+", "_", text.lower()).strip("_")[:40] or "event"
    while name in taken:
        name = f"{stem}_{len(taken)}" if name == stem else f"{name}_"
    taken.add(name)
    return name


class _Windows:
    """Counts the windows that hold an activity, on one grid after the other."""

    def __init__(self, messages: Messages, events: Events, squares: list[float]) -> None:
        self._groups = lru_cache(24)(lambda grid: Groups.of(messages, grid))
        # A window is at least two ticks of the coarser clock long.
        tick = max(map(_resolution, (messages.time, events.time, events.time + MICROSECONDS)))
        spans, self._forensic_spans = (
            [span for span in listed if seconds(span) >= 2 * tick] for listed in (_SPANS, _FORENSIC_SPANS)
        )
        # Squares and spans change together, so that the first few grids differ in both.
        pairs = sorted(np.ndindex(len(squares), len(spans)), key=lambda at: (max(at), abs(at[0] - at[1])))
        self._with_squares: list[Window] = [(squares[square], spans[span]) for square, span in pairs]
        self._time_alone: list[Window] = [(None, span) for span in spans]

    def _fits(self, window: Window, activities: list[Candidate], share: float) -> bool:
        """Whether each activity is in some windows and out of enough, and squares lose few of its events."""
        grid = Grid(seconds(window[1]), window[0])
        groups = self._groups(grid)
        for activity in activities:
            held, positive = map(distinct, groups.holding(activity.events))
            if not 0 < len(positive) <= share * len(groups):
                return False
            located = activity.events[np.arange(len(activity.events))[grid.placed(activity.events)]]
            anywhere = distinct(self._groups(Grid(grid.span)).holding(located)[0])
            if len(held) < min(FEWEST_EVENTS, activity.near_chat / 2) or len(held) < len(anywhere) / 3:
                return False
        return True

    def first_fit(self, activity: Candidate, preferred: list[Window]) -> Window | None:
        windows = [*preferred, *self._time_alone, *self._with_squares]
        return next((window for window in windows if self._fits(window, [activity], _SHARES[-1])), None)

    def grids(self, activities: list[Candidate]) -> list[dict[str, Any]]:
        """A few with squares and a few of time alone that suit all activities, and one for any left without."""
        chosen: list[Window] = []
        for family in (self._with_squares, self._time_alone) if activities else ():
            for share in _SHARES:
                fitting = (window for window in family if self._fits(window, activities, share))
                if best := list(itertools.islice(fitting, _SWEPT)):
                    chosen += best
                    break
        for activity in activities:
            if (window := self.first_fit(activity, chosen)) and window not in chosen:
                chosen.append(window)
        if not any(square for square, _ in chosen):
            fitting = (w for a in activities for w in self._with_squares if self._fits(w, [a], _SHARES[-1]))
            chosen += itertools.islice(fitting, 1)
        return [{"square": square, "span": span} if square else {"span": span} for square, span in chosen]

    def forensic_spans(self, activities: list[Candidate]) -> list[str]:
        """Spans at which those who speak around an event include both participants and others."""
        activities = [activity for activity in activities if activity.events.party.any()]
        if not activities:
            return []

        def mixed(span: str) -> bool:
            groups = self._groups(Grid(seconds(span), by_speaker=True))
            labels = (groups.labels(a.events)[groups.judged(a.events)] for a in activities)
            return any(min(positive.sum(), (~positive).sum()) >= FEWEST_EVENTS for positive in labels)

        spans = itertools.islice(filter(mixed, self._forensic_spans), _SWEPT)
        return sorted(spans, key=seconds) or self._forensic_spans[:1]


def _resolution(times: np.ndarray) -> int:
    """The seconds between the stamps that a clock can give."""
    ticks = (86400, 3600, 60) if len(times) >= 5 else ()
    return next((tick for tick in ticks if not (times % (tick * MICROSECONDS)).any()), 1)
