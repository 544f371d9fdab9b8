"""Keeps each parsed file, so that adding a log parses only that log.

An entry's pieces are written first and its index last, by a rename, so a killed run leaves no half entry.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from worldchat.errors import WorldchatError
from worldchat.logs.discovery import pending_writes
from worldchat.logs.log_file import LogFile
from worldchat.logs.schema import Account
from worldchat.results.files import atomic_path, read_document, remove, write_document

PIECE_ROWS, PIECE_BYTES = 1 << 19, 1 << 27
_STORED = ("size", "sha256", "facts", "notes", "warnings")


def is_full(tables: Sequence[pa.Table]) -> bool:
    return (
        sum(map(len, tables)) >= PIECE_ROWS or sum(t.get_total_buffer_size() for t in tables) >= PIECE_BYTES
    )


class Cache:
    def __init__(self, folder: Path, version: str = "") -> None:
        self.folder, self._version = folder, version
        self._used: set[str] = set()
        folder.mkdir(parents=True, exist_ok=True)

    def key(self, path: Path, options: object) -> str:
        stat = path.stat()
        state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, *pending_writes(path)]
        identity = [self._version, str(path.absolute()), state, options]
        return hashlib.sha256(json.dumps(identity, default=str).encode()).hexdigest()[:24]

    def keep(self, tables: Sequence[pa.Table]) -> Path:
        """As one piece in Arrow's own format, of which any rows can be read without the others."""
        table = pa.concat_tables(tables, promote_options="permissive").combine_chunks()
        path = self.folder / f"{os.urandom(12).hex()}.arrow"
        with pa.OSFile(str(path), "w") as file, pa.ipc.new_file(file, table.schema) as out:
            out.write_table(table)
        return path

    def load(self, key: str, log: LogFile) -> LogFile | None:
        with suppress(OSError, ValueError, KeyError, TypeError, WorldchatError):
            entry = read_document(self.folder / f"{key}.json")
            if all((self.folder / name).stat().st_size == size for name, size in entry["sizes"].items()):
                self._used.update([f"{key}.json", *entry.pop("sizes")])
                pieces = [{kind: self.folder / name for kind, name in p.items()} for p in entry.pop("pieces")]
                return replace(log, account=Account(**entry.pop("account")), pieces=pieces, **entry)
        return None

    def save(self, key: str, log: LogFile) -> None:
        pieces = [{kind: path.name for kind, path in piece.items()} for piece in log.pieces]
        sizes = {path.name: path.stat().st_size for piece in log.pieces for path in piece.values()}
        entry = {"account": vars(log.account), "pieces": pieces, "sizes": sizes}
        with atomic_path(self.folder / f"{key}.json") as path:
            write_document(path, entry | {name: getattr(log, name) for name in _STORED})
        self._used.update([f"{key}.json", *sizes])

    def prune(self) -> None:
        """Removes all but the entries that were loaded or saved."""
        for path in self.folder.iterdir():
            if path.name not in self._used:
                remove(path)
