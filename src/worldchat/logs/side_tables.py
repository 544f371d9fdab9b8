"""The user's other tables, such as labels and landmarks, in any form that a log table may have."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from worldchat.errors import WorldchatError
from worldchat.logs.cells import as_text, flags, header_key, label
from worldchat.logs.log_file import LogFile
from worldchat.logs.tabular.grid import Cells, NoHeader
from worldchat.logs.tabular.kinds import read_cells
from worldchat.logs.values.numbers import Numbers


def read_side_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), encoding: str = "auto"
) -> pa.Table:
    """The named columns as trimmed text, and each row's `line`.

    An empty cell is null, and so is an optional column that the file lacks. Empty rows are left out.
    A missing file, a missing column or a broken row raises `WorldchatError`.
    """
    names = [*required, *optional]
    schema = pa.schema(dict.fromkeys(names, pa.string()) | {"line": pa.int64()})

    def lacking(header: Sequence[str]) -> list[str]:
        return [name for name in required if header_key(name) not in map(header_key, header)]

    file = LogFile(Path(path), encoding=encoding)
    try:
        stretches = read_cells(file, lambda header: not lacking(header))
        table = pa.concat_tables([schema.empty_table(), *(_rows(cells, names, path) for cells in stretches)])
    except NoHeader as fault:
        missing = min(map(lacking, fault.rows), key=len, default=required)
        raise WorldchatError(
            f"{path}: there is no column `{missing[0]}`. Its header row should name {', '.join(required)}."
        ) from None
    except OSError as error:
        raise WorldchatError(f"{path}: {error.strerror}.") from None
    for warning in file.warnings:
        logging.getLogger("worldchat").warning("Warning: %s", warning)
    return table


def side_numbers(table: pa.Table, columns: Sequence[str], path: Path) -> list[np.ndarray]:
    """Columns of a side table as floats, decimal commas included. An empty cell is NaN."""
    values, unreadable = Numbers().parse([table[column] for column in columns])
    if unreadable.any():
        line = table["line"][int(unreadable.argmax())]
        raise WorldchatError(f"{path}, line {line}: {' and '.join(columns)} should hold numbers.")
    return [column.to_numpy(zero_copy_only=False) for column in values]


def _rows(cells: Cells, names: list[str], path: Path) -> pa.Table:
    if cells.rejected is not None:
        fault = cells.rejected.slice(0, 1).to_pylist()[0]
        raise WorldchatError(f"{path}, line {fault['line']}: {fault['reason']}. Mend or remove the row.")
    headers = {header_key(name): name for name in reversed(cells.table.column_names)}
    columns = {name: pa.nulls(len(cells.line), pa.string()) for name in names}
    for name in names:
        if header_key(name) in headers:
            columns[name] = label(as_text(cells.table[headers[header_key(name)]]))
    filled = np.logical_or.reduce([flags(column.is_valid()) for column in columns.values()])
    return pa.table(columns | {"line": cells.line}).filter(filled)
