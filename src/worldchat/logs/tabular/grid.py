"""What every kind of table file gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

IsHeader = Callable[[list[str]], bool]
# A header is looked for below this many rows of titles at most.
TITLE_ROWS = 50
ROWS = 1 << 16
# What a spreadsheet puts under a table, in the languages whose dates are read and a few more.
SUMMARY = (
    r"(?i)^[\s\"]*((grand |sub-?)?totals?( g[eé]n[eé]ral)?|sum|average|mean|count|(gesamt)?(summe|ergebnis)|gesamt"
    r"|totale|totaal|suma|somme|итого|всего|合计|总计|合計)[\s\"]*(:.*|\(.*)?$"
)
# The cells of a row that holds nothing, such as one for units.
FILLER = r"^[\s\pZ-]*$"


@dataclass(frozen=True)
class Cells:
    """A stretch of a table."""

    table: pa.Table
    """The columns under their headers. They are text unless the file gives them a type."""
    line: np.ndarray
    """The line on which each row starts, or its number in a file without lines."""
    rejected: pa.Table | None = None
    """The `line`, `reason` and `text` of what is not a row."""


class NoHeader(Exception):
    """No row passes for the header."""

    def __init__(self, rows: Iterable[Sequence[str]]) -> None:
        self.rows = [[cell.strip() for cell in row if cell.strip()] for row in rows]
        """The rows that were tried."""


def column_names(header: Sequence[str]) -> list[str]:
    """Trimmed and distinct."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip()
        names[name if name and name not in names else f"{name} (column {number})"] = None
    return list(names)


def text_table(rows: Sequence[Sequence[str]], names: Sequence[str]) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else [[]] * len(names)
    return pa.table([pa.array(column, pa.string()) for column in columns], names)


def rejections(faults: Sequence[tuple[int, str, str]]) -> pa.Table | None:
    return (
        pa.table(list(map(list, zip(*faults, strict=True))), ["line", "reason", "text"]) if faults else None
    )


def flattened(table: pa.Table) -> pa.Table:
    """Gives the fields of a nested object columns of their own, such as `author.name`."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table.rename_columns(column_names(table.column_names))
