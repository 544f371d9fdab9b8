"""One input file as a reader sees it: its settings, its content, and a place for remarks."""

import datetime
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from worldchat.logs import archives, lines
from worldchat.logs.identities import Holders, Roster
from worldchat.logs.lines import Block, Decoder, Lines
from worldchat.logs.schema import Account
from worldchat.logs.stamps import Stamps
from worldchat.logs.zones import with_offsets
from worldchat.results.parquet import ahead

Stretch = dict[str, pa.Table]
"""Of `chat`, `events` and `rejected`, the rows that a stretch of a file has."""
HEAD, LARGE = 1 << 16, 1 << 25
_LOST = "\ufffd".encode()


def read_piece(path: Path) -> pa.Table:
    # A process may map only so many files, and small ones gain nothing by it.
    with (pa.memory_map if path.stat().st_size > 1 << 20 else pa.OSFile)(str(path)) as file:
        return pa.ipc.open_file(file).read_all()


@dataclass
class Settled:
    """What the other files of its format mean for a file's rows."""

    shift: int = 0
    """The microseconds that take lines without a date to their day."""
    columns: dict[str, str] = field(default_factory=dict)
    """Values for every row, such as `world`."""
    accounts: dict[str, str] = field(default_factory=dict)
    holders: Holders = field(default_factory=dict)
    own: Any = None
    """JSON from `Format.settle` for `Format.finish`."""
    ahead: int = 0
    """The microseconds by which another log shows the file's clock to be ahead. It leaves ids alone."""
    duplicates: list[int] = field(default_factory=list)
    """The `ids.row_keys` of the rows that another file holds in another form."""
    changes: list[tuple[np.ndarray, str, pa.Array]] = field(default_factory=list)
    """The keys of some rows, a column, and the values that they take in it."""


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
    pieces: list[dict[str, Path]] = field(default_factory=list)
    """For each stretch of the file, where its `chat`, `events` and `rejected` rows lie as they were read."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    table: pa.Table | None = None
    """The content, if it is in memory. `path` then only names it."""
    position: int = 0
    """The number of lines read so far."""
    account: Account = field(default_factory=lambda: Account("", ""))
    size: int = 0
    sha256: str = ""
    key: str = ""
    """Stands for all that the reading depended on."""
    is_gone: bool = False
    """Whether only the history still has its rows."""
    pruned: list["LogFile"] = field(default_factory=list)
    """Those of its format that have gone. Their times are dated, and may date this one's."""
    skipped_lines: list[tuple[str, float]] = field(default_factory=list)
    """A redacted sample, each with the number of lines that it stands for. It is never written to disk."""
    forget: Callable[[pa.Table, "LogFile"], pa.Table] | None = None
    """Takes the players of `input.forget` out of its rows."""
    listed: dict[str, Any] = field(default_factory=dict)
    """Its entry in the list of files."""
    extracted: Path | None = None

    @property
    def archived(self) -> dict[str, Any]:
        """For a file in an archive: which it is `in`, its `place`, and when it was `modified`."""
        return dict(self.listed.get("archived", {}))

    @property
    def source(self) -> Path:
        """The file to open."""
        return self.extracted or self.path

    @property
    def place(self) -> Path:
        """Where it lies, or would if its archive were unpacked. Folders tell servers, rounds and dates."""
        return Path(self.archived.get("place", self.path))

    @property
    def modified(self) -> float:
        return float(self.archived["modified"] if self.archived else self.path.stat().st_mtime)

    @property
    def is_game(self) -> bool:
        """Whether a game wrote it. What tables and the user's patterns give follows no known order or spelling."""
        return self.account.format not in ("table", "patterns")

    def rows(self, kind: str) -> Iterator[pa.Table]:
        return (read_piece(piece[kind]) for piece in self.pieces if kind in piece)

    @cached_property
    def players(self) -> Roster:
        return Roster(self.known_players)

    @property
    def name(self) -> str:
        """The file's name without an archive's suffix."""
        return self.path.stem if self.path.suffix.lower() in archives.SUFFIXES else self.path.name

    @cached_property
    def magic(self) -> bytes:
        """The first 64 KiB, unpacked."""
        return next(archives.unpacked(self.source, HEAD, self.path), b"")

    @cached_property
    def head(self) -> str:
        """The same as text, with `\\n` for line ends. The last line may be cut. Empty for a binary file."""
        return self._start.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def _start(self) -> str:
        text = b"".join(map(Decoder(self.encoding).to_utf8, [self.magic, b""])).decode()
        controls = len(re.findall("[\1-\6]", text[:1000]))
        return "" if b"\0" in self.magic[:1000] and controls > len(text[:1000]) / 200 else text

    def chunks(self) -> Iterator[bytes]:
        """The text as valid UTF-8, a few MB at a time, whatever it was saved as."""
        decoder, damaged = Decoder(self.encoding), False
        old_mac = re.match(r"[^\r\n]*\r+[^\r\n]", self._start) and "\r\n" not in self._start
        for raw in chain(archives.unpacked(self.source, lines.BLOCK, self.path), [b""]):
            chunk = decoder.to_utf8(raw)
            if not damaged and decoder.has_lost:
                damaged, line = True, self.position + 1 + chunk.count(b"\n", 0, chunk.find(_LOST))
                self.warn(
                    f"{self.path}, line {line}: bytes that are not {decoder.encoding} were read as U+FFFD. "
                    "If the file is in another encoding, set `input.encoding`."
                )
            yield chunk.replace(b"\r", b"\n") if old_mac else chunk
        read_as = self.account.encoding = decoder.encoding
        if self.encoding == "auto" and not read_as.startswith("utf"):
            self.warn(
                f"{self.path}: not UTF-8, so read as {read_as}. If that is wrong, set `input.encoding`."
            )

    def open_seekable(self) -> IO[bytes]:
        """For formats with an index at the end. An archive is unpacked into memory."""
        with self.source.open("rb") as file:
            if file.read(HEAD) == self.magic:
                return self.source.open("rb")
        return io.BytesIO(b"".join(archives.unpacked(self.source, HEAD, self.path)))

    def ahead(self, batches: Iterator[Any]) -> Iterator[Any]:
        """Gives a step of the reading a thread of its own, which pays only for a large file."""
        return ahead(batches) if self.size > LARGE else batches

    def blocks(self) -> Iterator[Block]:
        for block in lines.blocks(self.chunks(), str(self.path)):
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
        return self.stamps.parse(with_offsets(stamps, self.timezone))

    def note(self, text: str) -> None:
        """Tells the user, in the summary and the report, of a guess that was made. Name the file."""
        if text not in self.notes:
            self.notes.append(text)

    def warn(self, text: str) -> None:
        """The same for something that is probably wrong. It also reaches the terminal at once."""
        if text not in self.warnings:
            self.warnings.append(text)
