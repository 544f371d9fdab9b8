"""Regular expressions over tables of lines. The engine is RE2, whose time is linear in the text."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, flags, whole, with_columns

JOINT = "\0"
"""Joins several texts in one cell. No line holds it."""
ADDRESS = r"\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?"
# A password typed into the chat box, which no other player saw.
LOGIN = r"(?i)^\s*/(?:l|login|reg|register|changepass\w*)\s"


def fits(text: Column, pattern: str) -> np.ndarray:
    # Compiling a pattern takes as long as a small file's lines do.
    return flags(pc.match_substring_regex(whole(text), pattern)) if len(text) else np.zeros(0, bool)


def among(text: Column, *values: str) -> np.ndarray:
    return flags(pc.is_in(text, pa.array(values, pa.string())))


def or_else(text: Column, other: Column | str) -> Column:
    return pc.if_else(pc.equal(text, ""), other, text)


def kept(rows: pa.Table, mask: np.ndarray) -> pa.Table:
    """`rows.filter`, without the copy where all are kept."""
    return rows if mask.all() else rows.filter(mask) if mask.any() else rows[:0]


def having(rows: pa.Table, pattern: str, column: str = "body") -> pa.Table:
    return kept(rows, fits(rows[column], pattern))


def lacking(rows: pa.Table, pattern: str, column: str = "body") -> pa.Table:
    return kept(rows, ~fits(rows[column], pattern))


def where(rows: pa.Table, column: str, *values: str) -> pa.Table:
    """The rows that have one of the values in the column. Without any, those that have something there."""
    return kept(rows, among(rows[column], *values) if values else flags(rows[column].is_valid()))


def without(rows: pa.Table, *taken: pa.Table) -> pa.Table:
    """The rows whose `entry` is in none of the other tables."""
    if not any(map(len, taken)):
        return rows
    used = np.concatenate([table["entry"].to_numpy() for table in taken])
    return kept(rows, ~np.isin(rows["entry"].to_numpy(), used, kind="table"))


def stack(*tables: pa.Table) -> pa.Table:
    """The rows of several tables in the order of their entries, with the columns that any has."""
    rows = pa.concat_tables(tables, promote_options="default")
    entry = rows["entry"].to_numpy()
    return rows.take(np.argsort(entry, kind="stable")) if (np.diff(entry) < 0).any() else rows


def extract(rows: pa.Table, pattern: str, column: str = "body") -> pa.Table:
    """The rows that match, with a column for each named group. `having` is ten times as fast, so use it first."""
    if not len(rows):
        return with_columns(rows, **dict.fromkeys(re.findall(r"\(\?P<(\w+)>", pattern), ""))
    found = pc.extract_regex(whole(rows[column]), pattern)
    groups = {field.name: found.field(field.name) for field in found.type}
    return kept(with_columns(rows, **groups), flags(found.is_valid()))


def split_prefix(rows: pa.Table, head: str, rest: str = "body", quote: str = "") -> pa.Table:
    """As `extract` with `^head(?P<rest>.*)`, and without the closing quote, which a cut line lacks.

    RE2 is slow to capture, so it is spared the rest of the line.
    """
    rows = extract(rows, f"^(?P<head>{head})")
    text = trimmed(rows["body"], pc.binary_length(rows["head"]).to_numpy(), 0)
    text = trimmed(text, 0, flags(pc.ends_with(text, quote))) if quote else text
    return with_columns(rows.drop_columns("head"), **{rest: text})


def computed(rows: pa.Table, function: Callable[..., Any], kind: Any = None) -> pa.Array:
    """A function's value for each row, as text unless `kind` says otherwise.

    Its parameters name the columns that it takes, where null is "". It is called once for each distinct input.
    """
    if not len(rows):
        return pa.array([], kind or pa.string())
    inputs = rows.select(list(inspect.signature(function).parameters))
    texts = (column.cast(pa.string()) for column in inputs.columns)
    keys = pc.binary_join_element_wise(*texts, JOINT, null_handling="replace")
    code = whole(keys).dictionary_encode().indices
    # Codes count up in the order in which the inputs first appear.
    distinct = inputs.filter(np.diff(np.maximum.accumulate(code), prepend=-1) > 0).to_pydict().values()
    filled = (["" if value is None else value for value in column] for column in distinct)
    return pa.array(map(function, *filled), kind or pa.string()).take(code)


def derive(rows: pa.Table, function: Callable[..., list[tuple]], *made: str) -> pa.Table:
    """A row for each tuple of texts that is `computed` of a row, with those as the columns `made`."""
    lists = computed(rows, function, pa.list_(pa.struct(dict.fromkeys(made, pa.string()))))
    columns = dict(zip(made, lists.flatten().flatten(), strict=True))
    is_one_each = (np.diff(lists.offsets) == 1).all()
    return with_columns(rows if is_one_each else rows.take(pc.list_parent_indices(lists)), **columns)


def trimmed(column: Column, front: np.ndarray | int, back: np.ndarray | int) -> pa.Array:
    """Each text without so many bytes at its ends. Arrow can only cut all at the same place."""
    if not len(text := whole(column)):
        return text
    offsets = np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)
    edges = np.stack([offsets[:-1] + front, offsets[1:] - back], axis=1).astype(np.int32)
    with_gaps = pa.StringArray.from_buffers(2 * len(text) - 1, pa.py_buffer(edges), text.buffers()[2])
    return with_gaps.take(np.arange(0, len(with_gaps), 2))


def rewrite(column: Column, pattern: str, replacement: str = "", sign: str | None = None) -> pa.Array:
    """Replaces a pattern in the few texts that hold it, or that show a `sign` of it."""
    if not (affected := fits(text := whole(column), sign or pattern)).any():
        return text
    changed = pc.replace_substring_regex(text.filter(affected), pattern, replacement)
    return pc.replace_with_mask(text, pa.array(affected), changed)
