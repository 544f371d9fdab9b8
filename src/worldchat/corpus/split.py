"""The split: train on the past, leave a gap, and test on what follows. Or hold out whole worlds."""

import fnmatch
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages, usual_range
from worldchat.errors import WorldchatError
from worldchat.results.files import read_document, write_document
from worldchat.results.parts import Part
from worldchat.times import microseconds, to_microseconds, to_text


@dataclass(frozen=True)
class Fold:
    """Train is t < train_until; test is test_from <= t < test_until. Times are microseconds."""

    train_until: int
    test_from: int
    test_until: int | None
    worlds: Sequence[int] = field(default=(), hash=False)
    """If any, the worlds that are tested. The others train, and the times above leave out nothing."""

    def training_side(self, messages: Messages, events: Events) -> tuple[Messages, Events]:
        if self.worlds:
            trained_on = np.flatnonzero(~np.isin(events.world, self.worlds))
            return self._in_worlds(messages, False), events[trained_on]
        said = messages.until(self.train_until)
        return said, events.between(None, self.train_until).known_to(said)

    def tested_chat(self, messages: Messages) -> Messages:
        """What the test side is a stretch of."""
        return self._in_worlds(messages, True) if self.worlds else messages

    def test_side(self, messages: Messages) -> Messages:
        chat = self.tested_chat(messages)
        return chat[chat.between(*self.test)]

    def tested_events(self, events: Events) -> Events:
        return events[np.flatnonzero(np.isin(events.world, self.worlds))] if self.worlds else events

    def _in_worlds(self, messages: Messages, tested: bool) -> Messages:
        return messages.gather(np.flatnonzero(np.isin(messages.world, self.worlds) == tested))

    @property
    def test(self) -> tuple[int, int | None]:
        return self.test_from, self.test_until


@dataclass(frozen=True)
class Split:
    folds: list[Fold]
    reason: str | None = None
    """Why there are no folds."""

    def save(self, path: Path) -> None:
        write_document(path, {"folds": [vars(fold) for fold in self.folds], "reason": self.reason}, indent=1)

    @classmethod
    def load(cls, path: Path) -> "Split":
        stored = read_document(path)
        return cls([Fold(**fold) for fold in stored["folds"]], stored["reason"])


def split_by_time(
    time: np.ndarray,
    test_from: str = "auto",
    gap: str = "1d",
    folds: int | list[str] = 1,
    timezone: str = "UTC",
) -> Split:
    """`time` is the messages' ordered times."""
    if not len(time):
        return Split([], "the logs hold no messages.")
    width = microseconds(gap)
    if test_from == "auto":
        count = folds if isinstance(folds, int) else len(folds) + 1
        first = len(time) * 3 // 4 if count == 1 else len(time) // (count + 1)
        start = int(time[first])
        earliest, latest = usual_range(time)
        # The last bound keeps a lone early stamp from stretching the gap over the training side.
        width = min(width, (latest - earliest) // 20, max(0, start - int(time[first // 2]) - 1))
        if start - width <= earliest:
            return Split([], "the messages are too few, or too close in time, to split into train and test.")
    else:
        start = to_microseconds(test_from, timezone)
        if not time[0] < start - width or time[-1] < start:
            empty = "test" if time[-1] < start else "training"
            raise WorldchatError(
                f"split.test_from: {test_from} with a gap of {gap} leaves the {empty} side empty: the logs run "
                f"from {to_text(time[0], timezone)} to {to_text(time[-1], timezone)} ({timezone}). "
                "Set split.test_from to auto, or to a date in that range."
            )
    tested = time[np.searchsorted(time, start) :]
    if isinstance(folds, int):
        later = {int(tested[len(tested) * i // folds]) for i in range(1, folds)} - {int(tested[0])}
    else:
        later = {to_microseconds(date, timezone) for date in folds}
        if not np.diff([0, *np.searchsorted(tested, sorted(later)), len(tested)]).all():
            raise WorldchatError(
                f"split.folds: these dates leave a fold without messages. The test side runs from "
                f"{to_text(start, timezone)} to {to_text(time[-1], timezone)} ({timezone}). "
                "List dates in that range with chat between them, or give a number."
            )
    starts = [start, *sorted(later)]
    return Split(
        [Fold(begin - width, begin, end) for begin, end in zip(starts, [*starts[1:], None], strict=True)]
    )


def split_by_world(messages: Messages, events: Events, patterns: Sequence[str] = ()) -> Split:
    """Tests the worlds that fit these names or globs. Without any, a quarter of them, drawn by their names."""
    names = messages.worlds
    if len(names) < 2:
        raise WorldchatError("split.by: world needs two worlds or more, and the chat has one. Split by time.")
    tested = set() if patterns else set(sorted(names, key=lambda name: zlib.crc32(name.encode()))[::4])
    for pattern in patterns:
        if not (fitting := [name for name in names if name == pattern or fnmatch.fnmatchcase(name, pattern)]):
            some = ", ".join(map(repr, names[:8]))
            raise WorldchatError(f"split.test_worlds: no world with chat fits {pattern!r}. Some are: {some}.")
        tested.update(fitting)
    if len(tested) == len(names):
        raise WorldchatError(
            "split.test_worlds: they fit every world, and leave none to train on. Name fewer."
        )
    first, last = min(messages.time[0], events.time[0]), max(messages.time[-1], events.time[-1])
    worlds = [number for number, name in enumerate(names) if name in tested]
    return Split([Fold(int(last) + 1, int(first), None, worlds)])


@dataclass(frozen=True)
class Portion:
    number: int
    fold: Fold
    grid: Grid
    first: int | None = None
    end: int | None = None
    """Its own time windows: the first, and one past the last. None at the fold's own edges."""

    def times(self, context: int = 0) -> tuple[int, int | None]:
        """The time of its own windows and of the one next to them, which a peak has to beat, within the fold."""
        start, end = self.fold.test
        if self.first is not None:
            start = max(start, self._start_of(self.first - 1) - context)
        if self.end is not None:
            reached = self._start_of(self.end + 2) + context
            end = reached if end is None else min(end, reached)
        return start, end

    def rows(self, messages: Messages, context: int = 0) -> slice:
        return messages.between(*self.times(context))

    def _start_of(self, window: int) -> int:
        return -(-window * self.grid.span_us // 2)


def portions(part: Part, folds: Sequence[Fold], grid: Grid) -> Iterator[Portion]:
    start, end = -math.inf if part.start is None else part.start, math.inf if part.end is None else part.end
    for number, fold in enumerate(folds):
        until = math.inf if fold.test_until is None else fold.test_until
        if start < until and fold.test_from < end:
            first = 2 * int(start) // grid.span_us if fold.test_from < start else None
            yield Portion(number, fold, grid, first, 2 * int(end) // grid.span_us if end < until else None)
