"""What a score may read: the stretch of chat around a window."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages
from worldchat.detection.models.specs import Spec
from worldchat.times import microseconds

_CONTEXT_SPANS = 6
# Silence after a departure shows only over minutes, however short the span.
_LEAST_CONTEXT = microseconds("30min")
_PART = 1 << 15


@dataclass(frozen=True)
class View:
    grid: Grid
    past_only: bool = False
    lead: int = 0
    """Microseconds. The window is read as if it lay so much earlier."""

    @classmethod
    def of(cls, spec: Spec, grid: Grid) -> "View":
        lead = microseconds(spec["lead_time"])
        return cls(grid, spec["past_only"] or lead > 0, lead)

    @property
    def context(self) -> int:
        """How far before and after a window messages still count."""
        return max(_CONTEXT_SPANS * self.grid.span_us, _LEAST_CONTEXT)

    def starts(self, window: np.ndarray) -> np.ndarray:
        return window * self.grid.span_us // 2 - self.lead

    def parts(self, messages: Messages) -> Iterator[tuple[int, int, slice]]:
        """Runs of time windows (the first, and one past the last), each with the rows that they read."""
        if not len(messages):
            return
        span = self.grid.span_us
        # A part is no shorter than its context, or most of the work would go into the margins.
        least = 4 * self.context // span
        first, last = (2 * int(time) // span for time in messages.time[[0, -1]])
        first -= 1
        while first <= last:
            ahead = min(int(np.searchsorted(messages.time, first * span // 2)) + _PART, len(messages) - 1)
            end = max(2 * int(messages.time[ahead]) // span + 1, first + least)
            start, stop = self.starts(np.array([first, end])).tolist()
            yield (
                first,
                end,
                messages.between(start - self.context - span, stop + self.lead + span + self.context),
            )
            first = end
