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

Each row counts as a record, and so does each line that gives no row.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.cells import as_text, blank, composed, flags, label, whole, with_items
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile
from worldchat.logs.schema import REJECTED, SCHEMAS
from worldchat.logs.skipped import SkippedLine, redact
from worldchat.logs.stamps import NAIVE
from worldchat.times import MICROSECONDS

LINK_REACH = 120 * MICROSECONDS
LARGEST_PARTY = 10_000
_NEEDED = {"chat": "speaker", "events": "type"}
_SAMPLE = 300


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

    def bodies(self, rows: np.ndarray | None = None) -> pa.Array:
        """Of all `lines`, or those at some positions: the `body`, or the line where the format knows none."""
        has_body = self.context is not None and "body" in self.context.column_names
        text = as_text(self.context["body"] if has_body else self.lines.text)  # type: ignore[index, union-attr]
        text = text if rows is None else text.take(rows)
        return self.conceal(text) if self.conceal else text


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


@dataclass
class Clean:
    rows: dict[str, pa.Table]
    """Of `chat`, `events` and `rejected`, those that the batch has."""
    empty: int
    skipped: int
    unused: np.ndarray
    """For each of the batch's lines, whether it gave no row."""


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


def clean(batch: Batch, log: LogFile) -> Clean:
    rows, empty, used = {}, 0, []
    rejected = [] if batch.rejected is None else [batch.rejected]
    used += [table["line"].to_numpy() for table in rejected]
    for kind, table in (("chat", batch.chat), ("events", batch.events)):
        if table is None or not len(table):
            continue
        table = conform(table, kind)
        used.append(table["line"].to_numpy())
        if kind == "chat" and (silent := blank(table["text"])).any():
            empty += int(silent.sum())
            table = table.filter(~silent)
        for column, reason in (
            ("time", "the time is unreadable"),
            (_NEEDED[kind], f"there is no {_NEEDED[kind]}"),
        ):
            if table[column].null_count:
                lines = table["line"].filter(table[column].is_null())
                rejected.append(pa.table({"line": lines, "reason": pa.repeat(reason, len(lines))}))
                table = table.filter(table[column].is_valid())
        if kind == "events":
            _check_parties(table, log)
        if len(table):
            rows[kind] = table
    if any(map(len, rejected)):
        rows["rejected"] = pa.concat_tables(_shown(table, batch.lines) for table in rejected).sort_by("line")
    unused = np.zeros(0, bool) if batch.lines is None else _unused(batch.lines, [*used, batch.continued])
    return Clean(rows, empty, batch.skipped + int(unused.sum()), unused)


def sample_skipped(batch: Batch, unused: np.ndarray, routine: bool) -> list[SkippedLine]:
    """Some of the lines that gave no row, redacted: those that are routine, or the others."""
    if batch.lines is None or not unused.any():
        return []
    about = dict(zip(batch.context.column_names, batch.context.columns, strict=True)) if batch.context else {}
    is_routine, chatty = (
        flags(about[n]) if n in about else np.zeros_like(unused) for n in ("routine", "chatty")
    )
    wanted = unused & (is_routine == routine)
    if not wanted.any() or not len(
        rows := np.flatnonzero(wanted & ~blank(as_text(about.get("body", batch.lines.text))))
    ):
        return []
    chosen = np.sort(np.random.default_rng(0).choice(rows, min(len(rows), _SAMPLE), False))
    return [
        SkippedLine(body, len(rows) / len(chosen), batch.lines.first + row, bool(chatty[row]))
        for row, body in zip(chosen.tolist(), redact(batch.bodies(chosen)).to_pylist(), strict=True)
    ]


def _unused(lines: Lines, used: list[np.ndarray]) -> np.ndarray:
    unused = np.ones(len(lines), bool)
    for numbers in used:
        places = numbers.astype(np.int64) - lines.first
        unused[places[(places >= 0) & (places < len(lines))]] = False
    return unused


def _shown(rejected: pa.Table, lines: Lines | None) -> pa.Table:
    if "text" in rejected.column_names:
        text = as_text(rejected["text"])
    elif lines is not None:
        places = rejected["line"].to_numpy().astype(np.int64) - lines.first
        text = lines.text.take(pa.array(places, mask=(places < 0) | (places >= len(lines))))
    else:
        text = pa.nulls(len(rejected), pa.string())
    return pa.table([rejected["line"], rejected["reason"], redact(text)], REJECTED.names).cast(REJECTED)


def _check_parties(events: pa.Table, log: LogFile) -> None:
    crowded = flags(pc.greater(pc.list_value_length(events["participants"]), LARGEST_PARTY))
    if crowded.any():
        raise WorldchatError(
            f"{log.path}, line {events['line'][int(crowded.argmax())]}: the event has over "
            f"{LARGEST_PARTY:,} participants, which is the limit. Remove it, or leave its participants empty."
        )
