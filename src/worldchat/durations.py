"""Durations as users write them: a number with s, min, h or d."""

import re

MICROSECONDS = 1_000_000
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
