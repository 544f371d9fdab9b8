"""Any other line format. Its rows all come from the user's patterns, which `logs.patterns` applies."""

import re
from collections.abc import Iterator

from worldchat.config.patterns import Pattern
from worldchat.errors import WorldchatError
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import settle_dates
from worldchat.logs.formats.shared.entries import whole_entries
from worldchat.logs.log_file import HEAD, LogFile
from worldchat.logs.reader import Batch, Format


def _with_time(log: LogFile) -> list[Pattern]:
    return [pattern for pattern in map(Pattern.model_validate, log.patterns) if "time" in pattern.groups]


def detect(log: LogFile) -> float:
    """A known format wins, and the patterns then add to it. A long file may begin with much noise."""
    patterns = _with_time(log)
    if any(matching.confidence(log, pattern.for_re2) for pattern in patterns):
        return 0.5
    return 0.05 if patterns and log.head and len(log.magic) == HEAD else 0


def read(log: LogFile) -> Iterator[Batch]:
    if not _with_time(log):
        raise WorldchatError(
            f"{log.path}: the format `patterns` needs one in `input.patterns` with a group `time`."
        )
    start = "|".join(re.sub(r"\(\?P<\w+>", "(?:", f"(?:{pattern.for_re2})") for pattern in _with_time(log))
    return (Batch(lines=lines) for lines in whole_entries(log.lines(), start))


FORMAT = Format(detect, read, settle_dates)
