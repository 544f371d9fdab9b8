"""Result tables: stored as Parquet, and exported as CSV that is safe in a spreadsheet and on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from worldchat.results.files import atomic_path
from worldchat.results.parquet import write_parquet_pieces
from worldchat.wording import STEERING, printable

Row = dict[str, Any]
# An apostrophe makes a spreadsheet show a formula as text. Text that already has apostrophes before
# such a start gets one more, so that reading it back is never in doubt.
_FORMULA = r"'*[=+\-@\t\r]"
_DECIMALS = 9


def write_table(
    path: Path, table: pa.Table | Iterable[pa.Table], simulated: bool = False, stored: Path | None = None
) -> None:
    """Exports a table, or its parts one by one, and keeps it in `stored` for `Results.table` to read."""
    with path.open("wb") as file:
        parts = export(file, [table] if isinstance(table, pa.Table) else table, simulated)
        first = next(parts)
        if stored:
            with atomic_path(stored) as partial:
                write_parquet_pieces(partial, first.schema, chain([first], parts))
        for _ in parts:
            pass


def export(
    file: BinaryIO, parts: Iterable[pa.Table], simulated: bool, keep: str = "\n\t", separator: str = ","
) -> Iterator[pa.Table]:
    """Writes each part as CSV and passes it on. Simulated data is marked in a last column, `data`."""
    for number, part in enumerate(parts):
        part = pa.table([_plain(column) for column in part.columns], part.column_names)
        if simulated:
            part = part.append_column("data", pa.repeat("simulated", len(part)))
        if number == 0:
            file.write(separator.join(map(printable, part.column_names)).encode() + b"\n")
        cells = pa.table([_harmless(column, keep) for column in part.columns], part.column_names)
        # Arrow writes stray bytes of memory for a table whose first chunk is empty.
        csv.write_csv(
            cells.combine_chunks(), file, csv.WriteOptions(include_header=False, delimiter=separator)
        )
        yield part


def table_of(rows: Sequence[Row], columns: Sequence[str]) -> pa.Table:
    """A table with these columns even when there are no rows. What a row lacks is empty."""
    return pa.table({column: [row.get(column) for row in rows] for column in columns})


def rows_of(table: pa.Table) -> list[Row]:
    """Plain rows, with times in microseconds."""
    for number, field in enumerate(table.schema):
        if pa.types.is_timestamp(field.type):
            times = table[number].cast(pa.timestamp("us", "UTC")).cast(pa.int64())
            table = table.set_column(number, field.name, times)
    return table.to_pylist()


def grouped(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    """The rows under their value in one column, or their values in several, in order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        key = tuple(row[column] for column in columns)
        groups.setdefault(key if len(key) > 1 else key[0], []).append(row)
    return groups


def unescape(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(text, f"^'({_FORMULA})", r"\1")


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, pc.round(column.cast(pa.float64()), _DECIMALS))
    if pa.types.is_list(column.type):
        return pc.binary_join(column, "|")
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _harmless(column: pa.ChunkedArray, keep: str) -> pa.ChunkedArray:
    if column.type not in (pa.string(), pa.large_string()):
        return column
    column = pc.replace_substring_regex(column, f"^({_FORMULA})", r"'\1").combine_chunks()
    steering = pc.match_substring_regex(column, f"[{STEERING}]").fill_null(False)
    spelt = [printable(cell, keep) for cell in column.filter(steering).to_pylist()]
    return pc.replace_with_mask(column, steering, pa.array(spelt, column.type)) if spelt else column
