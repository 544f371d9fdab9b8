"""Parses files one by one, through the cache, and lets each format settle what needs several."""

import contextlib
import datetime
import hashlib
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs.cells import with_columns
from worldchat.logs.discovery import Listed
from worldchat.logs.formats import FORMATS
from worldchat.logs.log_file import LogFile
from worldchat.logs.parse import ids, pieces
from worldchat.logs.parse.cache import KINDS, Account, Cache, Reading
from worldchat.logs.parse.cleaning import SCHEMAS, clean, conform, sample_skipped
from worldchat.logs.parse.detection import EMPTY, UNKNOWN, detect_format, format_named
from worldchat.logs.parse.pieces import Background, Piece
from worldchat.logs.parse.sealing import Sealer
from worldchat.logs.patterns import with_patterns
from worldchat.logs.reader import Batch, Parsed
from worldchat.logs.tabular.headers import MissingColumn

logger = logging.getLogger("worldchat")
_PROGRESS_SECONDS = 10


def parse_into_cache(files: Sequence[Listed], settings: Input, cache: Cache, threads: int = 1) -> None:
    """Parses some of a run's files ahead of `normalise`. Several processes may do so at once.

    A file that cannot be read is left for `normalise` to report, so that the error does not depend on how
    the files were shared out.
    """
    with Background(threads) as background:
        parser = Parser(settings, cache, background)
        for number, file in enumerate(files, 1):
            with contextlib.suppress(WorldchatError):
                parser.cached(file, f"file {number:,} of {len(files):,}")


class Parser:
    def __init__(self, settings: Input, cache: Cache, background: Background) -> None:
        self._settings, self._cache, self._background = settings, cache, background
        self._patterns = [pattern.model_dump(mode="json") for pattern in settings.patterns]
        self._columns = settings.columns.model_dump(exclude_defaults=True)
        self._reported = time.monotonic()
        self._place, self._parsed = "", 0
        self.players: set[str] = set()
        """For pseudonyms, every name as it was logged, before a format gives an account a single one."""

    def read(self, files: Sequence[Listed]) -> list[Reading]:
        """Each file's rows, sealed."""
        logs = [self._log_file(file) for file in files]
        keys, readings = [], []
        for number, file in enumerate(files, 1):
            key, reading = self.cached(file, f"file {number:,} of {len(files):,}")
            keys.append(key)
            readings.append(reading)
        logger.info("Parsed %d files, and took %d from the cache", self._parsed, len(files) - self._parsed)
        self._cache.prune(keys, readings)
        if self._settings.pseudonymise:
            self.players = _players(readings)
        for name in FORMATS:
            own = [(log, r) for log, r in zip(logs, readings, strict=True) if r.account.format == name]
            if own and format_named(name).finish:
                self._finish(name, own)
                if self._settings.pseudonymise:
                    self.players |= _players([reading for _, reading in own])
        return readings

    def cached(self, file: Listed, place: str) -> tuple[str, Reading]:
        self._place, log = place, self._log_file(file)
        wanted = file.get("format") or self._settings.format
        key = "" if log.table is not None else self._cache.key(log.path, [wanted, file["named"], vars(log)])
        reading = self._cache.load(key)
        if reading is None:
            logger.info("Parsing %s", log.path)
            reading, self._parsed = self._parse(log, wanted, file["named"]), self._parsed + 1
            self._cache.save(key, reading)
        return key, reading

    def _log_file(self, file: Listed) -> LogFile:
        return LogFile(
            Path(file["path"]),
            file["role"],
            timezone=file.get("timezone") or self._settings.timezone,
            date_order=file.get("date_order") or self._settings.date_order,
            date=datetime.date.fromisoformat(file["date"]) if "date" in file else None,
            world=file.get("world"),
            encoding=file.get("encoding") or self._settings.encoding,
            columns=self._columns | file.get("columns", {}),
            patterns=self._patterns,
            table=file.get("table"),
        )

    def _parse(self, given: LogFile, wanted: str, named: bool) -> Reading:
        log = given.fresh()
        name = "table" if log.table is not None else detect_format(log, wanted, named)
        if name in (EMPTY, UNKNOWN):
            return Reading(Account(_shown(log.path), name), log.path.stat().st_size, warnings=log.warnings)
        size = 0 if log.table is not None else log.path.stat().st_size
        checksum = self._background.submit(_checksum, log, small=size < 1 << 20)
        try:
            reading = self._rows(log, name)
        except MissingColumn as fault:
            if named:
                raise
            return Reading(Account(_shown(log.path), UNKNOWN), size, warnings=[f"Passed over {fault}"])
        if log.date_order == "auto" and (order := _settled_order(log)):
            reading = self._rows(replace(given.fresh(), date_order=order), name)
        return replace(reading, size=size, sha256=checksum.result())

    def _rows(self, log: LogFile, name: str) -> Reading:
        """Rows that `Format.finish` has yet to see are kept as they are, with the digest of their content."""
        reading = Reading(account := Account(_shown(log.path), name))
        sealer = None if format_named(name).finish else Sealer(log, self._cache, self._background)
        waiting: dict[str, list[pa.Table]] = {kind: [] for kind in KINDS}

        def keep(kind: str) -> None:
            table = _joined(waiting[kind])
            reading.pieces[kind].append(self._cache.keep(Piece(len(table), table=table)))
            waiting[kind] = []

        for batch in self._batches(log, name):
            found = clean(batch, log)
            account.records += sum(map(len, found.rows.values())) + found.empty + found.skipped
            account.empty += found.empty
            account.skipped += found.skipped
            account.rejected += len(found.rows.get("rejected", ()))
            if self._cache.folder is None:
                reading.skipped_lines += sample_skipped(batch)
            if sealer:
                sealer.add({kind: found.rows.pop(kind) for kind in SCHEMAS if kind in found.rows})
            for kind, table in found.rows.items():
                waiting[kind].append(
                    with_columns(table, digest=ids.digest(table)) if kind in SCHEMAS else table
                )
                if pieces.is_full(waiting[kind]):
                    keep(kind)
        for kind in filter(waiting.get, KINDS):
            keep(kind)
        reading.pieces |= sealer.finish() if sealer else {}
        if log.stamps.numbers == "days":
            log.note(f"{log.path}: its stamps are numbers, and were read as a spreadsheet's count of days.")
        return replace(reading, facts=log.facts, notes=log.notes, warnings=log.warnings)

    def _batches(self, log: LogFile, name: str) -> Iterator[Batch]:
        batches = format_named(name).read(log)
        for batch in with_patterns(batches, log) if log.patterns else batches:
            yield batch
            if time.monotonic() - self._reported > _PROGRESS_SECONDS:
                logger.warning("Reading %s (%s): line %s", log.path, self._place, f"{log.position:,}")
                self._reported = time.monotonic()

    def _finish(self, name: str, files: list[tuple[LogFile, Reading]]) -> None:
        blanks = {kind: _no_rows(kind) for kind in SCHEMAS}
        parsed = []
        for log, reading in files:
            log.facts, log.notes, log.warnings = reading.facts, reading.notes, reading.warnings
            tables = (_joined([piece.read() for piece in reading.pieces[k]] or [blanks[k]]) for k in SCHEMAS)
            parsed.append(Parsed(log, *tables))
        if finish := format_named(name).finish:
            finish(list(parsed))
        for file, (log, reading) in zip(parsed, files, strict=True):
            rows = {k: _finished(t, k) for k, t in (("chat", file.chat), ("events", file.events)) if len(t)}
            lost = sum(piece.rows for kind in SCHEMAS for piece in reading.pieces[kind]) - sum(
                map(len, rows.values())
            )
            reading.account.skipped += max(lost, 0)
            reading.account.records += max(-lost, 0)
            sealer = Sealer(log, Cache(), self._background)
            sealer.add({kind: table for kind, table in rows.items() if len(table)})
            reading.pieces |= sealer.finish()


def _players(readings: Sequence[Reading]) -> set[str]:
    players = set()
    for reading in readings:
        for piece in reading.pieces["chat"]:
            for column in piece.read(["speaker", "recipient"]).columns:
                players.update(column.unique().drop_null().to_pylist())
        for piece in reading.pieces["events"]:
            players.update(pc.list_flatten(piece.read(["participants"])[0]).unique().to_pylist())
    return players


def _shown(path: Path) -> str:
    """A name that is not valid UTF-8 can be opened, but not written into a table."""
    return str(path).encode(errors="replace").decode()


def _checksum(log: LogFile) -> str:
    if log.table is not None:
        return ""
    with log.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _settled_order(log: LogFile) -> str | None:
    """The order of day and month with which to read the file again, if the guess was wrong."""
    stamps = log.stamps
    if stamps.may_be_year_first:
        raise WorldchatError(
            f"{log.path}: its dates may start with a year of two digits. "
            "Set `input.date_order` to year_first, day_first or month_first."
        )
    if stamps.likeliest is None and (stamps.ambiguous or stamps.votes.total()):
        fault = (
            f"nothing shows whether {stamps.ambiguous} has"
            if stamps.ambiguous
            else "its dates differ in having"
        )
        raise WorldchatError(
            f"{log.path}: {fault} the day or the month first. Set `input.date_order` to day_first or month_first."
        )
    return None if stamps.likeliest == stamps.order else stamps.likeliest


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive")


def _no_rows(kind: str) -> pa.Table:
    table = conform(pa.table({"line": pa.array([], pa.int64())}), kind)
    return with_columns(table, digest=pa.array([], pa.uint64()))


def _finished(table: pa.Table, kind: str) -> pa.Table:
    table = conform(table, kind)
    if table["time"].null_count:
        table = table.filter(table["time"].is_valid())
    if "digest" in table.column_names and table["digest"].null_count:
        return with_columns(table, digest=pc.coalesce(table["digest"], pa.array(ids.digest(table))))
    return table
