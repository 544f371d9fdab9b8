"""Finds a file's format."""

import importlib

from worldchat.errors import WorldchatError
from worldchat.logs.archives import holds_files
from worldchat.logs.formats import FORMATS, format_digest
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Format

EMPTY = "empty"
UNKNOWN = "unknown"
_SURE = 0.9


def format_named(name: str) -> Format:
    """By a name in `FORMATS`, or the path of a user's own format file."""
    if module := FORMATS.get(name):
        found: Format = importlib.import_module(module).FORMAT
        return found
    from worldchat.logs.formats import format_files

    return (
        format_files.plain_game(name)
        if name in FORMATS
        else format_files.users_format(name, format_digest(name))
    )


def detect_format(log: LogFile, wanted: str, named: bool) -> str:
    """A name in `FORMATS`, `EMPTY`, or `UNKNOWN` for a file that only lies between the logs."""
    if len(log.magic) < 1000 and not log.head.strip() and (log.head or len(log.magic) <= 4):
        if named:
            log.warn(f"{log.path} is empty.")
        return EMPTY
    if holds_files(log.name, log.magic):
        fault = (
            f"{log.path} is an archive in an archive. Unpack it."
            if log.archived
            else f"{log.path} holds no logs."
        )
        if named:
            raise WorldchatError(fault)
        if log.archived:
            log.warn(fault)
        return UNKNOWN
    if wanted != "auto":
        fits = named or format_named(wanted).detect(log) or (wanted != "table" and log.head)
        return wanted if fits else UNKNOWN
    scores = {}
    for name in FORMATS:
        scores[name] = format_named(name).detect(log)
        if scores[name] >= _SURE:
            break
    if max(scores.values()) > 0:
        return max(scores, key=lambda name: scores[name])
    if named:
        raise WorldchatError(
            f"{log.path} is in no known format ({', '.join(FORMATS)}). For a table, give it a header row and "
            "name unusual columns in `input.columns`. For other lines, write `input.patterns` or a format file."
        )
    return UNKNOWN
