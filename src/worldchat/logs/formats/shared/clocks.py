"""Times from a date and a time of day, where lines may lack the date."""

import datetime
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.formats.shared.matching import each_distinct, with_columns
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Parsed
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
        days = each_distinct(rows["date"], lambda date: self._day_of(date) if date else 0, pa.int64())
        days = days.fill_null(_UNDATED_FROM).to_numpy()
        valid = (clock >= 0) & (days * DAY >= _UNDATED_BEFORE)
        times = np.zeros(len(rows), np.int64)
        if valid.any():
            times[valid] = self._follow(days[valid], clock[valid], dated[valid])
        return with_columns(rows, time=pa.array(times, pa.timestamp("us"), mask=~valid))

    def _follow(self, days: np.ndarray, clock: np.ndarray, dated: np.ndarray) -> np.ndarray:
        day, before = (_UNDATED_FROM, clock[0]) if self._last is None else divmod(self._last, DAY)
        step = np.diff(clock, prepend=before)
        midnights = np.cumsum((step < -_LONGEST_STEP_BACK).astype(np.int64) - (step > DAY - _LATE_LINE))
        anchor = np.maximum.accumulate(np.where(dated, np.arange(len(days)), -1))
        times = (np.where(anchor < 0, day, (days - midnights)[anchor]) + midnights) * DAY + clock
        self._last = self._facts["last"] = int(times[-1])
        self._facts.setdefault("first", int(times[0]))
        return times


def settle_dates(files: list[Parsed], guess: bool = False) -> None:
    """Dates the lines that gave only a time of day, in files that belong together.

    The date is in the file's name or is the user's `date`. With `guess`, a file with neither follows the rest.
    """
    ends, dated, unknown = [], [], []
    for file, day in zip(files, _given_days([file.log for file in files]), strict=True):
        if "first" not in file.log.facts:
            continue
        if file.log.facts["first"] >= _UNDATED_BEFORE:
            ends.append(file.log.facts["last"])
        elif day is not None:
            ends.append(_place(file, day))
        else:
            unknown.append(file)
            continue
        dated.append(file)
    for file in unknown:
        if not any(_undated(table).any() for table in (file.chat, file.events)):
            continue
        log, cure = file.log, f"`{{path: {file.log.path}, date: YYYY-MM-DD}}` under `input.chat`"
        if not guess:
            raise WorldchatError(
                f"{log.path}: its lines give only the time of day. Put the date in the file's name, "
                f"or write {cure}."
            )
        if (day := _day_of_copy(file, dated)) is not None:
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
        _place(file, day)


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


def _moments(table: pa.Table) -> np.ndarray:
    return table["time"].cast(pa.int64()).to_numpy()


def _undated(table: pa.Table) -> np.ndarray:
    return _moments(table) < _UNDATED_BEFORE


def _place(file: Parsed, day: int) -> int:
    """Moves the file's first line to a day, and returns the time of its last."""
    shift = (day - _UNDATED_FROM) * DAY
    file.chat, file.events = (
        with_columns(table, time=pa.array(_moments(table) + shift * _undated(table)).cast(table["time"].type))
        for table in (file.chat, file.events)
    )
    last = file.log.facts["last"]
    return last + shift * (last < _UNDATED_BEFORE)


def _day_of_copy(file: Parsed, dated: list[Parsed]) -> int | None:
    """The date of a file whose first messages are also in a dated one, as after a rotation."""
    columns = ["time", "speaker", "text"]
    opening = file.chat.select(columns).slice(0, 5)
    if len(opening) < 2 or not dated or not _undated(opening).all():
        return None
    known = pa.concat_tables([other.chat.select(columns) for other in dated])
    known = known.filter(pc.is_in(known["text"], opening["text"].combine_chunks()))
    own, theirs = (
        set(
            zip(
                _moments(table).tolist(), table["speaker"].to_pylist(), table["text"].to_pylist(), strict=True
            )
        )
        for table in (opening, known)
    )
    start, *said = min(own)
    for shift in sorted(time - start for time, *same in theirs if same == said):
        if shift % DAY == 0 and all((time + shift, speaker, text) in theirs for time, speaker, text in own):
            return shift // DAY + _UNDATED_FROM
    return None
