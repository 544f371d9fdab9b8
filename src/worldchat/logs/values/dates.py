"""What stands around the clock in a stamp: the date and the offset. dateutil reads them."""

import datetime
import re
import unicodedata
from functools import lru_cache
from math import isnan, nan
from typing import Any, NamedTuple

from dateutil import parser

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
_EPOCH = datetime.date(1970, 1, 1).toordinal()
# The name beside an offset, the GMT of GMT+1, which dateutil takes for GMT-1, and marks that it refuses.
_PASSED_OVER = re.compile(
    r"(?:(?<=[+-]\d{4})|(?<=[+-]\d\d:\d\d))(?: ?\([a-z ]+\)| [a-z]{3,5})$|\[[a-z_/]+\]$|(?:utc|gmt) ?(?=[+-])"
    r"|[^\w@:+/.-]|[_年月日]|[.:-](?= )|@(?=.*@)"
)
_FIRST_NUMBER = re.compile(r"(?<![\d+:])\d+(?=[-/. ]+\d+[-/. ]+\d)")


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
    first = int(found[0]) if (found := _FIRST_NUMBER.search(plain)) else 0
    either = 0 < first < 100 and not year_first
    try:
        # What the stamp leaves out is filled in differently, and so makes the two readings differ.
        by_day, by_month = (
            _PARSER.parse(
                plain.replace("@", "00:00:00"), default, tzinfos=_zone, dayfirst=order, yearfirst=year_first
            )
            for order, default in (
                (either, datetime.datetime(1, 1, 1)),
                (False, datetime.datetime(2, 12, 28)),
            )
        )
        offset = nan if (ahead := by_day.utcoffset()) is None else ahead.total_seconds() / 60
    except (ValueError, ArithmeticError):
        return Date()
    if (by_day.year, {by_day.day, by_day.month}) != (by_month.year, {by_month.day, by_month.month}):
        return Date()
    # dateutil takes another order when the one asked for gives no date.
    fits = not first or first % 100 == by_day.year % 100
    return Date(
        by_day.toordinal() - _EPOCH if (by_day.day == first if either else fits) else nan,
        by_month.toordinal() - _EPOCH if (by_month.month == first if either else fits) else nan,
        offset,
    )


def day_number(date: str, order: str = "year_first") -> int | None:
    """Days since 1970 of a date without a clock, such as 2021-04-03 or 03Apr2021. None if there is no such day."""
    read = read_date(f"{date} @ ", order == "year_first" and bool(re.match(r"\d\d[-/.]\d", date)))
    day = read.day_first if order == "day_first" else read.month_first
    return None if isnan(day) else int(day)


def _zone(name: str | None, offset: int | None) -> int | None:
    return _ZONES[name.lower()] * 3600 if name and offset is None else offset
