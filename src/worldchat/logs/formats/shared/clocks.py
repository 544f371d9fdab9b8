"""Times from a date and a time of day, where lines may lack the date."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.cells import map_distinct, microseconds
from worldchat.logs.formats.shared.matching import with_columns
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS

CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?"
DAY = 86400 * MICROSECONDS
EPOCH = datetime.date(1970, 1, 1)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Lines without a date count their days from here until `settle_dates`, so a file's name stays out of them.
_UNDATED_FROM = -700_000
_UNDATED_BEFORE = -600_000 * DAY
# A clock steps back by seconds when threads race or it is set, and by an hour in autumn.
_LONGEST_STEP_BACK = 3660 * MICROSECONDS
_LATE_LINE = 60 * MICROSECONDS
_FILES_OVERLAP = 5 * MICROSECONDS
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?:\d{4}|\d{6})?(?!\d)")

Time = TypeVar("Time", int, np.ndarray)


def day_number(year: int | str, month: int | str, day: int | str) -> int | None:
    """Days since 1970, or None where there is no such date. A month may be a name, a year two digits."""
    try:
        month = MONTHS.index(month.lower()[:3]) + 1 if str(month).isalpha() else month  # type: ignore[union-attr]
        century = 0 if len(str(year)) > 2 else 2000 if int(year) < 69 else 1900
        return (datetime.date(century + int(year), int(month), int(day)) - EPOCH).days
    except ValueError:
        return None


def month_first(date: str) -> int | None:
    month, day, year = date.split("/")
    return day_number(year, month, day)


def time_of_day(clocks: pa.ChunkedArray) -> np.ndarray:
    """Microseconds since midnight of texts like 9:05, 09:05:07 or 09:05:07.25; -1 where no clock shows that."""
    text = clocks.combine_chunks()
    if not len(text):
        return np.zeros(0, np.int64)
    if (short := pc.equal(pc.find_substring(text, ":"), 1)).true_count:
        text = pc.if_else(short, pc.binary_join_element_wise("0", text, ""), text)
    text = pc.ascii_rpad(text, len("00:00:00.000000"), "0")
    starts = np.frombuffer(text.buffers()[1], np.int32, len(text))
    characters = np.frombuffer(text.buffers()[2], np.uint8)

    def number(first: int, length: int) -> np.ndarray:
        value = np.zeros(len(text), np.int64)
        for place in range(first, first + length):
            value = value * 10 + (characters[starts + place] - ord("0"))
        return value

    hour, minute, second = number(0, 2), number(3, 2), number(6, 2)
    since = ((hour * 60 + minute) * 60 + second) * MICROSECONDS + number(9, 6)
    return np.where((hour < 24) & (minute < 60) & (second <= 60), since, -1)


def midnights(clock: np.ndarray, before: int) -> np.ndarray:
    """How many have passed at each time of day, since the time `before`."""
    step = np.diff(clock, prepend=before)
    return np.cumsum((step < -_LONGEST_STEP_BACK).astype(np.int64) - (step > DAY - _LATE_LINE))


def dated(time: Time, shift: int) -> Time:
    """Times from a `Calendar`, with those that had no date moved to the day that was settled."""
    return time + shift * (time < _UNDATED_BEFORE)


class Calendar:
    """Follows a file's stamps from block to block. A line without a date takes that of the line before,
    or the next one where the clock has passed midnight."""

    def __init__(self, log: LogFile, day_of: Callable[[str], int | None]) -> None:
        self._facts, self._day_of = log.facts, day_of
        self._last: int | None = None

    def stamp(self, rows: pa.Table) -> pa.Table:
        """Adds `time` for the texts `date`, which may be empty, and `clock`. It is null if either is wrong."""
        clock = time_of_day(rows["clock"])
        dated = pc.binary_length(rows["date"]).to_numpy() > 0
        days = map_distinct(rows["date"], lambda date: self._day_of(date) if date else 0, pa.int64())
        days = days.fill_null(_UNDATED_FROM).to_numpy()
        valid = (clock >= 0) & (days * DAY >= _UNDATED_BEFORE)
        times = np.zeros(len(rows), np.int64)
        if valid.any():
            times[valid] = self._follow(days[valid], clock[valid], dated[valid])
        return with_columns(rows, time=pa.array(times, pa.timestamp("us"), mask=~valid))

    def _follow(self, days: np.ndarray, clock: np.ndarray, dated: np.ndarray) -> np.ndarray:
        day, before = (_UNDATED_FROM, clock[0]) if self._last is None else divmod(self._last, DAY)
        passed = midnights(clock, before)
        anchor = np.maximum.accumulate(np.where(dated, np.arange(len(days)), -1))
        times = (np.where(anchor < 0, day, (days - passed)[anchor]) + passed) * DAY + clock
        self._last = self._facts["last"] = int(times[-1])
        self._facts.setdefault("first", int(times[0]))
        return times


def settle_dates(logs: list[LogFile], guess: bool = False) -> None:
    """Dates the lines that gave only a time of day, in files that belong together.

    The date is in the file's name or is the user's `date`. With `guess`, a file with neither follows the rest.
    """
    known, unknown = [], []
    for log, day in zip(logs, _given_days(logs), strict=True):
        if "first" not in log.facts:
            continue
        if day is not None:
            log.settled.shift = (day - _UNDATED_FROM) * DAY
        if day is not None or log.facts["first"] >= _UNDATED_BEFORE:
            known.append(log)
        elif any((time < _UNDATED_BEFORE).any() for time, _ in _rows(log)):
            unknown.append(log)
    ends = [dated(log.facts["last"], log.settled.shift) for log in known]
    for log in unknown:
        cure = f"`{{path: {log.path}, date: YYYY-MM-DD}}` under `input.chat`"
        if not guess:
            raise WorldchatError(
                f"{log.path}: its lines give only the time of day. Put the date in the file's name, "
                f"or write {cure}."
            )
        if (day := _day_of_copy(log, known)) is not None:
            reason, tell = "as in the dated file that holds the same lines", log.note
        elif ends:
            day = -((log.facts["first"] % DAY + _FILES_OVERLAP - max(ends)) // DAY)
            reason, tell = "the earliest that fits after the dated files", log.note
        else:
            changed = datetime.datetime.fromtimestamp(log.path.stat().st_mtime, datetime.UTC).date()
            day = (changed - EPOCH).days - max(log.facts["last"] // DAY - _UNDATED_FROM, 0)
            reason, tell = "from when the file was last changed, which is wrong for a copy", log.warn
        date = EPOCH + datetime.timedelta(day)
        tell(f"{log.path} has no date. It is taken as {date}, {reason}. To set another, write {cure}.")
        log.settled.shift = (day - _UNDATED_FROM) * DAY


def _day_in_name(path: Path) -> int | None:
    days = (day_number(year, month, day) for year, _, month, day in _DATE_IN_NAME.findall(path.name))
    return next((day for day in days if day is not None), None)


def _day_of_folder(path: Path) -> int | None:
    """For `2020-04-12/chat.log` and `2020/04/12/chat.log`."""
    for folders in (path.parts[-2:-1], path.parts[-4:-1]):
        if found := _DATE_IN_NAME.fullmatch("-".join(folders)):
            return day_number(found[1], found[3], found[4])
    return None


def _given_days(logs: list[LogFile]) -> list[int | None]:
    days = [_day_in_name(log.path) for log in logs]
    if all(day is None for day in days):
        # Else a dated folder is a backup, whose date is no file's.
        days = [_day_of_folder(log.path) for log in logs]
    sharing = Counter(log.date for log in logs)
    # A `date` given for a whole folder is meant for the files in it whose names have none.
    return [
        (log.date - EPOCH).days if log.date and (day is None or sharing[log.date] == 1) else day
        for log, day in zip(logs, days, strict=True)
    ]


def _rows(
    log: LogFile, kinds: tuple[str, ...] = ("chat", "events")
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The times and digests of a file's rows, a piece at a time."""
    for rows in (rows for kind in kinds for rows in log.rows(kind)):
        yield dated(microseconds(rows), log.settled.shift), rows["digest"].to_numpy()


def _day_of_copy(log: LogFile, known: list[LogFile]) -> int | None:
    """The date of a file whose first messages are also in a dated one, as after a rotation."""
    time, digest = (column[:5] for column in next(_rows(log, ("chat",)), (np.zeros(0), np.zeros(0))))
    if len(time) < 2 or (time >= _UNDATED_BEFORE).any():
        return None
    shifts: list[set[int]] = [set() for _ in time]
    for times, digests in (piece for other in known for piece in _rows(other, ("chat",))):
        for row, found in enumerate(shifts):
            found.update((times[digests == digest[row]] - time[row]).tolist())
    days = (shift // DAY + _UNDATED_FROM for shift in set.intersection(*shifts) if shift % DAY == 0)
    return min(days, default=None)
