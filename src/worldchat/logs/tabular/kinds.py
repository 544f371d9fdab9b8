"""Tells the kinds of table file apart by their content, and reads Parquet and tables that are in memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from worldchat.errors import WorldchatError
from worldchat.logs.log_file import LogFile
from worldchat.logs.tabular.delimited import find_header, read_delimited
from worldchat.logs.tabular.grid import ROWS, Cells, IsHeader, NoHeader, flattened
from worldchat.logs.tabular.json_lines import json_keys, read_json
from worldchat.logs.tabular.workbook import read_workbook, workbook_columns

SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm")


def read_header(log: LogFile, is_header: IsHeader) -> list[str]:
    """Raises `NoHeader` if there is none, as `read_cells` does."""
    return _KINDS[_kind(log)][0](log, is_header)


def read_cells(log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    return _KINDS[_kind(log)][1](log, is_header)


def _kind(log: LogFile) -> str:
    if log.magic.startswith(b"PAR1"):
        return "parquet"
    if log.magic.startswith(b"PK\3\4") and (b"xl/" in log.magic or log.name.lower().endswith(".xlsx")):
        return "workbook"
    is_json = re.match(r'\s*(\[\s*)?\{\s*["}]', log.head) or log.name.lower().endswith((".jsonl", ".ndjson"))
    return "json" if is_json else "delimited"


def _parquet_columns(log: LogFile, is_header: IsHeader) -> list[str]:
    with _opened(log) as file:
        return _checked(file.schema_arrow, is_header)


def _read_parquet(log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    with _opened(log) as file:
        _checked(file.schema_arrow, is_header)
        for batch in file.iter_batches(ROWS, use_threads=False):
            batch.validate(full=True)
            yield _cells(batch, log)


def read_memory(table: pa.Table, log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    _checked(table.schema, is_header)
    return (_cells(batch, log) for batch in table.to_batches(ROWS))


def _cells(batch: pa.RecordBatch, log: LogFile) -> Cells:
    log.position += len(batch)
    return Cells(flattened(pa.table(batch)), np.arange(log.position - len(batch), log.position) + 1)


def _checked(schema: pa.Schema, is_header: IsHeader) -> list[str]:
    names: list[str] = flattened(pa.Table.from_batches([], schema)).column_names
    if not is_header(names):
        raise NoHeader([names])
    return names


@contextmanager
def _opened(log: LogFile) -> Iterator[pq.ParquetFile]:
    try:
        with log.open_seekable() as stream, pq.ParquetFile(stream, coerce_int96_timestamp_unit="us") as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise WorldchatError(
            f"{log.path}: the Parquet file is truncated or damaged ({' '.join(str(error).split())}). "
            "Copy it again, or leave it out."
        ) from None


_KINDS = {
    "parquet": (_parquet_columns, _read_parquet),
    "workbook": (workbook_columns, read_workbook),
    "json": (json_keys, read_json),
    "delimited": (lambda log, is_header: find_header(log, is_header).names, read_delimited),
}
