"""Puts the rows of all files in time order, drops what two files share, and numbers the ids.

DuckDB does so on a few numbers for each row, and spills to disk. The rows themselves wait in pieces, since
sorting them whole takes it ten times as long.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, microseconds, whole, with_columns
from worldchat.logs.log_file import LogFile, read_piece
from worldchat.logs.parse import cache, ids
from worldchat.logs.parse.cache import Cache, is_full

MEMORY = "400MB"
# Rows of one instant keep their file's order, and the file that starts first comes first.
_ORDER = "time, first, number"
_EDITED = f"""
    SELECT number FROM ranked WHERE id IS NOT NULL AND edition IS NOT NULL
    QUALIFY content != first(content) OVER (PARTITION BY id ORDER BY edition DESC, {_ORDER})
"""
_SAME_ID = f"""
    SELECT number FROM ranked WHERE id IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY id, time, content ORDER BY {_ORDER}) > 1
"""
# The nth copy of a row in one file is a duplicate of the nth in another. Rows with different ids are different
# rows, but each may have a copy in a file without ids.
_COPIES = f"""
    SELECT number FROM (
        SELECT *, row_number() OVER (PARTITION BY time, content, if(id IS NULL, file, -1) ORDER BY {_ORDER}) AS nth
        FROM ranked SEMI JOIN (SELECT time, content FROM keys GROUP BY ALL HAVING count(*) > 1) USING (time, content)
    ) QUALIFY row_number() OVER (PARTITION BY time, content, nth ORDER BY id IS NULL, {_ORDER}) > 1
"""
_IN_ORDER = f"""
    SELECT number, coalesce(earlier, 0) FROM ranked LEFT JOIN (
        SELECT number, row_number() OVER (PARTITION BY stem ORDER BY {_ORDER}) - 1 AS earlier
        FROM ranked WHERE id IS NULL AND stem IN (SELECT stem FROM keys QUALIFY stem = lag(stem) OVER (ORDER BY stem))
    ) USING (number) ORDER BY {_ORDER}
"""


def connect(scratch: Path, threads: int) -> duckdb.DuckDBPyConnection:
    settings = {"memory_limit": MEMORY, "temp_directory": str(scratch / "spilled"), "threads": str(threads)}
    offline = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}
    return duckdb.connect(config={**settings, **offline})


def count_rows(logs: Sequence[LogFile], files: pa.ChunkedArray, outcome: str) -> None:
    """Adds rows, given by the numbers of their files, to one count of each file's account."""
    for number, count in zip(*(c.to_pylist() for c in pc.value_counts(files).flatten()), strict=True):
        vars(logs[number].account)[outcome] += count


def needs_no_merge(logs: Sequence[LogFile]) -> bool:
    """Whether the chat is tables in UTC without ids, in order. Reading those is quicker than merging them."""
    last = -(2**62)
    for log in logs:
        for rows in log.rows("chat"):
            time, is_plain = microseconds(rows), (log.account.format, log.timezone) == ("table", "UTC")
            if not is_plain or rows["id"].null_count < len(rows) or (np.diff(time, prepend=last) < 0).any():
                return False
            last = time[-1]
        last += 1  # Rows of one instant in two files may be copies.
    return True


def unmerged(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """What `Merger.merged` gives of such chat."""
    waiting, recent = [], np.zeros((2, 0), np.int64)
    for rows in pieces:
        # A row's earlier copies are of the same instant, and may lie in the piece before.
        time, stems = known = np.hstack(
            [recent, [microseconds(rows), rows["stem"].to_numpy().view(np.int64)]]
        )
        made = ids.numbered(stems[-len(rows) :], ids.repeats(stems)[-len(rows) :])
        recent = known[:, np.searchsorted(time, time[-1]) :]
        waiting.append(with_columns(rows, id=made))
        if is_full(waiting):
            yield pa.concat_tables(waiting)
            waiting = []
    if waiting:
        yield pa.concat_tables(waiting)


class Merger:
    """Takes the chat or the events of each file in turn, with the columns `stem` and `file`."""

    def __init__(
        self, db: duckdb.DuckDBPyConnection, logs: Sequence[LogFile], kind: str, scratch: Cache
    ) -> None:
        self._db, self._logs, self._scratch = db.cursor(), logs, scratch
        self._may_overlap = sum(any(kind in piece for piece in log.pieces) for log in logs) > 1
        self._waiting: list[pa.Table] = []
        self._pieces: list[Path] = []
        self._starts = [0]
        self.has_given_ids = False
        self._db.execute("""CREATE TEMP TABLE keys
            (number BIGINT, file INT, time BIGINT, stem UBIGINT, id UBIGINT, content UBIGINT)""")

    def add(self, rows: pa.Table) -> None:
        self._waiting.append(rows)
        if is_full(self._waiting):
            self._set_aside()

    def _set_aside(self) -> None:
        self._pieces.append(self._scratch.keep(self._waiting))
        rows, self._waiting = read_piece(self._pieces[-1]), []
        given, nothing = flags(rows["id"].is_valid()), pa.nulls(len(rows), pa.uint64())
        self.has_given_ids |= bool(given.any())
        self._starts.append(self._starts[-1] + len(rows))
        id_ = pa.array(ids.hash_text(rows["id"]), mask=~given) if given.any() else nothing
        content = ids.digest(rows) if self._may_overlap or self.has_given_ids else nothing
        keys = [np.arange(*self._starts[-2:]), rows["file"], microseconds(rows), rows["stem"], id_, content]
        self._db.from_arrow(pa.table(keys, self._db.table("keys").columns)).insert_into("keys")

    def merged(self, more: Iterable[pa.Table] = ()) -> Iterator[pa.Table]:
        """In parts, with their ids. The duplicates are counted in the files' accounts."""
        for rows in more:
            self.add(rows)
        if self._waiting:
            self._set_aside()
        if not self._starts[-1]:
            return
        self._db.execute(
            "CREATE TEMP TABLE files AS SELECT file, min(time) AS first, (?::TEXT[])[file + 1] AS edition "
            "FROM keys GROUP BY file",
            [[log.facts.get("edition") for log in self._logs]],
        ).execute("CREATE TEMP VIEW ranked AS FROM keys JOIN files USING (file)")
        for query in [_EDITED, _SAME_ID, _COPIES] if self.has_given_ids else [_COPIES] * self._may_overlap:
            self._db.execute(f"CREATE OR REPLACE TEMP TABLE duplicates AS {query}")
            files = self._db.sql("SELECT file FROM keys SEMI JOIN duplicates USING (number)").to_arrow_table()
            count_rows(self._logs, files["file"], "duplicates")
            self._db.execute("DELETE FROM keys WHERE number IN (FROM duplicates)")
        size = sum(piece.stat().st_size for piece in self._pieces) / self._starts[-1]
        for order in self._db.sql(_IN_ORDER).to_arrow_reader(
            min(cache.PIECE_ROWS, int(cache.PIECE_BYTES / size) + 1)
        ):
            rows = self._take(order[0].to_numpy())
            made = ids.numbered(rows["stem"].to_numpy(), order[1].to_numpy())
            yield with_columns(rows, id=pc.coalesce(whole(rows["id"]), made))
        self._db.close()

    def _take(self, numbers: np.ndarray) -> pa.Table:
        order = np.argsort(numbers, kind="stable")
        shares = np.split(numbers[order], np.searchsorted(numbers[order], self._starts[1:-1]))
        wanted = zip(self._pieces, shares, self._starts, strict=False)
        rows = pa.concat_tables(
            _rows_at(read_piece(piece), at - start) for piece, at, start in wanted if len(at)
        )
        return rows if (np.diff(order) > 0).all() else rows.take(np.argsort(order))


def _rows_at(rows: pa.Table, at: np.ndarray) -> pa.Table:
    """Most logs are in order already, and a slice copies nothing."""
    return rows[at[0] : at[-1] + 1] if at[-1] - at[0] < len(at) else rows.take(at)
