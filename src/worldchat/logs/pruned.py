"""`input.history`: the rows of every log, kept outside the results and read once the log has gone.

The folder holds an index and pieces of Parquet. Rows are kept as their format has settled them, so a later change
of zone, aliases or pseudonyms holds for them too. Under `pseudonymise` all of it is encrypted with the secret.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs import archives, ids
from worldchat.logs.cells import microseconds, with_columns
from worldchat.logs.discovery import HISTORY_INDEX, Listed, covers, history_index
from worldchat.logs.formats.clocks import dated
from worldchat.logs.ignoring import Forgetting
from worldchat.logs.log_file import LogFile, Settled, Stretch
from worldchat.logs.merging import dated_rows, sightings_of
from worldchat.logs.parsing import Cache, Parser, format_named, gathered, log_file, shown_path
from worldchat.logs.pseudonyms import decrypt, encrypt
from worldchat.logs.schema import SCHEMAS, Account
from worldchat.results.files import FORMAT_VERSION, atomic_path

_PIECE = re.compile(r"(\.partial-)?[0-9a-f]{24}\.rows")
_FACTS = ("names", "players", "edition", "landmarks")
_NAMING = {"path", "archived", "world"}
_BEYOND_SCHEMA = ("line", "utc", "digest", "account", "accounts")


@dataclass
class Kept:
    """One state of one log."""

    file: Listed
    format: str
    key: str
    """Stands for all that its reading depended on."""
    size: int
    sha256: str
    """Both are of the unpacked content."""
    facts: dict[str, Any] = field(default_factory=dict)
    settled: dict[str, Any] = field(default_factory=dict)
    pieces: list[dict[str, str]] = field(default_factory=list)
    dated_by: str = ""
    """Stands for what the other logs meant for the pieces. Empty while they have yet to be written."""
    is_gone: bool = False


class History:
    def __init__(self, settings: Input, scratch: Cache) -> None:
        self._settings, self._scratch = settings, scratch
        self._index = history_index(settings)
        self._entries = [Kept(**entry) for entry in self._index.get("logs", ())]
        self._folder = settings.history_folder or Path()
        self._logs: list[tuple[Kept, LogFile]] = []
        self._rewritten: list[tuple[Kept, LogFile]] = []
        self.forgotten: dict[str, list[str]] = self._index.get("forgotten", {})

    @property
    def players(self) -> list[tuple[str, str]]:
        """Each with the format that showed them."""
        return [(kept.format, name) for kept in self._entries for name in kept.facts["players"]]

    def gone(self, parser: Parser, logs: Sequence[LogFile]) -> list[LogFile]:
        """The logs that have gone, given those that are there."""
        if self._settings.history_folder is None:
            return []
        by_key = {kept.key: kept for kept in self._entries if not kept.is_gone}
        present = {log.key: log for log in logs if log.sha256}
        missing = [kept for kept in self._entries if kept.is_gone or kept.key not in present]
        sizes, starts = {kept.size for kept in missing}, set[str]()
        for log in present.values():
            if not (kept := by_key.get(log.key)):
                checksums = _checksums(parser.source(log), sizes)
                starts.update(checksums.values())
                listed = log.listed | {"path": str(log.path.absolute())}
                kept = Kept(listed, log.account.format, log.key, *checksums.popitem())
            starts.add(kept.sha256)
            self._logs.append((kept, log))
        by_path, gone = {str(log.path.absolute()): log for log in logs}, []
        # A log that has grown, or was renamed or packed, starts with all that it held.
        for kept in (kept for kept in missing if kept.sha256 not in starts):
            holder = kept.file.get("archived", {}).get("in", kept.file["path"])
            if not kept.is_gone and (now := by_path.get(kept.file["path"])):
                self._rewritten.append((kept, now))
            # One that is still there has only been taken off the list.
            elif kept.is_gone or holder in parser.archives or not Path(holder).exists():
                gone += self._as_log(kept, self._read(kept))
        return gone

    def cut_off(self) -> list[LogFile]:
        """What has gone from logs that were written anew. These have been settled."""
        cut = ((replace(kept, dated_by=""), _cut_off(self._read(kept), now)) for kept, now in self._rewritten)
        return [log for kept, pieces in cut for log in self._as_log(kept, pieces)]

    def _read(self, kept: Kept) -> Iterator[Stretch]:
        return ({kind: self._rows(name) for kind, name in piece.items()} for piece in kept.pieces)

    def _rows(self, name: str) -> pa.Table:
        try:
            data = (self._folder / name).read_bytes()
            return pq.ParquetFile(
                pa.BufferReader(data if data[:4] == b"PAR1" else decrypt(data) or b"")
            ).read()
        except (OSError, pa.ArrowException):
            raise WorldchatError(
                f"{self._folder}: {name} is missing or damaged, and held rows of a log that has gone. "
                "Restore the folder from a backup, or set `input.history` to a new one."
            ) from None

    def _as_log(self, kept: Kept, pieces: Iterable[Stretch]) -> list[LogFile]:
        """None without rows. It has the settings of the entry that would list it now, or of the one that did."""
        entries = [e for e in self._settings.chat + self._settings.events if covers(e, kept.file["path"])]
        nearest = max(entries, key=lambda entry: len(entry.path), default=None)
        file = nearest.model_dump(mode="json", exclude_defaults=True) if nearest else kept.file
        file |= {key: kept.file[key] for key in kept.file.keys() & {"path", "role", "archived"}}
        log = log_file(file, self._settings)
        log.is_gone, log.size, log.sha256 = True, kept.size, kept.sha256
        log.facts, log.settled = dict(kept.facts), Settled(**deepcopy(kept.settled))
        if log.columns.get("id") is False:
            pieces = ({kind: _without_ids(rows) for kind, rows in piece.items()} for piece in pieces)
        log.pieces = self._scratch.keep(gathered(pieces))
        records = sum(len(rows) for kind in SCHEMAS for rows in log.rows(kind))
        log.account = Account(shown_path(log.path) + " (history)", kept.format, records)
        self._logs += [(replace(kept, is_gone=True), log)] if records else []
        return [log] if records else []

    def save(self, forgetting: Forgetting) -> list[Path]:
        """The pieces are written first and the index last, so a killed run loses nothing. Returns the files."""
        if self._settings.history_folder is None:
            return []
        seal: Callable[[bytes], bytes] = encrypt if self._settings.pseudonymise else bytes
        index: dict[str, Any] = {"format_version": FORMAT_VERSION, "encrypted": self._settings.pseudonymise}
        index["forgotten"] = forgetting.checksums
        is_alike = all(self._index.get(key) == value for key, value in index.items())
        for kept, log in self._logs:
            names = [name for piece in kept.pieces for name in piece.values()]
            dated_by = "gone" if log.is_gone else _dated_by(log)
            is_current = kept.dated_by == dated_by or (log.is_gone and kept.dated_by)
            if not (is_alike and is_current and all((self._folder / name).exists() for name in names)):
                kept.dated_by, kept.pieces = dated_by, [self._write(rows, seal) for rows in dated_rows(log)]
            if not log.is_gone:
                kept.facts, kept.settled = _lasting(log)
            if forgetting.names:
                _forget(kept, forgetting)
        entries = sorted((kept for kept, _ in self._logs), key=lambda kept: kept.file["path"])
        index["logs"] = list(map(asdict, entries))
        with atomic_path(self._folder / HISTORY_INDEX) as path:
            path.write_bytes(seal(json.dumps(index).encode()))
        used = {name for kept in entries for piece in kept.pieces for name in piece.values()}
        for path in self._folder.iterdir():
            if _PIECE.fullmatch(path.name) and path.name not in used:
                path.unlink()
        return [self._folder / name for name in (HISTORY_INDEX, *sorted(used))]

    def _write(self, stretch: Stretch, seal: Callable[[bytes], bytes]) -> dict[str, str]:
        piece = {kind: f"{os.urandom(12).hex()}.rows" for kind in stretch}
        for kind, rows in stretch.items():
            columns = [name for name in (*SCHEMAS[kind].names, *_BEYOND_SCHEMA) if name in rows.column_names]
            pq.write_table(rows.select(columns), buffer := pa.BufferOutputStream(), compression="zstd")
            with atomic_path(self._folder / piece[kind]) as path:
                path.write_bytes(seal(buffer.getvalue().to_pybytes()))
        return piece


def _without_ids(rows: pa.Table) -> pa.Table:
    return with_columns(rows, id=pa.nulls(len(rows), pa.string()))


def _dated_by(log: LogFile) -> str:
    settled = [log.settled.shift, log.settled.columns, log.settled.own]
    return hashlib.sha256(json.dumps(settled).encode()).hexdigest()[:24]


def _lasting(log: LogFile) -> tuple[dict[str, Any], dict[str, Any]]:
    """What it takes to date the other logs and name their players, and to join a format `beside` its own."""
    facts = {name: log.facts[name] for name in _FACTS if name in log.facts}
    facts |= {end: dated(log.facts[end], log.settled.shift) for end in ("first", "last") if end in log.facts}
    facts["sightings"] = sightings_of(log)
    beside = format_named(log.account.format).beside
    return facts, {"columns": log.settled.columns, "own": log.settled.own if beside else None}


def _forget(kept: Kept, forgetting: Forgetting) -> None:
    facts, names = kept.facts, forgetting.names
    facts |= {key: [name for name in facts[key] if name not in names] for key in ("names", "players")}
    facts["sightings"] = [seen for seen in facts["sightings"] if names.isdisjoint(seen)]
    facts["landmarks"] = forgetting.within(facts.get("landmarks", []))
    kept.file |= forgetting.within({key: kept.file[key] for key in kept.file.keys() & _NAMING})
    kept.settled = forgetting.within(kept.settled)


def _checksums(path: Path, sizes: set[int]) -> dict[int, str]:
    """Of the unpacked content's first so many bytes, for each size that it reaches, and last of all of it."""
    digest, found, done = hashlib.sha256(), {}, 0
    for chunk in archives.unpacked(path, 1 << 22):
        start = done
        for end in sorted({size for size in sizes if 0 < size - start < len(chunk)} | {start + len(chunk)}):
            digest.update(chunk[done - start : end - start])
            found[done := end] = digest.hexdigest()
    return found


def _cut_off(pieces: Iterable[Stretch], now: LogFile) -> Iterator[Stretch]:
    """Of the rows that a file held, those that went with its start. The others are still in it, or were edited."""
    spans, places = [], [np.zeros(0, np.uint64)]
    for rows in (rows for tables in dated_rows(now) for rows in tables.values()):
        spans += [microseconds(rows).min(), microseconds(rows).max()]
        places.append(ids.row_keys(rows))
    first, last, held = min(spans, default=0), max(spans, default=-(2**62)), np.concatenate(places)
    for tables in pieces:
        cut = {}
        for kind, rows in tables.items():
            time = microseconds(rows)
            if not len(rows) or np.isin(ids.row_keys(rows), held).mean() > 0.5:
                continue  # Most rows stand where they stood, whatever their stamps are now.
            if time.min() > last:
                cut[kind] = rows
            elif min(time[0], time[-1]) < first:  # An early stamp further inside was a stray.
                cut[kind] = rows.filter(time <= first)
        yield cut
