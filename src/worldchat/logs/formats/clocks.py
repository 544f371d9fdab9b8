"""Times from a date and a time of day, where lines may lack the date."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import Pattern
from worldchat.errors import WorldchatError
from worldchat.logs.cells import flags, map_distinct, microseconds, whole, with_columns
from worldchat.logs.formats import matching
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
_TERMINAL_CODE = r"\x1b\[[0-9;?]*[a-zA-Z]"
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


def rows_of(lines: Lines) -> pa.Table:
    """The lines as `body`, without what terminals and editors add: colours, hard and trailing spaces."""
    data = lines.text.buffers()[2].to_pybytes() if len(lines) else b""
    text = matching.rewrite(lines.text, _TERMINAL_CODE) if b"\x1b" in data else lines.text
    text = pc.replace_substring(text, "\xa0", " ") if b"\xa0" in data else text
    return pa.table({"line": lines.numbers, "body": pc.ascii_rtrim_whitespace(text)})


@lru_cache(1)
def head_lines(head: str) -> list[pa.Array]:
    """A file's first lines that are not blank: as they are, and maybe without another program's stamps."""
    filled = [line for line in head.split("\n", _HEAD_LINES)[:_HEAD_LINES] if line.strip()]
    lines = whole(rows_of(Lines(pa.array(filled, pa.string()), 1))["body"])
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


def midnights(clock: np.ndarray, before: int) -> np.ndarray:
    """How many have passed at each time of day, since the time `before`."""
    step = np.diff(clock, prepend=before)
    return np.cumsum((step < -_LONGEST_STEP_BACK).astype(np.int64) - (step > DAY - _LATE_LINE))


def dated(time: Any, shift: int) -> Any:
    """One or many times from a `Calendar`, with those that had no date moved to the day that was settled."""
    return time + shift * (time < _UNDATED_BEFORE)


def edge(log: LogFile, end: str) -> int:
    """The settled time of a file's `first` or `last` stamp."""
    return int(dated(log.facts.get(end, 0), log.settled.shift))


class Calendar:
    """Follows a file's stamps from block to block. A line without a date takes that of the line before,
    or the next one where the clock has passed midnight."""

    def __init__(self, log: LogFile, order: str, day_patterns: list[Pattern]) -> None:
        self._log, self._facts, self._order, self._day_patterns = log, log.facts, order, day_patterns
        log.date_order = log.date_order if order == "auto" else order
        self._stated: dict[int, int] = {}

    def read_days(self, rows: pa.Table) -> np.ndarray:
        """Finds the lines that only state a date. `stamp` dates what follows them."""
        for pattern in self._day_patterns:
            days = matching.extract(matching.having(rows, pattern.for_re2), pattern.for_re2)
            times = self._log.times(map_distinct(days.columns[-1], partial(_with_clock, pattern)))["time"]
            if times.null_count:
                line, *_, date = days.filter(times.is_null()).to_pylist()[0].values()
                raise WorldchatError(
                    f"{self._log.path}, line {line}: {date[:60]!r} is no date with a year. "
                    "Mend the pattern's group `date`, or give it a `time_format`."
                )
            self._stated |= zip(days["line"].to_pylist(), times.cast(pa.int64()).to_pylist(), strict=True)
        return np.fromiter(self._stated, np.int64)

    def stamp(self, rows: pa.Table) -> pa.Table:
        """From the texts `time` and maybe `date` to `time` and `utc`. The time is null if either is wrong."""
        clock = whole(rows["time"])
        date = whole(rows["date"]).fill_null("") if "date" in rows.column_names else pa.repeat("", len(rows))
        undated = flags(pc.equal(date, ""))
        undated[undated] = matching.fits(clock.filter(undated), _TIME_OF_DAY)
        date = pc.if_else(undated, str(EPOCH), map_distinct(date, self._in_iso))
        read = self._log.times(pc.utf8_trim_whitespace(pc.binary_join_element_wise(date, clock, " ")))
        time, utc = np.array(read["time"].cast(pa.int64()).fill_null(0)), flags(read["utc"])
        if "outer" in rows.column_names:
            # The two clocks differ by whole quarters of an hour, and by the moment that the line took.
            wrapped, half = undated & flags(rows["outer"].is_valid()), QUARTER_HOUR // 2
            outer = rows["outer"].filter(wrapped).cast(pa.int64()).to_numpy()
            time[wrapped] = outer + (time[wrapped] - outer + half) % QUARTER_HOUR - half
            undated, utc = undated & ~wrapped, utc | (wrapped & flags(rows["outer_utc"]))
        if (valid := flags(read["time"].is_valid())).any():
            time[valid] = self._follow(rows["line"].to_numpy()[valid], time[valid], undated[valid])
        return with_columns(rows, time=pa.array(time, NAIVE, mask=~valid), utc=utc)

    def _in_iso(self, date: str) -> str:
        """Where the game's order of day and month is known, a date is read once and not with each time of day."""
        day = day_number(date, self._order) if date and self._order != "auto" else None
        return date if day is None else str(np.datetime64(day, "D"))

    def _follow(self, line: np.ndarray, time: np.ndarray, undated: np.ndarray) -> np.ndarray:
        (days, clock), anchors = np.divmod(time, DAY), np.where(undated, -1, np.arange(len(time)))
        for stating in sorted(stating for stating in self._stated if stating <= line[-1]):
            row, stated = np.searchsorted(line, stating), self._stated.pop(stating)
            self._facts.setdefault("first stated", stated)
            if undated[row]:
                days[row] = stated // DAY + (clock[row] < stated % DAY - _LONGEST_STEP_BACK)
                anchors[row] = row
        day, before = divmod(self._facts.get("last", _UNDATED_FROM * DAY + clock[0]), DAY)
        passed, anchor = midnights(clock, before), np.maximum.accumulate(anchors)
        time = (np.where(anchor < 0, day, (days - passed)[anchor]) + passed) * DAY + clock
        self._facts |= {"first": self._facts.get("first", int(time[0])), "last": int(time[-1])}
        if len(early := time[time < _UNDATED_BEFORE]):
            self._facts["last undated"] = int(early[-1])
        return time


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
    for log, day in ((log, day) for log, day in _given_days(logs) if "first" in log.facts):
        log.settled.shift = 0 if day is None else (day - _UNDATED_FROM) * DAY
        if edge(log, "first") >= _UNDATED_BEFORE:
            known.append(log)
        elif any(time.min() < _UNDATED_BEFORE for time, _ in _rows(log)):
            unknown.append(log)
    _follow_numbers(known)
    end = max((edge(log, "last") for log in known if guess), default=None)
    # Forge's debug.log is a copy of latest.log.
    for log in sorted(unknown, key=lambda log: log.name.startswith("debug")):
        cure = f"`{{path: {log.path}, date: YYYY-MM-DD}}` under `input.chat`"
        day, reason, is_sure = _evidence(log, known if guess else [], end)
        if not guess and not is_sure:
            raise WorldchatError(
                f"{log.path}: its lines give only the time of day. Put the date in the file's name, or write {cure}."
            )
        tell, date = log.note if is_sure or end is not None else log.warn, np.datetime64(day, "D")
        tell(f"{log.path} has no date. It is taken as {date}, {reason}. To set another, write {cure}.")
        log.settled.shift = (day - _UNDATED_FROM) * DAY
        known.append(log)


def _given_days(logs: list[LogFile]) -> Iterator[tuple[LogFile, int | None]]:
    named, sharing = [_day_in_name(log.path) for log in logs], Counter(log.date for log in logs)
    # A dated folder that holds dated files is a backup, and its date is no file's.
    backups = {log.place.parent for log, day in zip(logs, named, strict=True) if day is not None}
    for log, day in zip(logs, named, strict=True):
        day = day if log.place.parent in backups else _day_of_folder(log)
        # A `date` given for a whole folder is meant for the files in it whose names have none.
        yield log, (log.date - EPOCH).days if log.date and (day is None or sharing[log.date] == 1) else day


def _day_in_name(path: Path) -> int | None:
    days = (day_number(f"{year}-{month}-{day}") for year, _, month, day in _DATE_IN_NAME.findall(path.name))
    return next((day for day in days if day is not None), None)


def _day_of_folder(log: LogFile) -> int | None:
    """For `2020-04-12/chat.log`, `2020-04-12/logs/chat.log`, `2020/04/12/chat.log` and `2020/April/12.log`."""
    found = _DATE_IN_FOLDERS.findall("/".join(log.place.absolute().parts[-5:]))
    day = day_number("-".join(found[-1])) if found else None
    # Unlike `backup-2020-04-12/logs/`, a folder that is nothing but a date leaves no doubt.
    is_plain = any(_DATE_IN_NAME.fullmatch("-".join(log.place.parts[first:-1])) for first in (-2, -4))
    if day is not None and not is_plain and not log.date and log.facts.get("first", 0) < _UNDATED_BEFORE:
        log.note(f"{log.path} has no date. It is taken as {np.datetime64(day, 'D')}, from its folder.")
    return day


def _follow_numbers(logs: list[LogFile]) -> None:
    """`2024-02-22-6.log` is of the 23rd if it begins just after the midnight before which `-5` ended."""
    ends: dict[tuple[Path, str], int] = {}
    numbered = [(found, log) for log in logs if (found := _NUMBERED.fullmatch(log.name)) and not log.date]
    for found, log in sorted(numbered, key=lambda entry: int(entry[0][2])):
        pause = edge(log, "first") + DAY - ends.get((log.place.parent, found[1]), _UNDATED_BEFORE)
        if log.facts["first"] < _UNDATED_BEFORE and 0 <= pause < _LONGEST_STEP_BACK:
            log.settled.shift += DAY
            log.note(
                f"{log.path} goes on from the file before it after midnight, so it is taken as the next day's."
            )
        ends[log.place.parent, found[1]] = edge(log, "last")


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


def _rows(log: LogFile) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The times and digests of a file's rows, a piece at a time."""
    for rows in chain(log.rows("chat"), log.rows("events")):
        yield dated(microseconds(rows), log.settled.shift), rows["digest"].to_numpy()


def _day_of_copy(log: LogFile, known: list[LogFile]) -> int | None:
    """The date of a file whose first or last rows are also in another, as after a rotation."""
    ends = (zip(time[end], digest[end], strict=True) for time, digest in _rows(log) for end in np.s_[:5, -5:])
    rows = sorted({row for row in chain(*ends) if row[0] < _UNDATED_BEFORE})
    first, last, votes = set(rows[:5]), set(rows[-5:]), defaultdict(set)
    for other in known:
        # One row may recur at its time of day by chance, unless the files also begin or end together.
        gaps = [(other.facts[end] - log.facts[end] + _FILES_OVERLAP) % DAY for end in ("first", "last")]
        for times, digests in _rows(other) if len(rows) > 1 or min(gaps) <= 2 * _FILES_OVERLAP else ():
            for time, digest in first | last:
                shifts = times[digests == digest] - time
                for day in (shifts[shifts % DAY == 0] // DAY + _UNDATED_FROM).tolist():
                    votes[day].add((time, digest))
    days = (day for day, found in votes.items() if found >= first or found >= last)
    return max(days, key=lambda day: (len(votes[day]), day), default=None)
