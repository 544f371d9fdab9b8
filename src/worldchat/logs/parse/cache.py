"""Keeps each parsed file, so that adding a log parses only that log.

An entry's pieces are written first and its index last, by a rename, so a killed run leaves no half entry.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from worldchat.errors import WorldchatError
from worldchat.logs.parse.pieces import Piece
from worldchat.results.atomic import aside
from worldchat.results.documents import read_document, write_document
from worldchat.results.parquet import ROW_GROUP

KINDS = ("chat", "events", "rejected")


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


@dataclass
class Reading:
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
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)

    def key(self, path: Path, options: Any) -> str:
        stat = path.stat()
        identity = [self._version, str(path.absolute()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        return hashlib.sha256(json.dumps([identity, options], default=str).encode()).hexdigest()[:24]

    def keep(self, piece: Piece, final: bool = False) -> Piece:
        """A large piece of finished chat is kept as Parquet, so that it can be linked into the results."""
        if self.folder is None:
            return piece
        # A name is never used twice, since the results of an earlier run may be links to it.
        suffix = "parquet" if final and piece.rows >= ROW_GROUP // 4 else "arrow"
        return piece.saved(self.folder / f"{os.urandom(12).hex()}.{suffix}")

    def load(self, key: str) -> Reading | None:
        if self.folder is None:
            return None
        try:
            index = read_document(self.folder / f"{key}.json")
            for kind, entries in index["pieces"].items():
                if any((self.folder / name).stat().st_size != size for name, size, _ in entries):
                    return None
                index["pieces"][kind] = [
                    replace(Piece(*about), path=self.folder / name) for name, _, about in entries
                ]
            return Reading(Account(**index.pop("account")), **index)
        except (OSError, ValueError, KeyError, TypeError, WorldchatError):
            return None

    def save(self, key: str, reading: Reading) -> None:
        if self.folder is None:
            return
        pieces = {
            kind: [
                (p.path.name, p.path.stat().st_size, (p.rows, p.starts, p.last, p.given_ids))
                for p in kept
                if p.path
            ]
            for kind, kept in reading.pieces.items()
        }
        index = vars(reading) | {"account": vars(reading.account), "pieces": pieces, "skipped_lines": []}
        with aside(self.folder / f"{key}.json") as path:
            write_document(path, index)

    def prune(self, keys: Iterable[str], readings: Iterable[Reading]) -> None:
        """Removes all but these entries."""
        if self.folder is not None:
            pieces = (piece for reading in readings for kept in reading.pieces.values() for piece in kept)
            used = {f"{key}.json" for key in keys} | {piece.path.name for piece in pieces if piece.path}
            for path in self.folder.iterdir():
                if path.name not in used:
                    path.unlink()
