"""Tables in any kind of file, which their content tells apart, and which of their columns is which.

This reads Parquet, workbooks and tables that are in memory itself.
"""

import datetime
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from worldchat.errors import WorldchatError
from worldchat.logs.cells import header_key, whole_characters
from worldchat.logs.delimited import (
    ROWS,
    TITLE_ROWS,
    Cells,
    IsHeader,
    NoHeader,
    Row,
    column_names,
    flattened,
    read_delimited,
)
from worldchat.logs.json_records import is_json, json_keys, read_json
from worldchat.logs.log_file import LogFile

_PLAYER = "player playername username user nickname nick charactername character"
_PLACE = "{0} pos{0} position{0} {0}pos {0}position loc{0} location{0} coord{0} {0}coord {0}coordinate"
_SHARED = {
    "time": "time timestamp datetime ts stamp timeutc timestamputc datetimeutc utc createdat created "
    "createdutc sentat sent loggedat eventtime messagetime unixtime epoch timestampms timems epochms when date",
    "world": "world worldname server servername shard realm match matchid room roomid worldid serverid",
    "x": _PLACE.format("x"),
    "y": _PLACE.format("y") + " " + _PLACE.format("z"),
}
# The usual names of each column, the surest first.
USUAL = {
    "chat": _SHARED
    | {
        "text": "text message msg content body messagetext chattext chatmessage chat utterance said comment",
        "speaker": f"speaker speakername sender sendername author authorname authorusername {_PLAYER} from "
        "name displayname who speakerid playerid",
        "channel": "channel channelname chan chatchannel chattype",
        "recipient": "recipient recipientname to receiver",
        "id": "id messageid msgid",
    },
    "events": _SHARED
    | {
        "type": "type eventtype event kind action",
        "participants": f"participants players party members participant {_PLAYER}",
        "name": "name eventname monster mob boss target",
        "id": "id eventid",
        "by": "by issuedby issuer bannedby kickedby moderator admin staff",
        "reason": "reason",
    },
}
REQUIRED = {"chat": ("time", "speaker", "text"), "events": ("time", "type")}
ONE_PLAYER = {"participant", *_PLAYER.split()}
# Without a column of participants, each of these holds one.
_SIDES = ("killer", "attacker", "victim", "assister", "buyer", "seller", "winner", "loser")
_DAYS = ("date", "day")
SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm")


def match_columns(header: Sequence[str], kind: str, chosen: Mapping[str, Any]) -> dict[str, list[str]]:
    """The headers of each column that is found. `time` may have a date and a clock, `participants` any number.

    The user's choice comes first. A file that lacks it may still have a usual name.
    """
    # A unit in brackets, as in `time (UTC)`, counts only if nothing fits better.
    keys = {header_key(re.sub(r"(?<=.)[(\[].*", "", name)): name for name in reversed(header)}
    keys |= {header_key(name): name for name in reversed(header)} | {name: name for name in header}
    found: dict[str, list[str]] = {}
    for column in USUAL[kind]:
        wanted = [chosen[column]] if isinstance(chosen.get(column), str) else chosen.get(column) or []
        names = [keys.get(name) or keys.get(header_key(name)) for name in wanted]
        if names and all(names):
            found[column] = list(filter(None, names))
    taken = {name for names in found.values() for name in names}
    for column, usual in USUAL[kind].items():
        free = [keys[key] for key in usual.split() if key in keys and keys[key] not in taken]
        if free and column not in found and chosen.get(column) is not False:
            days = [keys[key] for key in _DAYS if column == "time" and keys.get(key, free[0]) != free[0]]
            found[column] = days[:1] + free[:1]
            taken.add(free[0])
    sides = [keys.get(f"{side}name") or keys.get(side) for side in _SIDES]
    if kind == "events" and (parties := [name for name in sides if name and name not in taken]):
        found.setdefault("participants", parties)
    return found


def kinds_held(header: Sequence[str], role: str, chosen: Mapping[str, Any]) -> list[str]:
    """`chat`, `events`, both or neither. A table that could be either is what it is listed as."""
    found = {kind: match_columns(header, kind, chosen) for kind in USUAL}
    kinds = [kind for kind in USUAL if all(column in found[kind] for column in REQUIRED[kind])]
    party = found["events"].get("participants")
    if len(kinds) == 2 and party in (None, found["chat"]["speaker"]):
        return [role]
    if kinds == ["events"] and role == "chat" and party in (None, found["chat"].get("speaker")):
        # Chat with a `type` column and an unusual header must not pass for events.
        plainly = "event" in header_key(found["events"]["type"][0]) or len(header) == len(found["events"])
        return kinds if plainly and "text" not in found["chat"] else []
    return kinds


def explain_missing(rows: Sequence[Sequence[str]], role: str, chosen: Mapping[str, Any]) -> str:
    """What the row that comes nearest to a header lacks."""
    header = max(rows, key=lambda row: (len(match_columns(row, role, chosen)), len(row) > 1), default=[])
    found = match_columns(header, role, chosen)
    missing = [column for column in REQUIRED[role] if column not in found] or ["time"]
    wanted = " or ".join(
        f"`{column}`" + (f" ({chosen[column]})" if chosen.get(column) else "") for column in missing
    )
    example = ", ".join(f"{column}: HEADER" for column in missing)
    # Without a known name the row may be data, which is not to be shown.
    seen = f" Its columns are {', '.join(name[:40] for name in header[:30])}." if found else ""
    return (
        f"there is no column for {wanted}.{seen} "
        f"Give the table a header row, or name its columns: `input: {{columns: {{{example}}}}}`."
    )


def read_header(log: LogFile, is_header: IsHeader) -> list[str]:
    """Raises `NoHeader` if there is none, as `read_cells` does."""
    return json_keys(log, is_header) if is_json(log) else next(read_cells(log, is_header)).table.column_names


def read_cells(log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    """Where a file has a header, that comes first, as a stretch without rows."""
    if log.table is not None:
        return _read_batches(log.table.schema, log.table.to_batches(ROWS), log, is_header)
    if log.magic.startswith(b"PAR1"):
        return _read_parquet(log, is_header)
    if log.magic.startswith(b"PK\3\4") and (b"xl/" in log.magic or log.name.lower().endswith(".xlsx")):
        return _read_workbook(log, is_header)
    return read_json(log, is_header) if is_json(log) else read_delimited(log, is_header)


def _read_batches(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], log: LogFile, is_header: IsHeader
) -> Iterator[Cells]:
    if not is_header(names := flattened(pa.Table.from_batches([], schema)).column_names):
        raise NoHeader([names])
    yield Cells.of([], names)
    for batch in batches:
        batch.validate(full=True)
        log.position += len(batch)
        yield Cells(flattened(pa.table(batch)), np.arange(log.position - len(batch), log.position) + 1)


def _read_parquet(log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    try:
        with log.open_seekable() as stream, pq.ParquetFile(stream, coerce_int96_timestamp_unit="us") as file:
            batches = file.iter_batches(ROWS, use_threads=False)
            yield from _read_batches(file.schema_arrow, batches, log, is_header)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise WorldchatError(
            f"{log.path}: the Parquet file is truncated or damaged ({' '.join(str(error).split())}). "
            "Copy it again, or leave it out."
        ) from None


def _read_workbook(log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    """Every sheet with a header is read."""
    tried, names = [], []
    for _, sheet in groupby(_rows(log), key=lambda row: row[0]):
        rows = (row for _, row in sheet)
        for _, row in islice(rows, TITLE_ROWS):
            tried.append(row)
            if is_header([cell.strip() for cell in row]):
                yield Cells.of([], names := column_names(row))
                while batch := list(islice(rows, ROWS)):
                    log.position += len(batch)
                    yield Cells.of(batch, names)
    if not names:
        raise NoHeader(tried)


def _rows(log: LogFile) -> Iterator[tuple[str, Row]]:
    from openpyxl.utils.escape import unescape

    # Formulas and their values take a reading each, and the second starts only if there is a formula.
    computed = _cells(log, data_only=True)
    for place, row in _cells(log, data_only=False):
        values = [cell.value for cell in row]
        if any(cell.data_type == "f" for cell in row):
            values = list(map(_shown, row, next(cells for at, cells in computed if at == place)))
        if any(value is not None for value in values):
            yield place[0], (place[1], [whole_characters(unescape(_text(value))) for value in values])


def _cells(log: LogFile, data_only: bool) -> Iterator[tuple[tuple[str, int], tuple[Any, ...]]]:
    import openpyxl

    # It warns of styles and extensions that it does not keep, which a reader has no use for.
    warnings.filterwarnings("ignore", module="openpyxl")
    with log.open_seekable() as stream:
        try:
            for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=data_only).worksheets:
                sheet.reset_dimensions()
                for number, row in enumerate(sheet.iter_rows(), 1):
                    yield (sheet.title, number), row
        except Exception as error:  # The zip and XML readers below it raise errors of a dozen kinds.
            raise WorldchatError(
                f"{log.path}: the workbook is truncated or damaged ({error}). Save it again, or as CSV."
            ) from None


def _shown(written: Any, computed: Any) -> Any:
    """Programs store a message such as `=D nice` as a formula, whose value is missing, 0 or an error."""
    if written.data_type != "f" or not isinstance(written.value, str):
        return computed.value
    missing = computed.value is None and computed.data_type == "n"
    refers = re.search(r"[A-Z]\$?\d|[A-Z]{2}\(", written.value)
    is_text = missing or (not refers and (computed.value == 0 or computed.data_type == "e"))
    return written.value if is_text else computed.value


def _text(cell: Any) -> str:
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)
