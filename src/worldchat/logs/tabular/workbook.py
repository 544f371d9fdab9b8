"""Excel workbooks. Every sheet with a header is read."""

import datetime
import re
import warnings
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

import numpy as np

from worldchat.errors import WorldchatError
from worldchat.logs.cells import whole_characters
from worldchat.logs.log_file import LogFile
from worldchat.logs.tabular.grid import ROWS, TITLE_ROWS, Cells, IsHeader, NoHeader, column_names, text_table

_Row = tuple[int, list[str]]


def workbook_columns(log: LogFile, is_header: IsHeader) -> list[str]:
    return next(_sheets(log, is_header))[0]


def read_workbook(log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    for names, rows in _sheets(log, is_header):
        while batch := list(islice(rows, ROWS)):
            cells = [(row + [""] * len(names))[: len(names)] for _, row in batch]
            log.position += len(batch)
            yield Cells(text_table(cells, names), np.array([number for number, _ in batch]))


def _sheets(log: LogFile, is_header: IsHeader) -> Iterator[tuple[list[str], Iterator[_Row]]]:
    tried, found = [], False
    for _, sheet in groupby(_rows(log), key=lambda row: row[0]):
        rows = (row for _, row in sheet)
        for _, row in islice(rows, TITLE_ROWS):
            tried.append(row)
            if is_header([cell.strip() for cell in row]):
                found = True
                yield column_names(row), rows
                break
    if not found:
        raise NoHeader(tried)


def _rows(log: LogFile) -> Iterator[tuple[str, _Row]]:
    from openpyxl.utils.escape import unescape

    # Formulas and their values take a reading each, and the second starts only if there is a formula.
    computed = _cells(log, data_only=True)
    for place, row in _cells(log, data_only=False):
        values = [cell.value for cell in row]
        if any(cell.data_type == "f" for cell in row):
            values = list(map(_shown, row, next(cells for at, cells in computed if at == place)))
        if any(value is not None for value in values):
            yield place[0], (place[1], [whole_characters(unescape(_text(value))) for value in values])


def _cells(log: LogFile, data_only: bool) -> Iterator[tuple[tuple[str, int], tuple[Any, ...]]]:
    import openpyxl

    # It warns of styles and extensions that it does not keep, which a reader has no use for.
    warnings.filterwarnings("ignore", module="openpyxl")
    with log.open_seekable() as stream:
        try:
            for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=data_only).worksheets:
                sheet.reset_dimensions()
                for number, row in enumerate(sheet.iter_rows(), 1):
                    yield (sheet.title, number), row
        except Exception as error:  # The zip and XML readers below it raise errors of a dozen kinds.
            raise WorldchatError(
                f"{log.path}: the workbook is truncated or damaged ({error}). Save it again, or as CSV."
            ) from None


def _shown(written: Any, computed: Any) -> Any:
    """Programs store a message such as `=D nice` as a formula, whose value is missing, 0 or an error."""
    if written.data_type != "f" or not isinstance(written.value, str):
        return computed.value
    missing = computed.value is None and computed.data_type == "n"
    refers = re.search(r"[A-Z]\$?\d|[A-Z]{2}\(", written.value)
    is_text = missing or (not refers and (computed.value == 0 or computed.data_type == "e"))
    return written.value if is_text else computed.value


def _text(cell: Any) -> str:
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)
