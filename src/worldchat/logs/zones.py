"""From a log's local clock to UTC."""

import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column
from worldchat.logs.stamps import DAY, EPOCH
from worldchat.times import MICROSECONDS

_MINUTE = 60 * MICROSECONDS
# Lines may be this far out of order without the clocks having gone back.
_JITTER = _MINUTE
_TIME_OF_DAY = r"(?:^|[ T])\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?i: ?[ap]m)?"


class Clock:
    """Follows one file. An hour that happens twice is told apart by the order of the lines."""

    def __init__(self, zone: str) -> None:
        self.zone = None if zone == "UTC" else ZoneInfo(zone)
        self._previous: int | None = None
        self._in_repeat = self._newest_first = False
        self.repeated = 0
        """The number of stamps in such an hour."""

    def to_utc(self, time: np.ndarray, utc: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The instants of the file's next stamps, and which are in the second pass of their hour."""
        if self.zone is None or utc.all():
            return time, np.zeros(len(time), bool)
        early, late = (np.where(utc, time, time - offset) for offset in self._offsets(time))
        chosen, twice = early.copy(), early < late
        for row in np.flatnonzero(twice):
            previous = chosen[row - 1] if row else self._previous
            if not (twice[row - 1] if row else self._in_repeat):
                self._newest_first = previous is not None and previous > late[row]
            if previous is not None and self._second_pass(previous, early[row], late[row]):
                chosen[row] = late[row]
        self._previous, self._in_repeat = chosen[-1], twice[-1]
        self.repeated += int(twice.sum())
        return chosen, chosen != early

    def _second_pass(self, previous: int, early: int, late: int) -> bool:
        if self._newest_first:
            return late <= previous + _JITTER
        return previous - DAY / 2 < early < previous - _JITTER

    def _offsets(self, time: np.ndarray) -> np.ndarray:
        """Each stamp's offset before and after a clock change. Only days with one are looked at closely."""
        days, day = np.unique(time // DAY, return_inverse=True)
        start, end = self._offsets_at(days * DAY), self._offsets_at((days + 1) * DAY)
        offsets = start[:, day]
        changing = ((start != end).any(axis=0) | (start[0] != start[1]))[day]
        minutes, minute = np.unique(time[changing] // _MINUTE, return_inverse=True)
        offsets[:, changing] = self._offsets_at(minutes * _MINUTE)[:, minute]
        return offsets

    def _offsets_at(self, times: np.ndarray) -> np.ndarray:
        stamps = [EPOCH + datetime.timedelta(microseconds=time) for time in times.tolist()]
        offsets = [[s.replace(tzinfo=self.zone, fold=fold).utcoffset() for s in stamps] for fold in (0, 1)]
        return np.array(offsets, "timedelta64[us]").astype(np.int64)


def with_offsets(stamps: Column, zone: str) -> Column:
    """Writes the zone's own abbreviations as offsets, since some, such as CST, mean other hours elsewhere."""
    seasons = (datetime.datetime(2025, month, 1, tzinfo=ZoneInfo(zone)) for month in (1, 7))
    for moment in seasons if zone != "UTC" and stamps.type == pa.string() else ():
        if f"{moment:%Z}".isalpha():
            stamps = pc.replace_substring_regex(
                stamps, rf"({_TIME_OF_DAY}) ?{moment:%Z}\b", rf"\1 {moment:%z}"
            )
    return stamps
