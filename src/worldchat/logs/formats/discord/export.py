"""Which kind of export a file is, and what the exports of several channels and days have in common."""

import re
from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, map_rows, whole, with_columns
from worldchat.logs.formats.discord.as_csv import is_csv, read_csv
from worldchat.logs.formats.discord.as_json import is_json, read_json
from worldchat.logs.formats.discord.authors import with_nicknames_resolved
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

_FILE_NAME = re.compile(r"(.+?) - (?:.+ - )?(.+) \[(\d+)\]")
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*]')


def detect(log: LogFile) -> float:
    return 0.95 if is_json(log) or is_csv(log) else 0


def read(log: LogFile) -> Iterator[Batch]:
    return read_json(log) if log.head.lstrip().startswith("{") else read_csv(log)


def settle(logs: list[LogFile]) -> None:
    """A CSV export lacks much that a JSON export of the same server says."""
    places = {log.facts["place"][0]: log.facts["place"][1:] for log in logs if "place" in log.facts}
    servers = sorted({server for server, _ in places.values() if server}, key=len, reverse=True)
    webhooks = {key for log in logs for key in log.facts.get("webhooks", ())}
    mentioned = {nickname: name for log in logs for nickname, name in log.facts.get("mentioned", {}).items()}
    for log in logs:
        log.facts["sightings"] = [seen for seen in log.facts["sightings"] if seen[2] not in webhooks]
        if "place" in log.facts:
            continue
        log.settled.own = mentioned
        if named := _FILE_NAME.match(log.name):
            # A server's name may hold the dash that follows it in the file's.
            own = (name for name in servers if log.name.startswith(_NOT_IN_FILE_NAMES.sub("_", name) + " - "))
            world, channel = places.get(named[3]) or (next(own, named[1]), named[2])
            log.settled.columns = {"world": world or named[1], "channel": channel or named[2]}


def finish(rows: pa.Table, log: LogFile) -> pa.Table:
    """Gives mentions in a CSV export the names that they have in the JSON ones."""
    if not log.settled.own or "text" not in rows.column_names:
        return rows
    text = whole(rows["text"])
    resolved = partial(with_nicknames_resolved, names=log.settled.own)
    return with_columns(rows, text=map_rows(text, flags(pc.match_substring(text, "@")), resolved))


FORMAT = Format(detect, read, settle, finish)
