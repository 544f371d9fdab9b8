"""Which kind of export a file is, and what the exports of several channels and days have in common."""

import re
from collections.abc import Iterator

from worldchat.logs.formats.discord.as_csv import is_csv, read_csv
from worldchat.logs.formats.discord.as_json import is_json, read_json
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

_FILE_NAME = re.compile(r"(.+?) - (?:.+ - )?(.+) \[\d+\]")


def detect(log: LogFile) -> float:
    return 0.95 if is_json(log) or is_csv(log) else 0


def read(log: LogFile) -> Iterator[Batch]:
    return read_json(log) if log.head.lstrip().startswith("{") else read_csv(log)


def settle(logs: list[LogFile]) -> None:
    """A CSV export names its server and channel only in the file name that the exporter gave it."""
    for log in logs:
        if "edition" not in log.facts and (named := _FILE_NAME.match(log.name)):
            log.settled.columns = {"world": named[1], "channel": named[2]}


FORMAT = Format(detect, read, settle)
