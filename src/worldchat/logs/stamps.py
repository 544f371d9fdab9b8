"""Time stamps in the spellings that people and programs use.

dateutil reads 11,000 stamps a second, and a table has 800,000 rows in that time. So Arrow takes the clock out of
each, and dateutil sees each distinct remainder once.
"""

import contextlib
import datetime
import re
import unicodedata
from collections import Counter
from functools import lru_cache, partial
from math import isnan, nan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from worldchat.errors import WorldchatError
from worldchat.logs.cells import as_text, flags, text_buffers, whole
from worldchat.times import MICROSECONDS

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
# Hours from UTC. Names with several meanings, such as CST and IST, are left out.
_ZONES = {
    **dict.fromkeys(("z", "ut", "utc", "gmt", "wet"), 0),
    **{"bst": 1, "west": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "eest": 3, "msk": 3},
    **{"jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
    **{"edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8},
}
# The name beside an offset, the GMT of GMT+1, which dateutil takes for GMT-1, and marks that it refuses.
_PASSED_OVER = re.compile(
    r"(?:(?<=[+-]\d{4})|(?<=[+-]\d\d:\d\d))(?: ?\([a-z ]+\)| [a-z]{3,5})$|\[[a-z_/]+\]$|(?:utc|gmt) ?(?=[+-])"
    r"|[^\w@:+/.-]|[_年月日]|[.:-](?= )|@(?=.*@)"
)
_FIRST_NUMBER = re.compile(r"(?<![\d+:])\d+(?=[-/. ]+\d+[-/. ]+\d)")
NAIVE = pa.timestamp("us")
DAY = 86400 * MICROSECONDS
UNREADABLE = np.iinfo(np.int64).min
# Stamps beyond these years are placeholders, such as .NET's 0001-01-01.
_FIRST, _LAST = (np.datetime64(year, "us").astype(np.int64) for year in ("1900", "2200"))
_SPREADSHEET_EPOCH = 25569

_NUMBER = r"^-?\d{1,19}([.,]\d+)?([eE]\+?\d\d?)?$"
_DIGITS = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)"
_SHORT_DATE = re.compile(r"(?m)^(\d\d)(?:[-/.]\d\d[-/.]|\d\d)([0-3]\d)\b")
_WHOLE_DATE = r"^(\d+[-/.]\w+[-/.]\d+|\d{6}|[^:]*\D(?:19|20)\d\d)[T _-]"
_CLOCK = (
    r"^(?P<before>(?:[^:]*[^:\d]|[^:]*\d{4}:)??)(?P<hour>\d\d?):(?P<minute>\d\d?)"
    r"(?::(?P<second>\d\d?(?:[.,]\d+)?))?(?:\pZ*(?P<half>[apAP])\.?\pZ?[mM]\b\.?)?(?P<after>.*)$"
)
_RESPELLINGS = {
    r"^(\d{4})-?(\d\d)-?(\d\d)[T _-]?(\d\d)(\d\d)(\d\d)": r"\1-\2-\3 \4:\5:\6",
    r"^(\d{4})-?(\d\d)-?(\d\d)[T _-]?(\d\d)(\d\d)(Z?)$": r"\1-\2-\3 \4:\5\6",
    r"^(\d{4})(\d\d)(\d\d)\b": r"\1-\2-\3",
    _WHOLE_DATE + r"(\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",
    _WHOLE_DATE + r"(\d\d)(\d\d)(\D*)$": r"\1 \2:\3\4",
    r"^([^:]{6,}[T _])(\d\d?)[.-](\d\d)[.-](\d\d)\b": r"\1\2:\3:\4",
    r"^([^:]{6,} )(\d\d?)[.h](\d\d)(\D*)$": r"\1\2:\3\4",
    r"(?i)^([^:]{6,} \d\d?) ?([ap]\.?m\.?)$": r"\1:00 \2",
    # What is left of a clock after a dash would pass for a zone.
    r"^[^:]*(?:\d[-/.]\w+[-/.]\d+ ?[+-]\d[^:]*|\D\d{4} ?[+-][\d.]+)$": "",
    # In front, since dateutil keeps the last clock that it meets, and one that is left must show.
    r"^([^:]*)$": r"00:00 \1",
}
EPOCH = datetime.datetime(1970, 1, 1)


class _Languages(parser.parserinfo):
    MONTHS: Any = [
        tuple({name[:length] for name in names.split() for length in (3, 4, None)} - {"jui"})
        for names in _MONTH_NAMES
    ]
    JUMP = [*parser.parserinfo.JUMP, "a", "de", "h", "um", "uhr", "tues", "thur", "thurs"]
    AMPM: Any = []
    HMS: Any = []

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """dateutil's own rule depends on today's date."""
        return year if century_specified or year > 99 else year + (1900 if year >= 69 else 2000)


class Date(NamedTuple):
    """What is not given, or cannot be read, is NaN."""

    day_first: float = nan
    """Days from the Unix epoch, if a day comes before its month."""
    month_first: float = nan
    offset: float = nan
    """Minutes ahead of UTC."""


_PARSER = parser.parser(_Languages())


@lru_cache(1 << 14)
def read_date(stamp: str, year_first: bool = False) -> Date:
    """Reads a stamp that has ` @ ` in place of its clock."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", stamp.lower()) if not unicodedata.combining(c))
    plain = _PASSED_OVER.sub(" ", plain.replace("\u2212", "-")[:100])
    plain = re.sub("[a-z]+", lambda word: word[0].upper() if word[0] in _ZONES else word[0], plain)
    plain = re.sub(r"^(\d\d)(\d\d)(\d\d) ", r"\1-\2-\3 ", plain)
    first = int(found[0]) if (found := _FIRST_NUMBER.search(plain)) else 0
    either = 0 < first < 100 and not year_first
    try:
        # What the stamp leaves out is filled in differently, and so makes the two readings differ.
        read = partial(_PARSER.parse, plain.replace("@", "00:00:00"), tzinfos=_zone, yearfirst=year_first)
        by_day = read(datetime.datetime(1, 1, 1), dayfirst=either)
        by_month = read(datetime.datetime(2, 12, 28), dayfirst=False)
        offset = nan if (ahead := by_day.utcoffset()) is None else ahead.total_seconds() / 60
    except (ValueError, ArithmeticError):
        return Date()
    agree = (by_day.year, {by_day.day, by_day.month}) == (by_month.year, {by_month.day, by_month.month})
    if not agree or by_day.time() != datetime.time():
        return Date()
    # dateutil takes another order when the one asked for gives no date.
    fits = not first or first % 100 == by_day.year % 100
    return Date(
        by_day.toordinal() - EPOCH.toordinal() if (by_day.day == first if either else fits) else nan,
        by_month.toordinal() - EPOCH.toordinal() if (by_month.month == first if either else fits) else nan,
        offset,
    )


def day_number(date: str, order: str = "year_first") -> int | None:
    """Days since 1970 of a date without a clock, such as 2021-04-03 or 03Apr2021. None if there is no such day."""
    read = read_date(f"{date} @ ", order == "year_first" and bool(re.match(r"\d\d[-/.]\d|\d{6}$", date)))
    day = read.day_first if order == "day_first" else read.month_first
    return None if isnan(day) else int(day)


def _zone(name: str | None, offset: int | None) -> int | None:
    return _ZONES[name.lower()] * 3600 if name and offset is None else offset


class Stamps:
    """Reads one file's stamps, and gathers what they say about the order of day and month."""

    def __init__(self, date_order: str) -> None:
        self.order = date_order
        """The order in use. It stays `auto` until a date needs one."""
        self.votes: Counter[str] = Counter()
        """For each order, the stamps that it alone can read."""
        self.ambiguous: str | None = None
        """The first stamp that the two orders read differently."""
        self.numbers: str | None = None
        """What stamps that are numbers count: `epoch`, `days` or `digits`."""
        self._short_dates: set[tuple[str, str]] = set()

    def parse(self, stamps: pa.Array | pa.ChunkedArray) -> dict[str, pa.Array]:
        time, utc = self._parse(whole(stamps))
        unreadable = (time < _FIRST) | (time >= _LAST)
        return {"time": pa.array(time, NAIVE, mask=unreadable), "utc": pa.array(utc)}

    def _parse(self, stamps: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        if pa.types.is_timestamp(stamps.type):
            return _typed(stamps)
        text = as_text(stamps)
        for kind in (NAIVE, pa.timestamp("us", "UTC")):
            # A cast that fails is slow, so it is tried on the first stamp first.
            with contextlib.suppress(pa.ArrowInvalid):
                text[:1].cast(kind)
                return _typed(text.cast(kind))
        text = pc.utf8_trim_whitespace(text).fill_null("")
        time, utc = np.full(len(text), UNREADABLE), np.zeros(len(text), bool)
        numeric = flags(pc.ascii_is_decimal(text))
        numeric = numeric if numeric.all() else flags(pc.match_substring_regex(text, _NUMBER))
        for rows, read in ((numeric, self._counted), (~numeric, self._written)):
            if rows.any():
                time[rows], utc[rows] = read(text if rows.all() else text.filter(rows))
        return time, utc

    def _counted(self, text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Counts from the Unix epoch, days as spreadsheets count them, or dates such as 20210304."""
        text = pc.replace_substring(text, ",", ".")
        values = text.cast(pa.float64()).to_numpy()
        if self.numbers is None:
            digits = flags(pc.match_substring_regex(text[:100], _DIGITS + r"(\d{4}|\d{6})?$"))
            days = (values[:100] > 30000) & (values[:100] < 60000)
            self.numbers = "digits" if digits.mean() > 0.5 else "days" if days.mean() > 0.5 else "epoch"
        if self.numbers == "digits":
            return self._written(text)
        if self.numbers == "days":
            seconds = (values - _SPREADSHEET_EPOCH) * 86400
            exact = flags(pc.match_substring_regex(text, r"\.\d{9}"))
            seconds = np.where(exact, seconds.round(3), seconds.round())
            return _integers(seconds * MICROSECONDS), np.zeros(len(text), bool)
        scale = np.array([1e6, 1e3, 1, 1e-3])[np.searchsorted([1e11, 1e14, 1e17], np.abs(values))]
        return _integers(values * scale), np.ones(len(text), bool)

    def _written(self, text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Few stamps differ in more than minutes and seconds, so each such hour is read once."""
        hours, seconds = _whole_hours(text)
        coded = hours.dictionary_encode()
        hour = coded.indices.to_numpy()
        self._short_dates.update(_SHORT_DATE.findall("\n".join(coded.dictionary.to_pylist())))
        readings = _read(coded.dictionary, self.order == "year_first")
        day_first, month_first, utc = (values[hour] for values in readings)
        return _integers(self._choose(day_first, month_first, text) + seconds * MICROSECONDS), utc

    def _choose(self, day_first: np.ndarray, month_first: np.ndarray, text: pa.Array) -> np.ndarray:
        as_day, as_month = ~np.isnan(day_first), ~np.isnan(month_first)
        self.votes["day_first"] += int((as_day & ~as_month).sum())
        self.votes["month_first"] += int((as_month & ~as_day).sum())
        differ = as_day & as_month & (day_first != month_first)
        if differ.any() and self.ambiguous is None:
            self.ambiguous = text[int(differ.argmax())].as_py()
        if self.order == "auto" and (self.ambiguous or self.votes.total()):
            self.order = self.likeliest or "day_first"
        return month_first if self.order == "month_first" else day_first

    def better_order(self, path: Path) -> str | None:
        """The order of day and month with which to read the file again, if the guess was wrong."""
        # Dates such as 21-04-03 that change more in their last number than in their first.
        if len({last for _, last in self._short_dates}) > len({first for first, _ in self._short_dates}):
            raise WorldchatError(
                f"{path}: its dates may start with a year of two digits. "
                "Set `input.date_order` to year_first, day_first or month_first."
            )
        if self.likeliest is None and (date := self.ambiguous or self.votes.total()):
            fault = f"nothing shows whether {date} has" if self.ambiguous else "its dates differ in having"
            raise WorldchatError(
                f"{path}: {fault} the day or the month first. Set `input.date_order` to day_first or month_first."
            )
        return None if self.likeliest == self.order else self.likeliest

    @property
    def likeliest(self) -> str | None:
        lead = self.votes["day_first"] - self.votes["month_first"]
        return None if lead == 0 else "day_first" if lead > 0 else "month_first"


def _whole_hours(text: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The stamps with `:mm:ss` set to zero, and the seconds that this took from each."""
    data, offsets = text_buffers(text)
    data, seconds = np.append(data, np.zeros(7, np.uint8)), np.zeros(len(text), np.int64)
    colon = pc.find_substring(text, ":").to_numpy()
    rows = np.flatnonzero((colon >= 0) & (colon + len(":mm:ss") <= np.diff(offsets)))
    start = (offsets[rows] + colon[rows]).astype(np.int64)
    fits = (data[start + 3] == ord(":")) & (data[start + 6] != ord(":"))
    for place, highest in ((1, 5), (2, 9), (4, 5), (5, 9)):
        fits &= data[start + place] - np.uint8(ord("0")) <= highest
    rows, start = rows[fits], start[fits]
    for place, worth in ((1, 600), (2, 60), (4, 10), (5, 1)):
        seconds[rows] += (data[start + place].astype(np.int64) - ord("0")) * worth
        data[start + place] = ord("0")
    return pa.StringArray.from_buffers(len(text), pa.py_buffer(offsets), pa.py_buffer(data)), seconds


def _read(text: pa.Array, year_first: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Microseconds if the day comes first and if the month does, and whether they are in UTC."""
    plain = flags(pc.match_substring_regex(text, r"^[^:]*(^|[^\d+-]|\d{4}:)\d\d?:\d"))
    if not plain.all():
        odd = text.filter(~plain)
        for pattern, replacement in _RESPELLINGS.items():
            odd = pc.replace_substring_regex(odd, pattern, replacement)
        text = pc.replace_with_mask(text, pa.array(~plain), odd)
    before, *clock, half, after = pc.extract_regex(text, _CLOCK).flatten()
    hour, minute, second = (_clock_number(part) for part in clock)
    rests = pc.binary_join_element_wise(before, after, " @ ").fill_null("").dictionary_encode()
    dates = np.array([read_date(rest, year_first) for rest in rests.dictionary.to_pylist()], float)
    day_first, month_first, offset = dates[rests.indices.to_numpy()].T
    half = pc.index_in(pc.ascii_lower(half), pa.array(["a", "p"])).to_numpy(zero_copy_only=False) * 12.0
    valid = (minute < 60) & (second < 61) & (hour <= np.where(np.isnan(half), 24, 12))
    # A stamp that is cut off in its minutes is no stamp.
    valid &= flags(pc.or_(pc.equal(pc.binary_length(clock[1]), 2), pc.not_equal(clock[2], "")))
    valid &= (hour < 24) | (minute + second == 0)
    hour = np.where(np.isnan(half), hour, hour % 12 + half)
    minutes = np.where(valid, hour * 60 + minute - np.nan_to_num(offset), np.nan)
    time = minutes * 60 * MICROSECONDS + np.floor(second * MICROSECONDS + 1e-4)
    return day_first * DAY + time, month_first * DAY + time, ~np.isnan(offset)


def _typed(stamps: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    exact = stamps.cast(pa.timestamp("us", stamps.type.tz), safe=False).cast(pa.int64())
    return exact.fill_null(UNREADABLE).to_numpy(), np.full(len(stamps), stamps.type.tz is not None)


def _clock_number(text: pa.Array) -> np.ndarray:
    digits = pc.binary_join_element_wise("0", pc.replace_substring(text, ",", "."), "")
    return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _integers(microseconds: np.ndarray) -> np.ndarray:
    return np.where(np.abs(microseconds) < 2**62, microseconds.round(), UNREADABLE).astype(np.int64)
