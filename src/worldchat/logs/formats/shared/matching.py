"""Regular expressions over tables of lines. The engine is RE2, whose time is linear in the text."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs import cells
from worldchat.logs.cells import whole
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile

_TERMINAL_CODE = r"\x1b\[[0-9;?]*[a-zA-Z]"
# A password typed into the chat box, which no other player saw.
LOGIN = r"(?i)^\s*/(?:l|login|reg|register|changepass\w*)\s"


def rows_of(lines: Lines) -> pa.Table:
    """The lines as `body`, without what terminals and editors add: colours, hard and trailing spaces."""
    text = lines.text
    data = text.buffers()[2].to_pybytes() if len(text) else b""
    if b"\x1b" in data:
        text = rewrite(text, r"\x1b", _TERMINAL_CODE, "")
    if b"\xa0" in data:
        text = pc.replace_substring(text, "\xa0", " ")
    return pa.table({"line": lines.numbers, "body": pc.ascii_rtrim_whitespace(text)})


def kept(rows: pa.Table, mask: pa.Array | pa.ChunkedArray) -> pa.Table:
    """`rows.filter`, without the copy where all are kept."""
    return rows if pc.all(mask, skip_nulls=False).as_py() else rows.filter(mask)


def having(rows: pa.Table, pattern: str, column: str = "body") -> pa.Table:
    return kept(rows, pc.match_substring_regex(rows[column], pattern)) if len(rows) else rows


def lacking(rows: pa.Table, pattern: str, column: str = "body") -> pa.Table:
    return kept(rows, pc.invert(pc.match_substring_regex(rows[column], pattern))) if len(rows) else rows


def without(rows: pa.Table, *taken: pa.Table) -> pa.Table:
    """The rows whose lines are in none of the other tables."""
    used = np.concatenate([table["line"].to_numpy() for table in taken])
    return kept(rows, pa.array(np.isin(rows["line"].to_numpy(), used, invert=True, kind="table")))


def with_columns(rows: pa.Table, **columns: Any) -> pa.Table:
    """Adds or replaces columns. A text stands for itself in every row."""
    filled = {name: pa.repeat(value, len(rows)) for name, value in columns.items() if isinstance(value, str)}
    return cells.with_columns(rows, **columns | filled)


def extract(rows: pa.Table, pattern: str, column: str = "body") -> pa.Table:
    """The rows that match, with a column for each named group.

    Telling whether a line matches is ten times faster than finding its groups, so where few lines match,
    narrow them with `having` first.
    """
    if not len(rows):
        # Compiling a pattern takes as long as a small file's lines do.
        return with_columns(rows, **dict.fromkeys(re.findall(r"\(\?P<(\w+)>", pattern), ""))
    found = pc.extract_regex(whole(rows[column]), pattern)
    groups = {field.name: found.field(field.name) for field in found.type}
    rows = with_columns(rows, **groups)
    return rows.filter(found.is_valid()) if found.null_count else rows


def matches(rows: pa.Table, pattern: str) -> pa.Table:
    """`extract`, for a pattern that few of the rows match."""
    return extract(having(rows, pattern), pattern)


def split_prefix(rows: pa.Table, head: str, rest: str = "body") -> pa.Table:
    """As `extract` with `^head(?P<rest>.*)`, without walking through the rest."""
    rows = extract(rows, f"^(?P<head>{head})")
    text = trimmed(whole(rows["body"]), pc.binary_length(rows["head"]).to_numpy(), 0)
    return with_columns(rows.drop_columns("head"), **{rest: text})


def unquoted(text: pa.Array, quote: str) -> pa.Array:
    """Without the closing quote, which a line that was cut short lacks."""
    return trimmed(text, 0, pc.ends_with(text, quote).to_numpy(zero_copy_only=False))


def trimmed(text: pa.Array, front: np.ndarray | int, back: np.ndarray | int) -> pa.Array:
    """Each text without so many bytes at its ends. Arrow can only cut all at the same place."""
    if not len(text):
        return text
    offsets = np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)
    edges = np.stack([offsets[:-1] + front, offsets[1:] - back], axis=1).astype(np.int32)
    with_gaps = pa.StringArray.from_buffers(2 * len(text) - 1, pa.py_buffer(edges), text.buffers()[2])
    return with_gaps.take(np.arange(0, len(with_gaps), 2))


def rewrite(
    text: pa.Array | pa.ChunkedArray, sign: str, pattern: str, replacement: str, times: int = 1
) -> pa.Array:
    """Replaces a pattern in the few texts that show a sign of it."""
    text = whole(text)
    if not len(text) or not (affected := pc.match_substring_regex(text, sign)).true_count:
        return text
    changed = text.filter(affected)
    for _ in range(times):
        changed = pc.replace_substring_regex(changed, pattern, replacement)
    return pc.replace_with_mask(text, affected, changed)


def singletons(names: pa.Array | pa.ChunkedArray) -> pa.ListArray:
    """A list of one for each name, as `participants`."""
    return pa.ListArray.from_arrays(np.arange(len(names) + 1, dtype=np.int32), whole(names))


def stack(tables: Iterable[pa.Table], *columns: str) -> pa.Table:
    """The rows of several tables in the order of their lines, with those of the columns that any has."""
    wanted = ("line", "time", *columns)
    parts = [table.select([name for name in wanted if name in table.column_names]) for table in tables]
    return pa.concat_tables(parts, promote_options="default").sort_by("line")


def spread(rows: pa.Table, lines: Lines, *columns: str) -> pa.Table:
    """Some columns with a row for each of the lines, as `Batch.context`."""
    if np.array_equal(rows["line"].to_numpy(), lines.numbers):
        return rows.select(columns)
    source = np.full(len(lines), -1)
    source[rows["line"].to_numpy() - lines.first] = np.arange(len(rows))
    return rows.select(columns).take(pa.array(source, mask=source < 0))


def confidence(log: LogFile, pattern: str) -> float:
    """For `Format.detect`. A table may quote a few log lines, so a few lose against a table's header."""
    first = pa.array([line for line in log.head.split("\n", 500)[:500] if line.strip()], pa.string())
    lines = rows_of(Lines(first, 1))["body"].combine_chunks()
    matched = pc.match_substring_regex(lines, pattern)
    if not matched.true_count:
        return 0
    return 0.9 if matched[0].as_py() or matched.true_count > 0.8 * len(lines) else 0.6
