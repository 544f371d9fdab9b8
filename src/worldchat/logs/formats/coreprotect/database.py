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
# The file is data from elsewhere. It may not make DuckDB read, write or download anything else.
_SEALED = {"enable_external_access": False, "autoinstall_known_extensions": False, "temp_directory": ""}


class Database:
    """Tables go by their names without the plugin's prefix. What an old version lacks is empty."""

    def __init__(self, connection: Any) -> None:
        self._connection, self._run = connection, connection.execute
        tables = self._run("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        self._names = names = {name for (name,) in tables}
        prefixes = (name.removesuffix("user") for name in sorted(names) if name.endswith("user"))
        fitting = (p for p in prefixes if {f"{p}block", f"{p}chat", f"{p}session"} & names)
        self.prefix = next((prefix for prefix in fitting if f"{prefix}world" in names), None)

    def pages(self, name: str, numbers: tuple[str, ...], *texts: str) -> Iterator[pa.Table]:
        """With the row's number as `line`. In SQLite a query for each page lets a running server write in between."""
        if (name := f"{self.prefix}{name}") not in self._names:
            return
        table = '"' + name.replace('"', '""') + '"'
        about = self._run(f"SELECT * FROM {table} LIMIT 0").description
        present = {column: f'"{column}"' for column, *_ in about}
        kinds = dict.fromkeys(numbers, "BIGINT") | dict.fromkeys(texts, "TEXT")
        cast = ", ".join(f"CAST({present.get(column, 'NULL')} AS {kind})" for column, kind in kinds.items())
        query = f"SELECT rowid, {cast} FROM {table}"
        fields = dict.fromkeys(("line", *numbers), pa.int64()) | dict.fromkeys(texts, pa.string())
        if not isinstance(self._connection, sqlite3.Connection):
            for page in self._connection.sql(query).to_arrow_reader(PAGE):
                yield pa.table(page.columns, list(fields)).cast(pa.schema(fields))
            return
        last, query = -(2**63), f"{query} WHERE rowid > ? ORDER BY rowid LIMIT {PAGE}"
        while rows := self._run(query, [last]).fetchall():
            yield pa.Table.from_struct_array(pa.array(rows, pa.struct(fields)))
            last = rows[-1][0]


@contextmanager
def opened(log: LogFile) -> Iterator[Database]:
    engine: Any = sqlite3
    cure = "If the server ran while it was copied, copy it with `sqlite3 database.db '.backup copy.db'`."
    if log.magic[8:12] == b"DUCK":
        import duckdb as engine

        cure = "A running server locks it, so read a copy of it and its .wal file, best made with the server stopped."
    with ExitStack() as stack:
        path = log.source.resolve()
        if log.name != log.path.name:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "database.db")
            with path.open("wb") as plain:
                plain.writelines(unpacked(log.source, 1 << 20, log.path))
        try:
            connection = _sqlite(path, log) if engine is sqlite3 else engine.connect(path, True, _SEALED)
            yield Database(stack.enter_context(closing(connection)))
        except engine.Error as error:
            fault = str(error).splitlines()[0][:200]
            raise WorldchatError(f"{log.path} cannot be read as a database: {fault}. {cure}") from None


def _sqlite(path: Path, log: LogFile) -> sqlite3.Connection:
    # Even a reader leaves two files beside a database that has a write-ahead log, unless told that
    # nobody writes to it. Nobody does while that log is absent.
    closed = log.magic[18:19] == b"\2" and not Path(f"{path}-wal").exists()
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={int(closed)}", uri=True, timeout=30)
    connection.text_factory = lambda text: text.decode(errors="replace")
    return connection
