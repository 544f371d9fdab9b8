"""Stretches of time, as users type them and as addresses hold them."""

import datetime
import re
import zoneinfo
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from worldchat.errors import WorldchatError
from worldchat.times import MICROSECONDS, seconds, to_microseconds, to_text

_TYPED = re.compile(r"(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?(?:\.\d+)?(Z|[+-]\d\d:\d\d)?)?")
_DAY = 86400
_BAR_LENGTHS = ["1s", "10s", "1min", "5min", "20min", "1h", "3h", "6h", "1d", "2d", "7d", "30d"]


@dataclass(frozen=True)
class Period:
    """From `start` up to but not including `end`, in microseconds."""

    start: int
    end: int
    timezone: str

    def typed(self, first: str | None, last: str | None) -> "Period":
        """The period that a user typed, with its last day or minute included. This one lends a missing end."""
        start = _bounds(first, self.timezone)[0] if first else None
        end = _bounds(last, self.timezone)[1] if last else None
        if start is None:
            start = self.start if end is None or end > self.start else self.days(end - 1, end - 1).start
        if end is None:
            end = self.end if start < self.end else self.days(start, start).end
        if start >= end:
            raise WorldchatError(f"The dates end ({last}) before they begin ({first}). Swap them.")
        return Period(start, end, self.timezone)

    def days(self, first: int, last: int) -> "Period":
        """The whole days that hold these two moments."""
        start, end = (self.local(moment).date() for moment in (first, last))
        return Period(self._midnight(start), self._midnight(end + datetime.timedelta(1)), self.timezone)

    def shifted(self, moment: int, days: int) -> int:
        """The start of the day that is so many days after this moment's."""
        return self._midnight(self.local(moment).date() + datetime.timedelta(days))

    def local(self, moment: int) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(moment // MICROSECONDS, zoneinfo.ZoneInfo(self.timezone))

    @property
    def whole_days(self) -> int:
        """How many days it is, or 0 if it starts or ends within one."""
        if self != self.days(self.start, self.end - 1):
            return 0
        return round((self.end - self.start) / MICROSECONDS / _DAY)

    @property
    def texts(self) -> tuple[str, str]:
        """What to type for this period."""
        length = 10 if self.whole_days else 19 if (self.start % 60e6 or self.end % 60e6) else 16
        return self._text(self.start, length), self._text(self.end - 1, length)

    @property
    def label(self) -> str:
        first, last = self.texts
        return first if first == last else f"{first} to {last.removeprefix(first[:10] + ' ')}"

    def rows(self, times: np.ndarray) -> slice:
        """The part of a sorted array that lies in it."""
        return slice(*np.searchsorted(times, [self.start, self.end]).tolist())

    def bars(self, most: int) -> tuple[np.ndarray, float]:
        """The edges of about `most` bars at most, at round times of the logs' clock, and a bar's seconds."""
        needed = (self.end - self.start) / MICROSECONDS / most
        length = next((s for s in map(seconds, _BAR_LENGTHS) if s >= needed), (needed // _DAY + 1) * _DAY)
        if length >= _DAY:
            days = (self.local(self.end - 1).date() - self.local(self.start).date()).days
            inner = [self.shifted(self.start, day) for day in range(0, days + 1, int(length // _DAY))]
        else:
            step, midnight = int(length * MICROSECONDS), self.shifted(self.start, 0)
            inner = list(range(self.start - (self.start - midnight) % step, self.end, step))
        return np.array([self.start, *inner[1:], self.end]), length

    def timeline(self, times: np.ndarray, most: int = 70) -> dict[str, Any]:
        """Its bars as `periods`, their `length`, and the `counts` of these sorted times in each."""
        edges, length = self.bars(most)
        periods = [Period(start, end, self.timezone) for start, end in pairwise(edges.tolist())]
        return {"length": length, "periods": periods, "counts": np.diff(times.searchsorted(edges)).tolist()}

    def _midnight(self, day: datetime.date) -> int:
        return to_microseconds(day.isoformat(), self.timezone)

    def _text(self, moment: int, length: int) -> str:
        local = self.local(moment)
        # When the clocks go back, an hour comes twice.
        offset = local.isoformat()[19:] if local.fold and length > 10 else ""
        return to_text(moment, self.timezone)[:length] + offset


def _bounds(text: str, timezone: str) -> tuple[int, int]:
    """The start and the end of the day, minute or second that was typed."""
    try:
        if (typed := _TYPED.fullmatch(text.strip())) and "1000" < typed[1] < "9000":
            start = to_microseconds(typed[0], timezone)
            if typed[2]:
                return start, start + (1 if typed[3] else 60) * MICROSECONDS
            return start, Period(start, start, timezone).shifted(start, 1)
    except ValueError:
        pass
    raise WorldchatError(f"{text!r} is not a date. Write it like 2024-03-31, or like 2024-03-31 20:15.")
