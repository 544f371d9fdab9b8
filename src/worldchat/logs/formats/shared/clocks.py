"""Times from a date and a time of day, where lines may lack the date."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import Pattern
from worldchat.errors import WorldchatError
from worldchat.logs.cells import map_distinct, microseconds
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.matching import with_columns
from worldchat.logs.lines import Lines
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
_WRITTEN_WITHIN = 300 * MICROSECONDS
_ZONES_AHEAD = 14 * 3600 * MICROSECONDS
_LONGEST_PAUSE = 180  # days
_NUMBERED = re.compile(r"(\d{4}-\d\d-\d\d)-(\d+)\.log")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_DATE_IN_FOLDERS = re.compile(
    rf"(?i)(?:^|[/_ -])((?:19|20)\d\d)[-_./]?(\d\d|(?<=\D)\d(?=\D)|(?:{'|'.join(MONTHS)})[a-z]*)(?:-[a-z]+)?[-_./]?"
    r"(\d\d|(?<=\D)\d)(?:(?:[-_ T][^/]*)?/(?:logs?/)?[^/]+|\.[^/]+)$"
)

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
        self._log = log
        self._last: int | None = None
        patterns = map(Pattern.model_validate, log.patterns)
        self._day_patterns = [pattern for pattern in patterns if pattern.states_day]
        self._stated = np.zeros((0, 2), np.int64)

    def read_days(self, lines: Lines) -> list[pa.Table]:
        """Finds the lines that only state a date, by the user's patterns. `stamp` dates what follows them."""
        found = []
        for pattern in self._day_patterns:
            rows = matching.matches(matching.rows_of(lines), pattern.for_re2)
            if not len(rows):
                continue
            times = self._log.times(map_distinct(rows["date"], partial(_with_clock, pattern)))["time"]
            if times.null_count:
                row = rows.filter(times.is_null()).to_pylist()[0]
                raise WorldchatError(
                    f"{self._log.path}, line {row['line']}: {row['date'][:60]!r} is no date with a year. "
                    "Mend the pattern's group `date`, or give it a `time_format`."
                )
            stated = np.column_stack([rows["line"].to_numpy(), times.cast(pa.int64()).to_numpy()])
            self._stated = np.concatenate([self._stated, stated])
            found.append(rows)
        self._stated = self._stated[np.argsort(self._stated[:, 0], kind="stable")]
        return found

    def stamp(self, rows: pa.Table) -> pa.Table:
        """Adds `time` for the texts `date`, which may be empty, and `clock`. It is null if either is wrong."""
        clock = time_of_day(rows["clock"])
        dated = pc.binary_length(rows["date"]).to_numpy() > 0
        days = map_distinct(rows["date"], lambda date: self._day_of(date) if date else 0, pa.int64())
        days = days.fill_null(_UNDATED_FROM).to_numpy()
        valid = (clock >= 0) & (days * DAY >= _UNDATED_BEFORE)
        times = np.zeros(len(rows), np.int64)
        if valid.any():
            times[valid] = self._follow(
                rows["line"].to_numpy()[valid], days[valid], clock[valid], dated[valid]
            )
        return with_columns(rows, time=pa.array(times, pa.timestamp("us"), mask=~valid))

    def _follow(self, line: np.ndarray, days: np.ndarray, clock: np.ndarray, dated: np.ndarray) -> np.ndarray:
        following = np.searchsorted(line, self._stated[:, 0])
        due, undated = following < len(line), ~dated
        for row, time in zip(following[due], self._stated[due, 1], strict=True):
            if undated[row]:
                days[row], dated[row] = time // DAY + (clock[row] < time % DAY - _LONGEST_STEP_BACK), True
        if due.any():
            self._facts.setdefault("first stated", int(self._stated[0, 1]))
        self._stated = self._stated[~due]
        day, before = (_UNDATED_FROM, clock[0]) if self._last is None else divmod(self._last, DAY)
        passed = midnights(clock, before)
        anchor = np.maximum.accumulate(np.where(dated, np.arange(len(days)), -1))
        times = (np.where(anchor < 0, day, (days - passed)[anchor]) + passed) * DAY + clock
        self._last = self._facts["last"] = int(times[-1])
        self._facts.setdefault("first", int(times[0]))
        if (undated := times < _UNDATED_BEFORE).any():
            self._facts["last undated"] = int(times[undated][-1])
        return times


def _with_clock(pattern: Pattern, date: str) -> str:
    return pattern.respelt(date) if pattern.time_format else date if ":" in date else f"{date} 00:00"


def settle_dates(logs: list[LogFile], guess: bool = False) -> None:
    """Dates the lines that gave only a time of day, in files that belong together.

    The date is the user's, or in the file's name. Otherwise the evidence decides, and the user is told. With
    `guess`, a file of which there is no evidence follows the rest.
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
    _follow_numbers(known)
    end = max((dated(log.facts["last"], log.settled.shift) for log in known), default=None)
    # Forge's debug.log is a copy of latest.log.
    for log in sorted(unknown, key=lambda log: log.name.startswith("debug")):
        cure = f"`{{path: {log.path}, date: YYYY-MM-DD}}` under `input.chat`"
        day, reason, is_sure = _evidence(log, known if guess else [], end if guess else None)
        if not guess and not is_sure:
            raise WorldchatError(
                f"{log.path}: its lines give only the time of day. Put the date in the file's name, "
                f"or write {cure}."
            )
        tell, date = log.note if is_sure or end is not None else log.warn, EPOCH + datetime.timedelta(day)
        tell(f"{log.path} has no date. It is taken as {date}, {reason}. To set another, write {cure}.")
        log.settled.shift = (day - _UNDATED_FROM) * DAY
        known.append(log)


def _follow_numbers(logs: list[LogFile]) -> None:
    """`2024-02-22-6.log` is of the 23rd if it begins just after the midnight before which `-5` ended."""
    ends: dict[tuple[Path, str], int] = {}
    numbered = [(found, log) for log in logs if (found := _NUMBERED.fullmatch(log.name)) and not log.date]
    for found, log in sorted(numbered, key=lambda entry: int(entry[0][2])):
        first, end = dated(log.facts["first"], log.settled.shift), ends.get((log.path.parent, found[1]))
        if (
            log.facts["first"] < _UNDATED_BEFORE
            and end is not None
            and 0 <= first + DAY - end < _LONGEST_STEP_BACK
        ):
            log.settled.shift += DAY
            log.note(
                f"{log.path} goes on from the file before it after midnight, so it is taken as the next day's."
            )
        ends[log.path.parent, found[1]] = dated(log.facts["last"], log.settled.shift)


def _evidence(log: LogFile, known: list[LogFile], end: int | None) -> tuple[int, str, bool]:
    """The day of a file's first line, the reason for it, and whether that is more than a guess."""
    first, last = log.facts["first"] - _UNDATED_FROM * DAY, log.facts["last undated"] - _UNDATED_FROM * DAY
    if "first stated" in log.facts:
        day = (log.facts["first stated"] - last - 1) // DAY
        return day, "the last that fits before the first day that it states", True
    if (copied := _day_of_copy(log, known)) is not None:
        return copied, "as in the file that holds the same lines", True
    zone = ZoneInfo(log.timezone)
    local = datetime.datetime.fromtimestamp(log.path.stat().st_mtime, zone).replace(tzinfo=datetime.UTC)
    changed = int(local.timestamp()) * MICROSECONDS
    day, lag = divmod(changed - last + _LATE_LINE, DAY)
    earliest = None if end is None else -((first + _FILES_OVERLAP - end) // DAY)
    # A copy's time fits by chance now and then, but is seldom close to the other files' as well.
    in_step = earliest is not None and day - earliest < _LONGEST_PAUSE
    if (earliest is None or day >= earliest) and lag <= _LATE_LINE + _WRITTEN_WITHIN * (12 if in_step else 1):
        return day, "since the file was last changed when its last line was written", True
    if earliest is not None:
        return earliest, "the earliest that fits after the dated files", False
    # With no `timezone` set, the log's clock may be hours ahead of the file's time.
    latest = (changed + _ZONES_AHEAD * (log.timezone == "UTC") + _LATE_LINE - last) // DAY
    day = min(changed // DAY - last // DAY, latest)
    return day, "from when the file was last changed, which is wrong for a copy", False


def _day_in_name(path: Path) -> int | None:
    days = (day_number(year, month, day) for year, _, month, day in _DATE_IN_NAME.findall(path.name))
    return next((day for day in days if day is not None), None)


def _day_of_folder(path: Path) -> int | None:
    """For `2020-04-12/chat.log`, `2020-04-12/logs/chat.log`, `2020/04/12/chat.log` and `2020/April/12.log`."""
    found = _DATE_IN_FOLDERS.findall("/".join(path.absolute().parts[-5:]))
    return day_number(*found[-1]) if found else None


def _is_plain_date(path: Path) -> bool:
    """Unlike `backup-2020-04-12/logs/`, a folder that is nothing but a date leaves no doubt."""
    return any(
        _DATE_IN_NAME.fullmatch("-".join(folders)) for folders in (path.parts[-2:-1], path.parts[-4:-1])
    )


def _given_days(logs: list[LogFile]) -> list[int | None]:
    days = [_day_in_name(log.path) for log in logs]
    # A dated folder that holds dated files is a backup, and its date is no file's.
    backups = {log.path.parent for log, day in zip(logs, days, strict=True) if day is not None}
    for place, log in enumerate(logs):
        if log.path.parent not in backups and (day := _day_of_folder(log.path)) is not None:
            days[place] = day
            if not log.date and log.facts.get("first", 0) < _UNDATED_BEFORE and not _is_plain_date(log.path):
                log.note(
                    f"{log.path} has no date. It is taken as {EPOCH + datetime.timedelta(day)}, from its folder."
                )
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
    """The date of a file whose first or last rows are also in another, as after a rotation."""
    ends = [(time[rows], digest[rows]) for time, digest in _rows(log) for rows in (slice(5), slice(-5, None))]
    time, digest = (np.concatenate(columns) for columns in zip(*ends, strict=True))
    order = np.unique(np.column_stack([time, digest.view(np.int64)]), axis=0, return_index=True)[1]
    order = order[time[order] < _UNDATED_BEFORE]
    votes: dict[int, set[int]] = defaultdict(set)
    for other in known:
        # One row may recur at its time of day by chance, unless the files also begin or end together.
        gaps = [(other.facts[end] - log.facts[end] + _FILES_OVERLAP) % DAY for end in ("first", "last")]
        if len(order) < 2 and min(gaps) > 2 * _FILES_OVERLAP:
            continue
        for times, digests in _rows(other):
            for row in {*order[:5].tolist(), *order[-5:].tolist()}:
                shifts = times[digests == digest[row]] - time[row]
                for shift in shifts[shifts % DAY == 0].tolist():
                    votes[shift // DAY + _UNDATED_FROM].add(row)
    ends_found = (day for day, rows in votes.items() if rows >= set(order[:5]) or rows >= set(order[-5:]))
    return max(ends_found, key=lambda day: (len(votes[day]), day), default=None)
