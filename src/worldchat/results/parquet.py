"""Versioned Parquet files, and folders of parts that read as one ordered table."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from worldchat.results.files import FORMAT_VERSION, check_version

_VERSION_KEY = b"worldchat.format_version"
# Small enough that fetching a few messages does not decode a whole part.
ROW_GROUP = 1 << 16
Batch = TypeVar("Batch")


def ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """A thread makes the next batch while the caller works on this one, since Arrow lets go of Python's lock."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch


def write_parquet(path: Path, table: pa.Table, **options: Any) -> None:
    stamped = table.replace_schema_metadata({_VERSION_KEY: str(FORMAT_VERSION)})
    pq.write_table(stamped, path, **{"row_group_size": ROW_GROUP, **options})


def write_parquet_pieces(path: Path, schema: pa.Schema, tables: Iterable[pa.Table], **options: Any) -> None:
    with pq.ParquetWriter(path, schema.with_metadata({_VERSION_KEY: str(FORMAT_VERSION)}), **options) as file:
        for table in tables:
            file.write_table(table, ROW_GROUP)


def open_parts(path: Path, **options: Any) -> Iterator[pq.ParquetFile]:
    """The file itself, or a folder's parts in the order of their names."""
    for part in part_paths(path):
        with pq.ParquetFile(part, **options) as file:
            check_version(int((file.schema_arrow.metadata or {}).get(_VERSION_KEY, 1)), part)
            yield file


def read_parts(path: Path, columns: Sequence[str] | None = None, **options: Any) -> Iterator[pa.Table]:
    for file in open_parts(path, **options):
        yield file.read(columns)


def read_batches(path: Path, columns: Sequence[str] | None = None, rows: int = 1 << 20) -> Iterator[pa.Table]:
    """At least one table of at most so many rows, however large a file is."""
    for file in open_parts(path):
        if not file.metadata.num_rows:
            yield file.read(columns)
        for batch in file.iter_batches(rows, columns=columns):
            yield pa.Table.from_batches([batch])


def share_of(path: Path, number: int, shares: int) -> list[Path]:
    """One of so many runs of a folder's parts. They may be empty."""
    parts = part_paths(path)
    return parts[len(parts) * number // shares : len(parts) * (number + 1) // shares]


def part_paths(path: Path) -> list[Path]:
    return sorted(path.glob("[!._]*.parquet")) if path.is_dir() else [path]


def read_parquet(path: Path, columns: Sequence[str] | None = None, **options: Any) -> pa.Table:
    return pa.concat_tables(read_parts(path, columns, **options))


def take_rows(path: Path, rows: np.ndarray, columns: Sequence[str] | None = None) -> pa.Table:
    """The rows at these positions, in the order given, decoding only the row groups that hold them."""
    wanted, order = np.unique(np.asarray(rows, np.int64), return_inverse=True)
    pieces, start = [], 0
    for file in open_parts(path):
        pieces.append(file.read_row_groups([], columns))
        for group in range(file.num_row_groups):
            end = start + file.metadata.row_group(group).num_rows
            first, last = np.searchsorted(wanted, [start, end])
            if first < last:
                pieces.append(file.read_row_group(group, columns).take(wanted[first:last] - start))
            start = end
    return pa.concat_tables(pieces).take(order)
