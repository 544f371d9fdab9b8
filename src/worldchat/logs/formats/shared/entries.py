"""Entries that are not one to a line: several on one, or one over several."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, text_buffers, whole, with_columns
from worldchat.logs.lines import Lines

_MOST_ON_A_LINE = 64
_LONGEST_ENTRY = 1000


def stamps_per_line(rows: pa.Table, outline: bytes) -> np.ndarray:
    """How often each body holds an outline such as `/../.... - `, in which a dot is any byte.

    This takes a tenth of the time of a regular expression.
    """
    data, offsets = text_buffers(whole(rows["body"]))
    starts = np.flatnonzero(data[: max(len(data) - len(outline) + 1, 0)] == outline[0])
    for place, byte in enumerate(outline):
        starts = starts if byte == ord(".") else starts[data[starts + place] == byte]
    return np.diff(np.searchsorted(starts, offsets))


def split_lines(rows: pa.Table, crowded: np.ndarray, split: Callable[[str], list[str]]) -> pa.Table:
    """A row for each entry of the `crowded` lines. `line` then numbers entries, until `by_line`."""
    rows = with_columns(rows, line=pc.multiply(rows["line"], _MOST_ON_A_LINE))
    if not crowded.any():
        return rows
    parts = [
        {"line": row["line"] + place, "body": body}
        for row in rows.filter(crowded).to_pylist()
        for place, body in enumerate(split(row["body"])[:_MOST_ON_A_LINE])
    ]
    return pa.concat_tables([rows.filter(~crowded), pa.Table.from_pylist(parts, rows.schema)]).sort_by("line")


def by_line(rows: pa.Table) -> pa.Table:
    return with_columns(rows, line=pc.divide(rows["line"], _MOST_ON_A_LINE))


def whole_entries(blocks: Iterable[Lines], start: str) -> Iterator[Lines]:
    """The blocks, cut so that an entry of several lines lies in one. Its first line matches `start`."""
    waiting = None
    for lines in blocks:
        if waiting is not None:
            starts = np.flatnonzero(flags(pc.match_substring_regex(lines.text[:_LONGEST_ENTRY], start)))
            if cut := int(starts[0]) if len(starts) else min(len(lines), _LONGEST_ENTRY):
                waiting = Lines(pa.concat_arrays([waiting.text, lines.text[:cut]]), waiting.first)
                lines = Lines(lines.text[cut:], lines.first + cut)
            if not len(lines) and len(waiting) < 10 * _LONGEST_ENTRY:
                continue
            yield waiting
        waiting = lines if len(lines) else None
    if waiting is not None:
        yield waiting
