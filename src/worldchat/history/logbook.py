"""The results, opened for questions. Arrays say which rows are wanted, and DuckDB fetches them from Parquet."""

import glob
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.messages import Messages
from worldchat.history.periods import Period
from worldchat.results.folder import Results
from worldchat.results.parquet import open_parts, part_paths
from worldchat.results.tables import rows_of

if TYPE_CHECKING:
    from worldchat.config.settings import Settings

Row = dict[str, Any]
_RUN_GAP = 2000
_MOST_RUNS = 20
_OPTIONS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # Nothing spills to disk.
    "temp_directory": "",
    # Each holds its own buffers, so on a large machine the memory would grow with the cores.
    "threads": min(os.cpu_count() or 1, 4),
}


class Logbook:
    """Only the normalised logs must exist. A table that no target has made yet has no rows."""

    def __init__(self, results: Results, settings: "Settings", messages: Messages) -> None:
        self.results, self.settings, self.messages = results, settings, messages
        self._tables: dict[str, pa.Table] = {}
        self._database = duckdb.connect(config=_OPTIONS)
        self._database.execute("SET GLOBAL parquet_metadata_cache = true; SET GLOBAL TimeZone = 'UTC'")
        sources = {"chat": results.chat, "events": results.events, "shown": results.player_lines}
        self.views = {name for name, path in sources.items() if path.exists()}
        for name in self.views:
            self._database.execute(f"CREATE VIEW {name} AS {_numbered(sources[name])}")
        listed = self.query("SELECT DISTINCT unnest(participants) AS name FROM events")["name"]
        self.players = _extended(messages.speakers, listed)
        """The speakers under their numbers, then those who are only in events."""
        self.worlds = _extended(messages.worlds, self.query("SELECT DISTINCT world FROM events")["world"])
        self.player_numbers = {name: number for number, name in enumerate(self.players)}

    def query(self, sql: str, *values: Any) -> pa.Table:
        """`chat` and `events` are the normalised tables, with each row's position in `row`."""
        with self._database.cursor() as cursor:
            return cursor.sql(sql, params=values).to_arrow_table()

    def lines(self, rows: Sequence[int] | np.ndarray) -> list[Row]:
        """The messages at these positions, in order."""
        return rows_of(self.fetch(rows))

    def fetch(self, rows: Sequence[int] | np.ndarray) -> pa.Table:
        rows = np.unique(np.asarray(rows, np.int64))
        if not len(rows):
            return self.query("SELECT * FROM chat LIMIT 0")
        # Only times tell which row groups to skip. Ranges are the quicker test, unless there are many.
        times = self.messages.time[rows]
        runs = np.split(times, np.flatnonzero(np.diff(rows) > _RUN_GAP) + 1)
        if len(runs) <= _MOST_RUNS:
            wanted = " OR ".join(f"time BETWEEN {_stamp(run[0])} AND {_stamp(run[-1])}" for run in runs)
        else:
            wanted = f"time IN ({', '.join(map(_stamp, np.unique(times)))})"
        found = self.query(f"SELECT * FROM chat WHERE {wanted}")
        return found.filter(pc.is_in(found["row"], pa.array(rows))).sort_by("row")

    def table(self, name: str) -> pa.Table:
        if name not in self._tables:
            self._tables[name] = self.results.table(name) if self.has(name) else pa.table({})
        return self._tables[name]

    def has(self, table: str) -> bool:
        return self.results.table_file(table).exists()

    def rows(self, name: str, **values: str) -> list[Row]:
        """The rows of a table that have these values."""
        table = self.table(name)
        for column, value in values.items() if len(table) else ():
            table = table.filter(pc.equal(table[column], value))
        return rows_of(table)

    @cached_property
    def whole(self) -> Period:
        """The days from the logs' first message or event to their last."""
        [events] = rows_of(self.query("SELECT min(time) AS first, max(time) AS last FROM events"))
        ends = [*self.messages.time[:1].tolist(), *self.messages.time[-1:].tolist(), *events.values()]
        known = [end for end in ends if end is not None] or [0]
        return Period(0, 0, self.settings.input.timezone).days(min(known), max(known))


def _stamp(time: int) -> str:
    return f"make_timestamptz({int(time)})"


def _numbered(path: Path) -> str:
    sizes = [part.metadata.num_rows for part in open_parts(path)]
    files = ", ".join(str(duckdb.ConstantExpression(glob.escape(str(part)))) for part in part_paths(path))
    first_rows = f"{np.cumsum([0, *sizes]).tolist()}::BIGINT[]"
    return f"""
        SELECT *, ({first_rows})[file_index::BIGINT + 1] + file_row_number AS row
        FROM read_parquet([{files}], hive_partitioning = false)
    """


def _extended(known: list[str], more: pa.ChunkedArray) -> list[str]:
    return [*known, *sorted(set(more.fill_null("").to_pylist()).difference(known))]
