"""Gives a reader's rows every column in its proper type, and sets aside those that cannot be used."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.cells import as_text, blank, composed, flags, label, whole, with_items
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.logs.schema import REJECTED, SCHEMAS
from worldchat.logs.skipped import SkippedLine, redact
from worldchat.logs.values.stamps import NAIVE

LARGEST_PARTY = 10_000
_NEEDED = {"chat": "speaker", "events": "type"}
_SAMPLE = 300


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
    for field in SCHEMAS[kind]:
        if field.name != "time":
            columns[field.name] = _column(given.pop(field.name, None), field, len(rows))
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
