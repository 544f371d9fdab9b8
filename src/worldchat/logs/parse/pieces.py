"""Rows in pieces of bounded size, on disk or in memory."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from worldchat.logs.cells import microseconds
from worldchat.results.parquet import ROW_GROUP, write_parquet

PART_ROWS = 1 << 19
PART_BYTES = 1 << 27
# Compressing the text would save a sixth of the space, and cost every stage that reads it more than that.
_ENCODINGS = {
    "use_dictionary": ["world", "speaker", "x", "y", "channel", "recipient"],
    "column_encoding": {"time": "DELTA_BINARY_PACKED"},
    "compression": "none",
    "write_statistics": ["time"],
    "write_batch_size": 1 << 14,
}


@dataclass
class Piece:
    rows: int
    size: int = 0
    """The bytes that it takes in memory."""
    marks: list[int] = field(default_factory=list)
    """Where rows are in time order: the times of evenly spaced ones, and of the last."""
    given_ids: int = 0
    """The number of rows that came with an id."""
    batch: int = 0
    """Until their times are in UTC, the chat and events of the same lines have the same number."""
    path: Path | None = None
    table: pa.Table | None = None

    @classmethod
    def of(cls, table: pa.Table, given_ids: int = 0) -> "Piece":
        """From rows in time order."""
        time = microseconds(table)
        marks = [*time[:: min(len(time) // 16 + 1, 4096)].tolist(), int(time[-1])]
        return cls(len(table), table.nbytes, marks, given_ids, table=table)

    @property
    def first(self) -> int:
        return self.marks[0]

    @property
    def last(self) -> int:
        return self.marks[-1]

    @property
    def is_parquet(self) -> bool:
        return self.path is not None and self.path.suffix == ".parquet"

    def read(self, columns: Sequence[str] | None = None, coded: Sequence[str] = ()) -> pa.Table:
        """The `coded` columns may come as dictionaries, which is quicker."""
        if self.is_parquet:
            with pq.ParquetFile(self.path, read_dictionary=coded) as file:
                return file.read(columns)
        table = self.table
        if table is None:
            # A process may map only so many files, and small ones gain nothing by it.
            with (pa.memory_map if self.size > 1 << 20 else pa.OSFile)(str(self.path)) as file:
                table = pa.ipc.open_stream(file).read_all()
        return table if columns is None else table.select(columns)

    def between(self, start: int, end: int) -> pa.Table:
        """The rows of a span of time. A few are copied, so that they do not keep the rest in memory."""
        table = self.read()
        first, last = np.searchsorted(microseconds(table), [start, end])
        few = self.table is None and last - first < self.rows / 2
        return table.take(np.arange(first, last)) if few else table[first:last]

    def saved(self, path: Path) -> "Piece":
        """The same piece in a file: Parquet, or Arrow's own format, which can be read in part."""
        if self.is_parquet and self.path is not None and path.suffix == ".parquet":
            try:
                os.link(self.path, path)
            except OSError:
                shutil.copyfile(self.path, path)
        elif path.suffix == ".parquet":
            write_parquet(path, self.read(), row_group_size=ROW_GROUP, **_ENCODINGS)
        else:
            table = self.read().combine_chunks()
            with pa.OSFile(str(path), "w") as file, pa.ipc.new_stream(file, table.schema) as out:
                out.write_table(table)
        return replace(self, path=path, table=None)


def is_full(tables: Sequence[pa.Table]) -> bool:
    return sum(map(len, tables)) >= PART_ROWS or sum(t.get_total_buffer_size() for t in tables) >= PART_BYTES


class Background:
    """Finishes pieces on other threads while the next is read, with only a few in memory at a time."""

    def __init__(self, threads: int) -> None:
        self._threads = min(threads, 4)
        self._pool = ThreadPoolExecutor(self._threads)
        self._running: deque[Future[Any]] = deque()

    def submit(self, work: Callable[..., Any], *arguments: Any, small: bool = False) -> "Future[Any]":
        if small or self._threads == 1:
            done: Future[Any] = Future()
            done.set_result(work(*arguments))
            return done
        while len(self._running) >= self._threads:
            self._running.popleft().result()
        self._running.append(self._pool.submit(work, *arguments))
        return self._running[-1]

    def __enter__(self) -> "Background":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
