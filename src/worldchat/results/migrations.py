"""Reads what earlier releases stored."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


def table_from_csv(path: Path) -> "pa.Table":
    """Formats 1 and 2 have their tables only as CSV. That quotes text alone, so a player named 007 stays text."""
    import pyarrow as pa
    from pyarrow import csv

    from worldchat.results.tables import unescape

    content, lines = path.read_bytes(), csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
    blanked = csv.read_csv(pa.BufferReader(re.sub(rb'(?:"[^"]*")+', b"text", content)), parse_options=lines)
    # A table without rows shows no types.
    types = {field.name: field.type if len(blanked) else pa.string() for field in blanked.schema}
    cells = csv.ConvertOptions(column_types=types, strings_can_be_null=True, quoted_strings_can_be_null=False)
    table = csv.read_csv(pa.BufferReader(content), parse_options=lines, convert_options=cells)
    columns = [unescape(column) if column.type == pa.string() else column for column in table.columns]
    return pa.table(columns, table.column_names)
