"""What a part holds of each fold's test side under a grid: its own windows, and a margin of its neighbours'."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Fold
from worldchat.results.parts import Part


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
