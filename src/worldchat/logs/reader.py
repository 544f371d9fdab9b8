"""What a log format provides. For lines, `formats.format_files.line_format` makes it of a format file.

A reader only says what a file holds. Everything else is done for it: archives and encodings, time zones
and clock changes, ids, empty messages, overlaps between files, aliases, counting, and the cache.

Readers give rows as Arrow tables with a `line` column (a line number, or the number of a record) and any
of the columns of `schema.CHAT` or `schema.EVENTS`, in the order of the file.

- `time` is a timestamp without a zone for the log's local clock, or with one for a known instant. The
  two columns that `LogFile.times` gives may stand in its place.
- A row without a time, a speaker (chat) or a type (events) is rejected. A message without text is empty.
- In a format with `settle`, the column `account` of chat and `accounts` of events give each account one
  name in all files. They hold an `identities.account_key`, or nothing for those who go by their names.
- `LogFile.players` takes the names that a file shows to be players, and knows those of the other files.

Each row counts as a record, and so does each line that gives no row. `clean` types and counts them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.cells import as_text, blank, composed, flags, label, whole, with_columns, with_items
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile, Stretch
from worldchat.logs.redaction import redact
from worldchat.logs.schema import REJECTED, SCHEMAS
from worldchat.logs.stamps import NAIVE
from worldchat.times import MICROSECONDS

LINK_REACH = 120 * MICROSECONDS
LARGEST_PARTY = 10_000
NEEDED = {"chat": "speaker", "events": "type"}
FAULTS = {"time": "the time is unreadable", "speaker": "there is no speaker", "type": "there is no type"}


class NothingToRead(WorldchatError):
    """A file of a known kind holds neither chat nor events. It is passed over, unless the user named it."""


@dataclass
class Batch:
    """What a stretch of a file holds."""

    chat: pa.Table | None = None
    events: pa.Table | None = None
    rejected: pa.Table | None = None
    """`line` and `reason`, and `text` unless it is in `lines`. The text is redacted before it is kept."""
    lines: Lines | None = None
    """For a line format, the block that was read. Its lines that gave no row count as skipped."""
    context: pa.Table | None = None
    """A row for each of `lines`. A skipped one is shown to the user by its `body`, the text after the stamp, unless
    that is null. It draws no warning if it is `routine` to the reader. `chatty` says that it is likely chat."""
    skipped: int = 0
    """Records passed over, in a format without `lines`."""
    continued: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    """The lines that are part of the record before them."""
    conceal: Callable[[pa.Array], pa.Array] | None = None
    """Takes out of bodies what nobody may see, such as the arguments of commands."""


@dataclass(frozen=True)
class Format:
    detect: Callable[[LogFile], float]
    """How surely a file is in this format, by `name` and `head`: 0 is no and 1 is certain. The first
    0.9 wins, or else the highest. A table with a known header gives 0.8, and only a table's suffix 0.1."""
    read: Callable[[LogFile], Iterator[Batch]]
    """Parses one file by itself. The result is cached, so it depends on nothing but the `LogFile`."""
    settle: Callable[[list[LogFile]], None] | None = None
    """Fills each file's `settled` from the `facts` of all files of the format, in the order of the input.
    It runs on every run. Its `note` and `warn` reach the user."""
    finish: Callable[[pa.Table, LogFile], pa.Table] | None = None
    """Changes a piece of chat or events by `settled.own`. Rows that it drops count as skipped. The piece
    has every column of its schema, `line`, `utc` (whether `time`, which has no zone here, is in UTC
    already) and `digest` (of the content as logged, so that a change leaves ids alone)."""
    link_events: Callable[[pa.Table], pa.Table] | None = None
    """The format's merged events, each changed by those within `LINK_REACH` of it. A null type drops one."""
    beside: tuple[str, Callable[[list[LogFile], list[LogFile]], None]] | None = None
    """Another format that tells of the same players and doings, and a function that takes the settled files
    of this one and of that one, and says in `settled` which rows they share."""


def conform(rows: pa.Table, kind: str) -> pa.Table:
    """The schema's columns, with `time` as logged and `utc`, then `line` and the reader's own."""
    given = dict(zip(rows.column_names, rows.columns, strict=True))
    time = whole(given.pop("time", pa.nulls(len(rows), NAIVE)))
    zone = getattr(time.type, "tz", None)
    columns = {
        "time": time if time.type == NAIVE else time.cast(pa.timestamp("us", zone), safe=False).view(NAIVE)
    }
    utc = given.pop("utc", None)
    columns["utc"] = pa.repeat(bool(zone), len(rows)) if zone or utc is None else utc.fill_null(False)
    for wanted in SCHEMAS[kind]:
        if wanted.name != "time":
            columns[wanted.name] = _column(given.pop(wanted.name, None), wanted, len(rows))
    return pa.table(columns | {"line": given.pop("line").cast(pa.int64())} | given)


def _column(column: pa.ChunkedArray | None, field: pa.Field, length: int) -> pa.Array:
    if field.name == "participants":
        lists = pa.nulls(length, field.type) if column is None else column.cast(field.type)
        return with_items(lists, label)
    if column is None:
        return pa.nulls(length, field.type)
    if field.type != pa.string():
        return column.cast(field.type)
    return composed(as_text(column)) if field.name == "text" else label(as_text(column))


def clean(batch: Batch, log: LogFile) -> tuple[Stretch, np.ndarray]:
    """The batch's rows, and for each of its lines whether it gave none. All are counted in the file's account."""
    stretch, empty = Stretch(), 0
    rejected = [batch.rejected] if batch.rejected else []
    used = [batch.continued, *(table["line"] for table in rejected)]
    for kind, table in (("chat", batch.chat), ("events", batch.events)):
        if not table:
            continue
        table = conform(table, kind)
        used.append(table["line"])
        if kind == "chat" and (silent := blank(table["text"])).any():
            empty, table = int(silent.sum()), table.filter(~silent)
        for column in ("time", NEEDED[kind]):
            if table[column].null_count:
                lacking = table.select(["line"]).filter(table[column].is_null())
                rejected.append(with_columns(lacking, reason=FAULTS[column]))
                table = table.filter(table[column].is_valid())
        if kind == "events":
            _check_parties(table, log)
        stretch |= {kind: table} if table else {}
    if rejected:
        stretch["rejected"] = pa.concat_tables(_shown(rows, batch.lines) for rows in rejected).sort_by("line")
    numbers = batch.lines.numbers if batch.lines else np.zeros(0, int)
    unused = np.isin(numbers, np.concatenate(used).astype(int), invert=True, kind="table")
    account, skipped = log.account, batch.skipped + int(unused.sum())
    account.records += sum(map(len, stretch.values())) + empty + skipped
    account.empty += empty
    account.skipped += skipped
    account.rejected += len(stretch.get("rejected", ()))
    return stretch, unused


def _shown(rejected: pa.Table, lines: Lines | None) -> pa.Table:
    text = rejected["text"] if "text" in rejected.column_names else pa.nulls(len(rejected))
    if lines and "text" not in rejected.column_names:
        text = lines.text.take(pc.index_in(rejected["line"], pa.array(lines.numbers)))
    return with_columns(rejected, text=redact(as_text(text))).select(REJECTED.names).cast(REJECTED)


def _check_parties(events: pa.Table, log: LogFile) -> None:
    crowded = flags(pc.greater(pc.list_value_length(events["participants"]), LARGEST_PARTY))
    if crowded.any():
        raise WorldchatError(
            f"{log.path}, line {events['line'][int(crowded.argmax())]}: the event has over "
            f"{LARGEST_PARTY:,} participants, which is the limit. Remove it, or leave its participants empty."
        )
