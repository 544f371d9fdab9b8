"""What stands around the clock in a stamp: the date, a.m. or p.m., and the offset."""

import datetime
import re
import unicodedata
from functools import lru_cache
from math import nan
from typing import NamedTuple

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
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_FILLER = re.compile(
    r"t|at|of|de|um|uhr|a|h|st|nd|rd|th|[年月日]|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
)
# Hours from UTC. Names with several meanings, such as CST and IST, are left out.
_ZONES = {
    **dict.fromkeys(("z", "ut", "utc", "gmt", "wet"), 0),
    **{"bst": 1, "west": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "eest": 3, "msk": 3},
    **{"jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
    **{"edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8},
}
_HALF = re.compile(r"@ *([ap])\.? ?m\b\.?")
_OFFSET = re.compile(r"@ *(?:utc|gmt)? ?([+-])([01]?\d)(?::?([0-5]\d))?(?![\d/.-])(?: [a-z]{3,5}$)?")
_ZONE_COMMENT = re.compile(r"(?<=\d) ?(\([a-z ]+\)|\[[a-z_/]+\])$")
_EPOCH = datetime.date(1970, 1, 1).toordinal()


class Date(NamedTuple):
    """What is not given, or cannot be read, is NaN."""

    day_first: float = nan
    """Days from the Unix epoch, if a day comes before its month."""
    month_first: float = nan
    half: float = nan
    """The hour at which the half of a 12-hour clock starts."""
    offset: float = nan
    """Minutes ahead of UTC."""


@lru_cache(1 << 14)
def read_date(stamp: str, year_first: bool = False) -> Date:
    """Reads a stamp that has ` @ ` in place of its clock."""
    if len(stamp) > 100:
        return Date()
    plain = "".join(c for c in unicodedata.normalize("NFKD", stamp.lower()) if not unicodedata.combining(c))
    plain = _ZONE_COMMENT.sub("", plain.replace("\u2212", "-"))
    half = offset = nan
    if match := _HALF.search(plain):
        half, plain = 12 * (match[1] == "p"), plain.replace(match[0], "@")
    if match := _OFFSET.search(plain):
        offset = int(match[1] + "1") * (int(match[2]) * 60 + int(match[3] or 0))
        plain = plain.replace(match[0], " ")
    months = []
    for word in re.findall(r"[^\W\d_]+", plain):
        if word in _ZONES:
            offset = _ZONES[word] * 60
        elif word in _MONTHS:
            months.append(_MONTHS[word])
        elif not _FILLER.fullmatch(word):
            return Date()
    return Date(*_days(re.findall(r"[0-9]+", plain), months, year_first), half, offset)


def _days(numbers: list[str], months: list[int], year_first: bool) -> tuple[float, float]:
    if len(months) == 1 and len(numbers) == 2:
        year, day = numbers if year_first or len(numbers[0]) == 4 else numbers[::-1]
        return (_day(year, months[0], day),) * 2
    if months or len(numbers) != 3:
        return nan, nan
    first, second, third = numbers
    if year_first or len(first) == 4:
        return (_day(first, int(second), third),) * 2
    return _day(third, int(second), first), _day(third, int(first), second)


def _day(year: str, month: int, day: str) -> float:
    century = 0 if len(year) != 2 else 1900 if int(year) >= 69 else 2000
    try:
        return datetime.date(century + int(year), month, int(day)).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return nan
