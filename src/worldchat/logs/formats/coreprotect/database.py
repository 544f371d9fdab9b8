"""Opens the database without changing it, and reads its tables a page at a time."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from worldchat.errors import WorldchatError
from worldchat.logs.archives import unpacked
from worldchat.logs.log_file import LogFile

MAGIC = b"SQLite format 3\0"
PAGE = 1 << 16
_TEXTS = ("message",)


class Database:
    """Tables go by their names without the plugin's prefix. One that an old version lacks is empty."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.text_factory = lambda text: text.decode(errors="replace")
        names = {
            name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        }
        prefixes = (name.removesuffix("user") for name in sorted(names) if name.endswith("user"))
        own = (
            p for p in prefixes if f"{p}world" in names and {f"{p}block", f"{p}chat", f"{p}session"} & names
        )
        self.prefix = next(own, None)
        self._names = names

    def _table(self, name: str) -> str | None:
        name = f"{self.prefix}{name}"
        return '"' + name.replace('"', '""') + '"' if name in self._names else None

    def _select(self, table: str, columns: tuple[str, ...], texts: tuple[str, ...]) -> str:
        present = {"rowid"} | {row[1] for row in self._connection.execute(f"PRAGMA table_info({table})")}
        cast = (
            f"CAST({name} AS {'TEXT' if name in texts else 'INTEGER'})" if name in present else "NULL"
            for name in columns
        )
        return f"SELECT {', '.join(cast)} FROM {table}"

    def lookup(self, name: str, key: str, *texts: str) -> list[Any]:
        """All rows of a small table, in the order in which they were written."""
        if not (table := self._table(name)):
            return []
        return self._connection.execute(
            f"{self._select(table, (key, *texts), texts)} ORDER BY rowid"
        ).fetchall()

    def pages(self, name: str, *columns: str) -> Iterator[pa.Table]:
        """With the row's number as `line`. A query for each page lets a running server write in between."""
        if not (table := self._table(name)):
            return
        query = (
            f"{self._select(table, ('rowid', *columns), _TEXTS)} WHERE rowid > ? ORDER BY rowid LIMIT {PAGE}"
        )
        fields = {name: pa.string() if name in _TEXTS else pa.int64() for name in ("line", *columns)}
        last = -(2**63)
        while rows := self._connection.execute(query, [last]).fetchall():
            yield pa.Table.from_struct_array(pa.array(rows, pa.struct(fields)))
            last = rows[-1][0]


@contextmanager
def opened(log: LogFile) -> Iterator[Database]:
    try:
        with ExitStack() as stack:
            path = log.path.resolve()
            if log.name != log.path.name:
                path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "database.db")
                with path.open("wb") as plain:
                    plain.writelines(unpacked(log.path, 1 << 20))
            # Even a reader leaves two files beside a database that has a write-ahead log, unless told that
            # nobody writes to it. Nobody does while that log is absent.
            closed = log.magic[18:19] == b"\2" and not Path(f"{path}-wal").exists()
            address = f"{path.as_uri()}?mode=ro&immutable={int(closed)}"
            yield Database(stack.enter_context(closing(sqlite3.connect(address, uri=True, timeout=30))))
    except sqlite3.Error as error:
        raise WorldchatError(
            f"{log.path} cannot be read as an SQLite database: {error}. "
            "If it was copied while the server ran, copy it again with `sqlite3 database.db '.backup copy.db'`."
        ) from None
