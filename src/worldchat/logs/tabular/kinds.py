"""Tells the kinds of table file apart by their content."""

import re
from collections.abc import Iterator

from worldchat.logs.log_file import LogFile
from worldchat.logs.tabular.delimited import find_header, read_delimited
from worldchat.logs.tabular.grid import Cells, IsHeader
from worldchat.logs.tabular.json_lines import json_keys, read_json
from worldchat.logs.tabular.parquet import parquet_columns, read_parquet
from worldchat.logs.tabular.workbook import read_workbook, workbook_columns

SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm")
_KINDS = {
    "parquet": (parquet_columns, read_parquet),
    "workbook": (workbook_columns, read_workbook),
    "json": (json_keys, read_json),
    "delimited": (lambda log, is_header: find_header(log, is_header).names, read_delimited),
}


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
