"""Moments as text, and as microseconds since the Unix epoch."""

import datetime
import zoneinfo

from worldchat.durations import MICROSECONDS

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


def to_microseconds(moment: str, timezone: str = "UTC") -> int:
    parsed = datetime.datetime.fromisoformat(moment)
    aware = parsed if parsed.tzinfo else parsed.replace(tzinfo=zoneinfo.ZoneInfo(timezone))
    return (aware - _EPOCH) // datetime.timedelta(microseconds=1)


def to_text(time: float, timezone: str = "UTC") -> str:
    moment = _EPOCH + datetime.timedelta(seconds=int(time) // MICROSECONDS)
    return moment.astimezone(zoneinfo.ZoneInfo(timezone)).strftime("%Y-%m-%d %H:%M:%S")
