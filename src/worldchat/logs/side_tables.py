"""The user's other tables, such as labels and landmarks, in any form that a log table may have."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.cells import (
    Numbers,
    as_text,
    flags,
    header_key,
    label,
    map_distinct,
    null_as_empty,
    with_columns,
    without_point,
)
from worldchat.logs.delimited import FILLER, SUMMARY, Cells, NoHeader
from worldchat.logs.log_file import LogFile
from worldchat.logs.pseudonyms import hide
from worldchat.logs.tables import match_columns, read_cells

log = logging.getLogger("worldchat")
# What the user has named, perhaps after a player, and the results repeat.
_COINED = ("conversation", "group", "name")
_NAMES = ("speaker", "name")


def read_side_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pa.Table:
    """The named columns as trimmed text, and each row's `line`.

    An empty cell is null, and so is an optional column that the file lacks. Empty rows, repeated headers and
    totals under the table are left out. A missing file, a missing column or a broken row raises `WorldchatError`.
    """
    names, file = [*required, *optional], LogFile(Path(path))

    def lacking(header: Sequence[str]) -> list[str]:
        return [name for name in required if name not in _headers(header, required)]

    try:
        stretches = [_rows(cells, names) for cells in read_cells(file, lambda header: not lacking(header))]
    except NoHeader as fault:
        if file.magic.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")) and b"xl/" not in file.magic:
            raise WorldchatError(f"{path}: this kind of file is not read. Save it as CSV or xlsx.") from None
        missing = min(map(lacking, fault.rows), key=len, default=required)
        raise WorldchatError(
            f"{path}: there is no column `{missing[0]}`. Its header row should name {', '.join(required)}."
        ) from None
    except OSError as error:
        raise WorldchatError(f"{path}: {error.strerror}.") from None
    schema = pa.schema(dict.fromkeys([*names, "first cell", "fault"], pa.string()) | {"line": pa.int64()})
    table = pa.concat_tables([schema.empty_table(), *stretches], promote_options="default")
    table = _without_totals(table, file)
    for row in table.filter(table["fault"].is_valid())[:1].to_pylist():
        raise WorldchatError(f"{path}, line {row['line']}: {row['fault']}. Mend or remove the row.")
    for warning in file.warnings:
        # That setting is for logs.
        log.warning("Warning: %s", warning.replace("set `input.encoding`", "save it as UTF-8"))
    coined = {name: map_distinct(table[name], hide) for name in names if name in _COINED}
    return with_columns(table, **coined).select([*names, "line"])


def side_numbers(table: pa.Table, columns: Sequence[str], path: Path) -> list[np.ndarray]:
    """Columns of a side table as floats, decimal commas included. An empty cell is NaN."""
    values, unreadable = Numbers().parse([table[column] for column in columns])
    if unreadable.any():
        line = table["line"][int(unreadable.argmax())]
        raise WorldchatError(f"{path}, line {line}: {' and '.join(columns)} should hold numbers.")
    return [column.to_numpy(zero_copy_only=False) for column in values]


def _headers(header: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """The header of each of these columns that is there. As in logs, x and y may be `pos_x` and `pos_y` or `z`."""
    usual = match_columns(header, "chat", {})
    keys = {axis: usual[axis][0] for axis in "xy" if axis in usual}
    keys |= {header_key(name): name for name in reversed(header)}
    return {name: keys[header_key(name)] for name in names if header_key(name) in keys}


def _rows(cells: Cells, names: list[str]) -> pa.Table:
    """Also has each row's `first cell` that is not empty, and the `fault` of a line that is no row."""
    texts = {header: label(as_text(cells.table[header])) for header in cells.table.column_names}
    headers, columns = _headers(list(texts), names), {}
    is_header, filled = np.ones(len(cells.line), bool), np.zeros(len(cells.line), bool)
    for name, header in headers.items():
        is_header &= flags(pc.equal(text := texts[header], header))
        text = text if name in _NAMES else null_as_empty(text)
        filled |= flags(pc.invert(pc.match_substring_regex(text, FILLER)))
        # A spreadsheet or pandas may have made 12.0 of the name 12 in one file, and not in the other.
        columns[name] = without_point(text) if name in ("conversation", "group") else text
    rows = pa.table(columns | {"first cell": pc.coalesce(*texts.values()), "line": cells.line})
    rows = rows.filter(filled & ~is_header)
    if (broken := cells.rejected) is None:
        return rows
    first = pc.replace_substring_regex(broken["text"], r"[,;\t|].*", "")
    faults = pa.table({"first cell": first, "fault": broken["reason"], "line": broken["line"]})
    return pa.concat_tables([rows, faults], promote_options="default").sort_by("line")


def _without_totals(table: pa.Table, file: LogFile) -> pa.Table:
    """Further up, `Total` may be a name."""
    summary = flags(pc.match_substring_regex(table["first cell"], SUMMARY))
    below = np.logical_and.accumulate(summary[::-1])[::-1] & ~summary.all()
    below |= flags(pc.match_substring_regex(table["first cell"], r"(?i)^sub-?total\b"))
    if below.any():
        file.warn(f"{file.path}, line {table['line'][int(below.argmax())]}: a row of totals was left out.")
    return table.filter(~below)
