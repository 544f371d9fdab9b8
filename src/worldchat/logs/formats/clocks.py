"""Times from a date and a time of day, where lines may lack the date."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import Pattern
from worldchat.errors import WorldchatError
from worldchat.logs.cells import flags, map_distinct, microseconds, whole
from worldchat.logs.formats import matching
from worldchat.logs.formats.matching import with_columns
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile
from worldchat.logs.stamps import DAY, NAIVE, Stamps, day_number
from worldchat.times import MICROSECONDS

EPOCH = datetime.date(1970, 1, 1)
QUARTER_HOUR = 900 * MICROSECONDS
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
_HEAD_LINES = 500
_NUMBERED = re.compile(r"(\d{4}-\d\d-\d\d)-(\d+)\.log")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(0\d|1[012])\2(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_DATE_IN_FOLDERS = re.compile(
    r"(?i)(?:^|[/_ -])((?:19|20)\d\d)[-_./]?(0\d|1[012]|(?<=\D)\d(?=\D)|[a-z]{3,9})(?:-[a-z]+)?[-_./]?"
    r"(\d\d|(?<=\D)\d)(?:(?:[-_ T][^/]*)?/(?:logs?/)?[^/]+|\.[^/]+)$"
)
_TIME_OF_DAY = r"(?i)^\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)?$"
# What Docker, Compose and journalctl write before a program's own line.
_WRAPPER = (
    r"(?:[A-Za-z][\w.-]* +\| ?)?(?:(?P<docker>\d{4}-\d\d-\d\dT[\d:]{8}(?:\.\d+Z|\.\d{9}[+-]\d\d:\d\d)) ?"
    r"|(?:[A-Z][a-z]{2} )?(?P<journal>(?:\d{4}-\d\d-\d\d[T ]|[^\s\d]{3,4} [ \d]\d )[\d:.]{8,}"
    r"(?:Z|[+-][\d:]+| [A-Z]{3,4})?|\d{10}\.\d+) [\w.-]+ [\w.@/-]+(?:\[\d+\])?: ?)?"
)

Time = TypeVar("Time", int, np.ndarray)


@lru_cache(1)
def head_lines(head: str) -> list[pa.Array]:
    """A file's first lines that are not blank: as they are, and maybe without another program's stamps."""
    lines = pa.array(
        [line for line in head.split("\n", _HEAD_LINES)[:_HEAD_LINES] if line.strip()], pa.string()
    )
    lines = whole(matching.rows_of(Lines(lines, 1))["body"])
    bare = pc.replace_substring_regex(lines, f"^{_WRAPPER}", "")
    return [lines] if bare.equals(lines) else [lines, bare]


def unwrapped(rows: pa.Table, log: LogFile) -> pa.Table:
    """Takes Docker's or journalctl's stamp off each line, and gives it as `outer`, with `outer_utc`."""
    rows = matching.split_prefix(rows, _WRAPPER)
    stamps = pc.binary_join_element_wise(rows["journal"], rows["docker"], "")
    changed = datetime.date.fromtimestamp(log.modified + 86400)

    def with_year(stamp: str) -> str:
        """journalctl leaves it out unless asked. It is that of the entry's `date`, or the last that fits."""
        if not stamp[:1].isalpha():
            return stamp
        day, like = stamp.rsplit(" ", 1)[0], log.date or changed
        ahead = (day_number(f"{day} {like.year}") or 0) - (like - EPOCH).days
        return f"{day} {like.year + (ahead < 0 if log.date else -(ahead > 0))}{stamp[len(day) :]}"

    times = Stamps("auto").parse(map_distinct(stamps, with_year))
    return with_columns(rows.select(["line", "body"]), outer=times["time"], outer_utc=times["utc"])


def time_of_day(text: pa.Array) -> np.ndarray:
    """Microseconds since midnight of texts like 9:05, 09:05:07.25 or 9:05 PM; -1 where no clock shows that."""
    in_halves = flags(pc.match_substring(text, "m")) | flags(pc.match_substring(text, "M"))
    is_late = in_halves.any() and matching.fits(text, "[pP]")
    text = pc.ascii_rtrim(text, " .aApPmM")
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
    hour = np.where(in_halves & (hour <= 12), hour % 12 + 12 * is_late, hour)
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

    def __init__(self, log: LogFile, order: str, day_patterns: list[Pattern]) -> None:
        self._log, self._facts, self._order, self._day_patterns = log, log.facts, order, day_patterns
        log.date_order = log.date_order if order == "auto" else order
        self._last: int | None = None
        self._stated = np.zeros((0, 2), np.int64)

    def read_days(self, rows: pa.Table) -> np.ndarray:
        """Finds the lines that only state a date. `stamp` dates what follows them."""
        found = [np.zeros((0, 2), np.int64)]
        for pattern in self._day_patterns:
            days = matching.extract(matching.having(rows, pattern.for_re2), pattern.for_re2)
            times = self._log.times(map_distinct(days.columns[-1], partial(_with_clock, pattern)))["time"]
            if times.null_count:
                line, *_, date = days.filter(times.is_null()).to_pylist()[0].values()
                raise WorldchatError(
                    f"{self._log.path}, line {line}: {date[:60]!r} is no date with a year. "
                    "Mend the pattern's group `date`, or give it a `time_format`."
                )
            found.append(np.column_stack([days["line"].to_numpy(), times.cast(pa.int64()).to_numpy()]))
        stated = np.concatenate([self._stated, *found])
        self._stated = stated[np.argsort(stated[:, 0], kind="stable")]
        return np.concatenate(found)[:, 0]

    def stamp(self, rows: pa.Table) -> pa.Table:
        """Adds `time` and `utc` for the texts `clock` and maybe `date`. The time is null if either is wrong."""
        text = whole(rows["clock"])
        date = whole(rows["date"]).fill_null("") if "date" in rows.column_names else pa.repeat("", len(rows))
        is_dated = pc.binary_length(date).to_numpy() > 0
        times, utc = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
        # Where the order of day and month is known, each date is read once, and not with every time of day.
        by_clock = matching.fits(text, _TIME_OF_DAY) & (~is_dated | (self._order != "auto"))
        if (whole_stamps := ~by_clock).any():
            stamps = pc.utf8_trim_whitespace(
                pc.binary_join_element_wise(date, text, " ").filter(whole_stamps)
            )
            read = self._log.times(stamps)
            times[~by_clock], utc[~by_clock] = read["time"].cast(pa.int64()).fill_null(0), flags(read["utc"])
            whole_stamps[~by_clock] = flags(read["time"].is_valid())
            text, date = pc.if_else(by_clock, text, "0:00"), pc.if_else(by_clock, date, "")
        clock = time_of_day(text) if by_clock.any() else times * 0
        days = map_distinct(date, lambda date: day_number(date, self._order) if date else 0, pa.int64())
        days = days.fill_null(_UNDATED_FROM).to_numpy()
        valid = by_clock & (clock >= 0) & (days * DAY >= _UNDATED_BEFORE)
        if "outer" in rows.column_names:
            # The two clocks differ by whole quarters of an hour, and by the moment that the line took.
            outer = rows["outer"].cast(pa.int64()).fill_null(0).to_numpy()
            time = outer + (clock - outer + QUARTER_HOUR // 2) % QUARTER_HOUR - QUARTER_HOUR // 2
            wrapped = flags(rows["outer"].is_valid()) & by_clock & ~is_dated
            days, clock = np.where(wrapped, time // DAY, days), np.where(wrapped, time % DAY, clock)
            is_dated, utc = is_dated | wrapped, utc | (wrapped & flags(rows["outer_utc"]))
        if valid.any():
            line = rows["line"].to_numpy()
            times[valid] = self._follow(line[valid], days[valid], clock[valid], is_dated[valid])
        return with_columns(rows, time=pa.array(times, NAIVE, mask=~(valid | whole_stamps)), utc=utc)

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
    folders, world = {log.place.absolute().parent for log in logs}, logs[0].world
    beside = (log for log in logs[0].pruned if log.place.absolute().parent in folders and log.world == world)
    known, unknown = [log for log in beside if "first" in log.facts], []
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
        first, end = dated(log.facts["first"], log.settled.shift), ends.get((log.place.parent, found[1]))
        if (
            log.facts["first"] < _UNDATED_BEFORE
            and end is not None
            and 0 <= first + DAY - end < _LONGEST_STEP_BACK
        ):
            log.settled.shift += DAY
            log.note(
                f"{log.path} goes on from the file before it after midnight, so it is taken as the next day's."
            )
        ends[log.place.parent, found[1]] = dated(log.facts["last"], log.settled.shift)


def _evidence(log: LogFile, known: list[LogFile], end: int | None) -> tuple[int, str, bool]:
    """The day of a file's first line, the reason for it, and whether that is more than a guess."""
    first, last = log.facts["first"] - _UNDATED_FROM * DAY, log.facts["last undated"] - _UNDATED_FROM * DAY
    if "first stated" in log.facts:
        day = (log.facts["first stated"] - last - 1) // DAY
        return day, "the last that fits before the first day that it states", True
    if (copied := _day_of_copy(log, known)) is not None:
        return copied, "as in the file that holds the same lines", True
    zone = ZoneInfo(log.timezone)
    local = datetime.datetime.fromtimestamp(log.modified, zone).replace(tzinfo=datetime.UTC)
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
    days = (day_number(f"{year}-{month}-{day}") for year, _, month, day in _DATE_IN_NAME.findall(path.name))
    return next((day for day in days if day is not None), None)


def _day_of_folder(path: Path) -> int | None:
    """For `2020-04-12/chat.log`, `2020-04-12/logs/chat.log`, `2020/04/12/chat.log` and `2020/April/12.log`."""
    found = _DATE_IN_FOLDERS.findall("/".join(path.absolute().parts[-5:]))
    return day_number("-".join(found[-1])) if found else None


def _is_plain_date(path: Path) -> bool:
    """Unlike `backup-2020-04-12/logs/`, a folder that is nothing but a date leaves no doubt."""
    return any(
        _DATE_IN_NAME.fullmatch("-".join(folders)) for folders in (path.parts[-2:-1], path.parts[-4:-1])
    )


def _given_days(logs: list[LogFile]) -> list[int | None]:
    days = [_day_in_name(log.path) for log in logs]
    # A dated folder that holds dated files is a backup, and its date is no file's.
    backups = {log.place.parent for log, day in zip(logs, days, strict=True) if day is not None}
    for place, log in enumerate(logs):
        if log.place.parent not in backups and (day := _day_of_folder(log.place)) is not None:
            days[place] = day
            if not log.date and log.facts.get("first", 0) < _UNDATED_BEFORE and not _is_plain_date(log.place):
                log.note(
                    f"{log.path} has no date. It is taken as {EPOCH + datetime.timedelta(day)}, from its folder."
                )
    sharing = Counter(log.date for log in logs)
    # A `date` given for a whole folder is meant for the files in it whose names have none.
    return [
        (log.date - EPOCH).days if log.date and (day is None or sharing[log.date] == 1) else day
        for log, day in zip(logs, days, strict=True)
    ]


def _rows(log: LogFile) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The times and digests of a file's rows, a piece at a time."""
    for rows in (rows for kind in ("chat", "events") for rows in log.rows(kind)):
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
