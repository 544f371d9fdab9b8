"""Durations and moments as users write them, and as microseconds."""

import datetime
import re
import zoneinfo

MICROSECONDS = 1_000_000
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_UNITS = {"d": 86400, "h": 3600, "min": 60, "s": 1}
_DURATION = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*(s|min|h|d)")


def seconds(duration: str) -> float:
    match = _DURATION.fullmatch(duration.strip()) if isinstance(duration, str) else None
    if match is None:
        raise ValueError("should be a number with s, min, h or d, such as 30min")
    return round(float(match[1]) * _UNITS[match[2]], 6)


def microseconds(duration: str) -> int:
    return round(seconds(duration) * MICROSECONDS)


def spell(length: float, space: str = "") -> str:
    """A number of seconds in the largest unit that divides it."""
    unit = next((unit for unit, size in _UNITS.items() if length and length % size == 0), "s")
    return f"{length / _UNITS[unit]:.15g}{space}{unit}"


def to_microseconds(moment: str, timezone: str = "UTC") -> int:
    parsed = datetime.datetime.fromisoformat(moment)
    aware = parsed if parsed.tzinfo else parsed.replace(tzinfo=zoneinfo.ZoneInfo(timezone))
    return (aware - _EPOCH) // datetime.timedelta(microseconds=1)


def to_text(time: float, timezone: str = "UTC") -> str:
    moment = _EPOCH + datetime.timedelta(seconds=int(time) // MICROSECONDS)
    return moment.astimezone(zoneinfo.ZoneInfo(timezone)).strftime("%Y-%m-%d %H:%M:%S")
