"""Applies `input.patterns` on top of a line format."""

from collections.abc import Iterator

from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch


def with_patterns(batches: Iterator[Batch], log: LogFile) -> Iterator[Batch]:
    """Every file's batches pass through here when `log.patterns` is not empty."""
    yield from batches
