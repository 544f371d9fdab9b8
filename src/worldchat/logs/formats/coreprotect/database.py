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

PAGE = 1 << 16
_TEXTS = ("message",)
# The file is data from elsewhere. It may not make DuckDB read, write or download anything else.
_SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "temp_directory": "",
}


def is_database(log: LogFile) -> bool:
    return log.magic.startswith(b"SQLite format 3\0") or log.magic[8:12] == b"DUCK"


class Database:
    """Tables go by their names without the plugin's prefix. One that an old version lacks is empty."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        self._names = names = {name for (name,) in tables}
        prefixes = (name.removesuffix("user") for name in sorted(names) if name.endswith("user"))
        own = (p for p in prefixes if {f"{p}block", f"{p}chat", f"{p}session"} & names)
        self.prefix = next((prefix for prefix in own if f"{prefix}world" in names), None)

    def _table(self, name: str) -> str | None:
        name = f"{self.prefix}{name}"
        return '"' + name.replace('"', '""') + '"' if name in self._names else None

    def _select(self, table: str, columns: tuple[str, ...], texts: tuple[str, ...]) -> str:
        about = self._connection.execute(f"SELECT * FROM {table} LIMIT 0").description
        present = {name: f'"{name}"' for name, *_ in about} | {"rowid": "rowid"}
        cast = (
            f"CAST({present.get(name, 'NULL')} AS {'TEXT' if name in texts else 'BIGINT'})"
            for name in columns
        )
        return f"SELECT {', '.join(cast)} FROM {table}"

    def lookup(self, name: str, key: str, *texts: str) -> list[Any]:
        """All rows of a small table, in the order in which they were written."""
        if not (table := self._table(name)):
            return []
        query = self._select(table, (key, *texts), texts)
        return list(self._connection.execute(f"{query} ORDER BY rowid").fetchall())

    def pages(self, name: str, *columns: str) -> Iterator[pa.Table]:
        """With the row's number as `line`. In SQLite a query for each page lets a running server write in between."""
        if not (table := self._table(name)):
            return
        query = self._select(table, ("rowid", *columns), _TEXTS)
        fields = {name: pa.string() if name in _TEXTS else pa.int64() for name in ("line", *columns)}
        if not isinstance(self._connection, sqlite3.Connection):
            for page in self._connection.execute(query).to_arrow_reader(PAGE):
                yield pa.table(page.columns, list(fields))
            return
        last, query = -(2**63), f"{query} WHERE rowid > ? ORDER BY rowid LIMIT {PAGE}"
        while rows := self._connection.execute(query, [last]).fetchall():
            yield pa.Table.from_struct_array(pa.array(rows, pa.struct(fields)))
            last = rows[-1][0]


@contextmanager
def opened(log: LogFile) -> Iterator[Database]:
    with ExitStack() as stack:
        path = log.source.resolve()
        if log.name != log.path.name:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "database.db")
            with path.open("wb") as plain:
                plain.writelines(unpacked(log.source, 1 << 20, log.path))
        connect = _duckdb if log.magic[8:12] == b"DUCK" else _sqlite
        yield Database(stack.enter_context(connect(path, log)))


@contextmanager
def _sqlite(path: Path, log: LogFile) -> Iterator[Any]:
    # Even a reader leaves two files beside a database that has a write-ahead log, unless told that
    # nobody writes to it. Nobody does while that log is absent.
    closed = log.magic[18:19] == b"\2" and not Path(f"{path}-wal").exists()
    address = f"{path.as_uri()}?mode=ro&immutable={int(closed)}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=30)) as connection:
            connection.text_factory = lambda text: text.decode(errors="replace")
            yield connection
    except sqlite3.Error as error:
        raise WorldchatError(
            f"{log.path} cannot be read as an SQLite database: {error}. "
            "If it was copied while the server ran, copy it again with `sqlite3 database.db '.backup copy.db'`."
        ) from None


@contextmanager
def _duckdb(path: Path, log: LogFile) -> Iterator[Any]:
    import duckdb

    try:
        with duckdb.connect(path, read_only=True, config=_SEALED) as connection:
            yield connection
    except duckdb.Error as error:
        raise WorldchatError(
            f"{log.path} cannot be read as a DuckDB database: {str(error).splitlines()[0][:200]}. A running server "
            "locks it, so read a copy of it and of its .wal file, best made while the server is stopped."
        ) from None
