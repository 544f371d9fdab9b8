"""Result tables as CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

if TYPE_CHECKING:
    import pandas as pd

# An apostrophe makes a spreadsheet show a formula as text. Text that already has apostrophes before
# such a start gets one more, so that reading it back is never in doubt.
_FORMULA = r"'*[=+\-@\t\r]"
_DECIMALS = 9
_QUOTED = re.compile(rb'(?:"[^"]*")+')
_LINES = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)


def write_table(
    path: Path, table: "pa.Table | pd.DataFrame | Iterable[pa.Table]", simulated: bool = False
) -> None:
    """Writes a table, or its parts one by one. Simulated data is marked in a last column, `data`."""
    if hasattr(table, "iloc"):
        table = pa.Table.from_pandas(table, preserve_index=False)
    with path.open("wb") as file:
        for number, part in enumerate([table] if isinstance(table, pa.Table) else table):
            cells = pa.table([_cells(column) for column in part.columns], part.column_names)
            if simulated:
                cells = cells.append_column("data", pa.repeat("simulated", len(cells)))
            if number == 0:
                file.write(",".join(cells.column_names).encode() + b"\n")
            csv.write_csv(cells, file, csv.WriteOptions(include_header=False))


def table_of(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> pa.Table:
    """A table with these columns even when there are no rows. What a row lacks is empty."""
    return pa.table({column: [row.get(column) for row in rows] for column in columns})


def rows_of(table: pa.Table) -> list[dict[str, Any]]:
    """Plain rows, with times in microseconds."""
    columns = [
        column.cast(pa.timestamp("us", "UTC")).cast(pa.int64())
        if pa.types.is_timestamp(column.type)
        else column
        for column in table.columns
    ]
    return pa.table(columns, table.column_names).to_pylist()


def read_table(path: Path) -> pa.Table:
    """Reads what `write_table` wrote. That quotes text and nothing else, so a player named 007 stays text."""
    content = path.read_bytes()
    blanked = csv.read_csv(pa.BufferReader(_QUOTED.sub(b"text", content)), parse_options=_LINES)
    # A table without rows shows no types.
    types = {f.name: f.type if len(blanked) else pa.string() for f in blanked.schema}
    table = csv.read_csv(
        pa.BufferReader(content),
        parse_options=_LINES,
        convert_options=csv.ConvertOptions(
            column_types=types, strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )
    columns = [unescape(column) if column.type == pa.string() else column for column in table.columns]
    return pa.table(columns, table.column_names)


def unescape(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(text, f"^'({_FORMULA})", r"\1")


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, pc.round(column.cast(pa.float64()), _DECIMALS))
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.replace_substring_regex(column, f"^({_FORMULA})", r"'\1")
    return column
