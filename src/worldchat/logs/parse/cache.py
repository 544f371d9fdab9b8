"""Keeps each parsed file, so that adding a log parses only that log.

An entry's pieces are written first and its index last, by a rename, so a killed run leaves no half entry.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from worldchat.errors import WorldchatError
from worldchat.logs.discovery import pending_writes
from worldchat.logs.parse.pieces import Piece
from worldchat.results.atomic import atomic_path, remove
from worldchat.results.documents import read_document, write_document
from worldchat.results.parquet import ROW_GROUP

KINDS = ("chat", "events", "rejected")
_ABOUT = ("rows", "size", "marks", "given_ids", "batch")


@dataclass
class Account:
    """What became of a file's records."""

    file: str
    format: str
    records: int = 0
    messages: int = 0
    events: int = 0
    empty: int = 0
    skipped: int = 0
    duplicates: int = 0
    rejected: int = 0
    encoding: str = ""


@dataclass
class ParsedFile:
    """One parsed file."""

    account: Account
    size: int = 0
    sha256: str = ""
    pieces: dict[str, list[Piece]] = field(default_factory=lambda: {kind: [] for kind in KINDS})
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped_lines: list[tuple[str, float]] = field(default_factory=list)
    """A redacted sample, each with the number of lines that it stands for. It is never written to disk."""


class Cache:
    """Without a folder, pieces stay in memory and nothing is kept."""

    def __init__(self, folder: Path | None = None, version: str = "") -> None:
        self.folder = folder
        self._version = version
        self._used: set[str] = set()
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)

    def key(self, path: Path, options: Any) -> str:
        stat = path.stat()
        state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, *pending_writes(path)]
        return self.lasting_key(path, [state, options])

    def lasting_key(self, path: Path, options: Any) -> str:
        """The same for every state of the file."""
        identity = [self._version, str(path.absolute()), options]
        return hashlib.sha256(json.dumps(identity, default=str).encode()).hexdigest()[:24]

    def keep(self, piece: Piece, final: bool = False) -> Piece:
        """A large piece of finished chat is kept as Parquet, so that it can be linked into the results."""
        if self.folder is None:
            return piece
        # A name is never used twice, since the results of an earlier run may be links to it.
        suffix = "parquet" if final and piece.rows >= ROW_GROUP // 4 else "arrow"
        return piece.saved(self.folder / f"{os.urandom(12).hex()}.{suffix}")

    def load(self, key: str, use: bool = True) -> ParsedFile | None:
        if self.folder is None:
            return None
        try:
            index = read_document(self.folder / f"{key}.json")
            for kind, entries in index["pieces"].items():
                if any((self.folder / name).stat().st_size != size for name, size, _ in entries):
                    return None
                index["pieces"][kind] = [
                    Piece(**about, path=self.folder / name) for name, _, about in entries
                ]
            parsed = ParsedFile(Account(**index.pop("account")), **index)
            return self._use(key, parsed) if use else parsed
        except (OSError, ValueError, KeyError, TypeError, WorldchatError):
            return None

    def save(self, key: str, parsed: ParsedFile) -> None:
        if self.folder is None:
            return
        pieces = {
            kind: [
                (p.path.name, p.path.stat().st_size, {name: getattr(p, name) for name in _ABOUT})
                for p in kept
                if p.path
            ]
            for kind, kept in parsed.pieces.items()
        }
        index = vars(parsed) | {"account": vars(parsed.account), "pieces": pieces, "skipped_lines": []}
        with atomic_path(self.folder / f"{key}.json") as path:
            write_document(path, index)
        self._use(key, parsed)

    def spare(self, key: str) -> None:
        """Keeps from `prune` an entry whose pieces another has too."""
        self._used.add(f"{key}.json")

    def _use(self, key: str, parsed: ParsedFile) -> ParsedFile:
        self.spare(key)
        self._used.update(piece.path.name for kept in parsed.pieces.values() for piece in kept if piece.path)
        return parsed

    def prune(self) -> None:
        """Removes all but the entries that were loaded or saved."""
        for path in self.folder.iterdir() if self.folder else ():
            if path.name not in self._used:
                remove(path)

    @contextmanager
    def scratch(self) -> Iterator["Cache"]:
        """For pieces that one run sets aside."""
        with TemporaryDirectory(dir=self.folder) if self.folder else nullcontext() as folder:
            yield Cache(Path(folder) if folder else None)
