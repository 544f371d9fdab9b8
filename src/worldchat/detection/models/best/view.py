"""What a score may read: the stretches of chat around a window."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages
from worldchat.detection.models import KINDS
from worldchat.detection.models.specs import Spec
from worldchat.times import MICROSECONDS, microseconds

_CONTEXT_SPANS = 6
# Silence after a departure shows only over minutes, however short the span.
_LEAST_CONTEXT = microseconds("30min")
# Short windows also read so far to each side in one piece.
_FLANKS = {"minute": microseconds("1min"), "minutes": microseconds("5min")}
# Where each stretch starts and ends, in spans from the window's start.
_STRETCHES = {"earlier": (-2, -0.5), "before": (-0.5, 0), "first_half": (0, 0.5), "second_half": (0.5, 1)}
_STRETCHES |= {"after": (1, 1.5), "later": (1.5, 3), "window": (0, 1), "wide": (-0.5, 1.5)}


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
            yield (
                first,
                end,
                messages.between(first * span // 2 - self.reach, (end + 1) * span // 2 + self.reach),
            )
            messages.release()
