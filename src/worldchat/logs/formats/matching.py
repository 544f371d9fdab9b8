"""Regular expressions over tables of lines. The engine is RE2, whose time is linear in the text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs import cells
from worldchat.logs.cells import Column, flags, map_distinct, whole
from worldchat.logs.lines import Lines

JOINT = "\0"
"""Joins several texts in one cell. No line holds it."""
ADDRESS = r"\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?"
# A password typed into the chat box, which no other player saw.
LOGIN = r"(?i)^\s*/(?:l|login|reg|register|changepass\w*)\s"
_TERMINAL_CODE = r"\x1b\[[0-9;?]*[a-zA-Z]"
_LONGEST_ENTRY = 1000
# For so few, compiling a second expression takes longer than it saves.
_FEW_ROWS = 500


def rows_of(lines: Lines) -> pa.Table:
    """The lines as `body`, without what terminals and editors add: colours, hard and trailing spaces."""
    text = lines.text
    data = text.buffers()[2].to_pybytes() if len(text) else b""
    if b"\x1b" in data:
        text = rewrite(text, _TERMINAL_CODE, "")
    if b"\xa0" in data:
        text = pc.replace_substring(text, "\xa0", " ")
    return pa.table({"line": lines.numbers, "body": pc.ascii_rtrim_whitespace(text)})


def fits(text: Column, pattern: str) -> np.ndarray:
    # Compiling a pattern takes as long as a small file's lines do.
    return flags(pc.match_substring_regex(whole(text), pattern)) if len(text) else np.zeros(0, bool)


def kept(rows: pa.Table, mask: np.ndarray) -> pa.Table:
    """`rows.filter`, without the copy where all are kept."""
    return rows if mask.all() else rows.filter(mask) if mask.any() else rows[:0]


def having(rows: pa.Table, pattern: str, column: str = "body") -> pa.Table:
    return kept(rows, fits(rows[column], pattern))


def lacking(rows: pa.Table, pattern: str, column: str = "body") -> pa.Table:
    return kept(rows, ~fits(rows[column], pattern))


def where(rows: pa.Table, column: str, *values: str) -> pa.Table:
    return kept(rows, flags(pc.is_in(rows[column], pa.array(values, pa.string()))))


def without(rows: pa.Table, *taken: pa.Table) -> pa.Table:
    """The rows whose `entry` is in none of the other tables."""
    used = np.concatenate([table["entry"].to_numpy() for table in taken])
    return kept(rows, np.isin(rows["entry"].to_numpy(), used, invert=True, kind="table"))


def given(rows: pa.Table, column: str) -> pa.Table:
    return kept(rows, flags(rows[column].is_valid()))


def with_columns(rows: pa.Table, **columns: Any) -> pa.Table:
    """Adds or replaces columns. A text or a truth value stands for itself in every row."""
    filled = {name: pa.repeat(one, len(rows)) for name, one in columns.items() if isinstance(one, str | bool)}
    return cells.with_columns(rows, **columns | filled)


def stack(tables: Iterable[pa.Table]) -> pa.Table:
    """The rows of several tables in the order of their entries, with the columns that any has."""
    rows = pa.concat_tables(tables, promote_options="default")
    entry = rows["entry"].to_numpy()
    return rows.take(np.argsort(entry, kind="stable")) if (np.diff(entry) < 0).any() else rows


def extract(rows: pa.Table, pattern: str, column: str = "body") -> pa.Table:
    """The rows that match, with a column for each named group.

    Telling whether a line matches is ten times faster than finding its groups, so where few lines match,
    narrow them with `having` first.
    """
    if not len(rows):
        return with_columns(rows, **dict.fromkeys(re.findall(r"\(\?P<(\w+)>", pattern), ""))
    return _with_groups(rows, pc.extract_regex(whole(rows[column]), pattern))


def _with_groups(rows: pa.Table, found: pa.StructArray) -> pa.Table:
    groups = {field.name: found.field(field.name) for field in found.type}
    return kept(with_columns(rows, **groups), flags(found.is_valid()))


def split_prefix(rows: pa.Table, head: str, rest: str = "body", quote: str = "") -> pa.Table:
    """As `extract` with `^head(?P<rest>.*)`, and without the closing quote, which a cut line lacks.

    Stamps and speakers repeat, so the groups are looked for once in each distinct head.
    """
    if len(rows) < _FEW_ROWS:
        rows = extract(rows, f"^(?P<head>{head})")
        text = trimmed(whole(rows["body"]), pc.binary_length(rows["head"]).to_numpy(), 0)
    else:
        text = pc.replace_substring_regex(whole(rows["body"]), f"^(?:{head})", "")
        heads = trimmed(whole(rows["body"]), 0, pc.binary_length(text).to_numpy()).dictionary_encode()
        found = pc.extract_regex(heads.dictionary, f"^(?P<head>{head})$").take(heads.indices)
        rows = _with_groups(with_columns(rows, body=text), found)
        text = whole(rows["body"])
    text = trimmed(text, 0, flags(pc.ends_with(text, quote))) if quote else text
    return with_columns(rows.drop_columns("head"), **{rest: text})


def derive(rows: pa.Table, given: Sequence[str], read: Callable[..., list], made: Sequence[str]) -> pa.Table:
    """A row for each tuple of texts that `read` makes of some columns. It sees each distinct input once."""
    keys = pc.binary_join_element_wise(*(rows[name] for name in given), JOINT, null_handling="replace")
    kind = pa.list_(pa.struct(dict.fromkeys(made, pa.string())))
    lists = map_distinct(keys, lambda key: read(*key.split(JOINT)), kind)
    columns = dict(zip(made, lists.flatten().flatten(), strict=True))
    return with_columns(rows.take(pc.list_parent_indices(lists)), **columns)


def trimmed(text: pa.Array, front: np.ndarray | int, back: np.ndarray | int) -> pa.Array:
    """Each text without so many bytes at its ends. Arrow can only cut all at the same place."""
    if not len(text):
        return text
    offsets = np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)
    edges = np.stack([offsets[:-1] + front, offsets[1:] - back], axis=1).astype(np.int32)
    with_gaps = pa.StringArray.from_buffers(2 * len(text) - 1, pa.py_buffer(edges), text.buffers()[2])
    return with_gaps.take(np.arange(0, len(with_gaps), 2))


def rewrite(text: Column, pattern: str, replacement: str, sign: str | None = None) -> pa.Array:
    """Replaces a pattern in the few texts that hold it, or that show a `sign` of it."""
    text = whole(text)
    if not (affected := fits(text, sign or pattern)).any():
        return text
    changed = pc.replace_substring_regex(text.filter(affected), pattern, replacement)
    return pc.replace_with_mask(text, pa.array(affected), changed)


def split_lines(rows: pa.Table, crowded: np.ndarray, split: Callable[[str], list[str]]) -> pa.Table:
    """A row for each of the entries that a function finds in the `crowded` lines."""
    if not crowded.any():
        return rows
    parts = [row | {"body": body} for row in rows.filter(crowded).to_pylist() for body in split(row["body"])]
    return pa.concat_tables([rows.filter(~crowded), pa.Table.from_pylist(parts, rows.schema)]).sort_by("line")


def whole_entries(blocks: Iterable[Lines], start: str) -> Iterator[Lines]:
    """The blocks, cut so that an entry of several lines lies in one. Its first line matches `start`."""
    waiting = None
    for lines in blocks:
        if waiting is not None:
            starts = np.flatnonzero(fits(lines.text[:_LONGEST_ENTRY], start))
            if cut := int(starts[0]) if len(starts) else min(len(lines), _LONGEST_ENTRY):
                waiting = Lines(pa.concat_arrays([waiting.text, lines.text[:cut]]), waiting.first)
                lines = Lines(lines.text[cut:], lines.first + cut)
            if not len(lines) and len(waiting) < 10 * _LONGEST_ENTRY:
                continue
            yield waiting
        waiting = lines if len(lines) else None
    if waiting is not None:
        yield waiting
