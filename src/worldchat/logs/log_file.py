"""One input file as a reader sees it: its settings, its content, and a place for remarks."""

import datetime
import io
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from worldchat.logs import archives, decoding
from worldchat.logs.identities import Holders, Roster
from worldchat.logs.lines import Block, Lines, blocks
from worldchat.logs.parse.pieces import Piece
from worldchat.logs.values.stamps import Stamps

HEAD = 1 << 16


@dataclass
class Settled:
    """What the other files of its format mean for a file's rows. They are finished again when it changes."""

    shift: int = 0
    """The microseconds that take lines without a date to their day."""
    columns: dict[str, str] = field(default_factory=dict)
    """Values for every row, such as `world`."""
    accounts: dict[str, str] = field(default_factory=dict)
    holders: Holders = field(default_factory=dict)
    own: Any = None
    """JSON from `Format.settle` for `Format.finish`."""


@dataclass
class LogFile:
    path: Path
    role: str = "chat"
    """The list that it is on: `chat` or `events`. Either may hold both."""
    timezone: str = "UTC"
    date_order: str = "auto"
    date: datetime.date | None = None
    """The user's date for the first line of a log without dates."""
    world: str | None = None
    """The user's world for the file. It replaces the reader's, so the reader need not apply it."""
    encoding: str = "auto"
    columns: dict[str, Any] = field(default_factory=dict)
    patterns: list[dict[str, Any]] = field(default_factory=list)
    """`input.patterns`, each as its section's JSON."""
    known_players: list[str] = field(default_factory=list)
    """Names from other files, or from later in this one, that a first reading asked `players` about."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What `Format.read` wants `Format.settle` to know. It is cached as JSON. `names`, of all in the file's
    rows, and the roster's `players`, `unknown` and `sightings` are added to it."""
    settled: Settled = field(default_factory=Settled)
    pieces: dict[str, list[Piece]] = field(default_factory=dict)
    """The rows as they were read, for `Format.settle`."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    table: pa.Table | None = None
    """The content, if it is in memory. `path` then only names it."""
    position: int = 0
    """The number of lines read so far."""

    def fresh(self) -> "LogFile":
        """The same file and settings, with nothing read yet."""
        return replace(self, facts={}, notes=[], warnings=[], position=0)

    def rows(self, kind: str) -> Iterator[pa.Table]:
        return (piece.read() for piece in self.pieces.get(kind, ()))

    @cached_property
    def players(self) -> Roster:
        return Roster(self.known_players)

    @property
    def name(self) -> str:
        """The file's name without an archive's suffix."""
        return archives.plain_name(self.path)

    @cached_property
    def magic(self) -> bytes:
        """The first 64 KiB, unpacked."""
        with self.open() as stream:
            return stream.read(HEAD)

    @cached_property
    def head(self) -> str:
        """The same as text, with `\\n` for line ends. The last line may be cut. Empty for a binary file."""
        return decoding.head_text(self.magic, self._encoding)

    def open(self) -> IO[bytes]:
        """The bytes, unpacked. A damaged archive raises `WorldchatError`."""
        return archives.open_plain(self.path)

    def open_utf8(self) -> IO[bytes]:
        """The text as valid UTF-8 without a byte-order mark, whatever it was saved as."""
        if self.encoding == "auto" and not self._encoding.startswith("utf"):
            self.warn(
                f"{self.path} is not UTF-8 and was read as {self._encoding}. If that is wrong, set `encoding`."
            )
        return decoding.as_utf8(self.open(), self.magic, self._encoding)

    @cached_property
    def _encoding(self) -> str:
        return decoding.encoding_of(self.magic, self.encoding)

    def open_text(self) -> IO[str]:
        return io.TextIOWrapper(self.open_utf8(), "utf-8", newline="")

    def open_seekable(self) -> IO[bytes]:
        """For formats with an index at the end. An archive is unpacked into memory."""
        stream = self.open()
        if stream.seekable():
            return stream
        with stream:
            return io.BytesIO(stream.read())

    def blocks(self) -> Iterator[Block]:
        with self.open_utf8() as stream:
            for block in blocks(stream, str(self.path)):
                self.position = block.first + len(block) - 1
                yield block

    def lines(self) -> Iterator[Lines]:
        """All lines, a few MB at a time."""
        return (block.lines() for block in self.blocks())

    @cached_property
    def stamps(self) -> Stamps:
        return Stamps(self.date_order)

    def times(self, stamps: pa.Array | pa.ChunkedArray) -> dict[str, pa.Array]:
        """The columns `time` and `utc` for stamps in any usual spelling; null where one is unreadable.

        The order of day and month is settled from all of the file's calls: if the first guess was wrong
        the file is read again, and if nothing settles it the run stops.
        """
        return self.stamps.parse(stamps)

    def note(self, text: str) -> None:
        """Tells the user, in the summary and the report, of a guess that was made. Name the file."""
        if text not in self.notes:
            self.notes.append(text)

    def warn(self, text: str) -> None:
        """The same for something that is probably wrong. It also reaches the terminal at once."""
        if text not in self.warnings:
            self.warnings.append(text)
