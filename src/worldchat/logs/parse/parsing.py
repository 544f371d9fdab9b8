"""Parses files one by one, through the cache, in up to three steps.

1. Each file is read by itself.
2. All files together say who the players are. One whose reader asked in vain about a player is read again.
3. Each format settles dates, worlds and names from its files' facts, and their rows are finished by that.

A step is repeated only for the files for which what it is given has changed.
"""

import contextlib
import datetime
import hashlib
import logging
import time
from collections import defaultdict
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
from worldchat.logs.identities import names_missed
from worldchat.logs.log_file import LogFile
from worldchat.logs.parse import ids, pieces
from worldchat.logs.parse.appending import extended, may_grow
from worldchat.logs.parse.cache import KINDS, Account, Cache, ParsedFile
from worldchat.logs.parse.cleaning import SCHEMAS, clean, sample_skipped
from worldchat.logs.parse.detection import EMPTY, UNKNOWN, detect_format, format_named
from worldchat.logs.parse.pieces import Background, Piece
from worldchat.logs.parse.settling import join_formats, settled_rows
from worldchat.logs.parse.writing import PieceWriter
from worldchat.logs.patterns import with_patterns
from worldchat.logs.reader import Batch
from worldchat.logs.schema import CONSOLE
from worldchat.logs.skipped import SkippedLine, suspects, thinned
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
        self.other_names: dict[str, str] = {}
        """The former names and nicknames that the logs show, each with its player."""

    def read(self, files: Sequence[Listed]) -> list[ParsedFile]:
        """Each file's rows, in UTC and with ids."""
        places = [f"file {number:,} of {len(files):,}" for number in range(1, len(files) + 1)]
        parsed = [self.cached(file, place) for file, place in zip(files, places, strict=True)]
        logger.info("Parsed %d files, and took %d from the cache", self._parsed, len(files) - self._parsed)
        logs: dict[int, LogFile] = {}
        settled: dict[str, list[LogFile]] = {}
        for name in FORMATS:
            own = [number for number, file in enumerate(parsed) if file.account.format == name]
            players = {player for number in own for player in parsed[number].facts["players"]}
            missed = names_missed(players, [parsed[number].facts["unknown"] for number in own])
            for number, known in zip(own, missed, strict=True):
                if known:
                    parsed[number] = self.cached(files[number], places[number], known)
            if own and (settle := format_named(name).settle):
                logs |= {number: self._as_read(files[number], parsed[number]) for number in own}
                settle([logs[number] for number in own])
                settled[name] = [logs[number] for number in own]
        self.other_names = join_formats(settled)
        # A name is no other's nickname as long as any log gives it to a player of its own.
        for log in logs.values():
            for name in self.other_names.keys() & set(log.facts["names"]).difference(log.settled.holders):
                del self.other_names[name]
        for number, log in logs.items():
            parsed[number] = self._finished(log, parsed[number])
        self._cache.prune()
        return parsed

    def cached(self, file: Listed, place: str, known_players: Sequence[str] = ()) -> ParsedFile:
        self._place, log = place, replace(self._log_file(file), known_players=list(known_players))
        wanted = file.get("format") or self._settings.format
        if log.table is not None:
            return self._parse(log, wanted, file["named"])
        options = [wanted, file["named"], dict(vars(log))]
        key, lasting = self._cache.key(log.path, options), self._cache.lasting_key(log.path, options)
        self._cache.spare(lasting)
        if (parsed := self._cache.load(key)) is None:
            logger.info("Parsing %s", log.path)
            if earlier := self._cache.load(lasting, use=False):
                with contextlib.suppress(WorldchatError):
                    parsed = extended(earlier, log, lambda tail: self._rows(tail, "table"))
            parsed, self._parsed = parsed or self._parse(log, wanted, file["named"]), self._parsed + 1
            self._cache.save(key, parsed)
            if may_grow(log, parsed):
                self._cache.save(lasting, parsed)
        return parsed

    def _as_read(self, file: Listed, parsed: ParsedFile) -> LogFile:
        log = replace(self._log_file(file), facts=parsed.facts, pieces=parsed.pieces)
        return replace(log, notes=parsed.notes, warnings=parsed.warnings)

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

    def _parse(self, given: LogFile, wanted: str, named: bool) -> ParsedFile:
        log = given.fresh()
        name = "table" if log.table is not None else detect_format(log, wanted, named)
        if name in (EMPTY, UNKNOWN):
            return ParsedFile(Account(_shown(log.path), name), log.path.stat().st_size, warnings=log.warnings)
        size = 0 if log.table is not None else log.path.stat().st_size
        checksum = self._background.submit(_checksum, log, small=size < 1 << 20)
        try:
            parsed = self._rows(log, name)
        except MissingColumn as fault:
            if named:
                raise
            return ParsedFile(Account(_shown(log.path), UNKNOWN), size, warnings=[f"Passed over {fault}"])
        if log.date_order == "auto" and (order := _settled_order(log)):
            parsed = self._rows(replace(given.fresh(), date_order=order), name)
            parsed.facts.pop("resume", None)
        return replace(parsed, size=size, sha256=checksum.result())

    def _rows(self, log: LogFile, name: str) -> ParsedFile:
        """Rows that have yet to be settled are kept as they are, with the digest of their content."""
        parsed = ParsedFile(account := Account(_shown(log.path), name))
        writer = None if format_named(name).settle else PieceWriter(log, self._cache, self._background)
        waiting: dict[str, list[pa.Table]] = {kind: [] for kind in KINDS}
        names = pa.array([], pa.string())
        sample: list[SkippedLine] = []
        routine: list[SkippedLine] = []

        def keep() -> None:
            batch = sum(map(len, parsed.pieces.values()))
            for kind in filter(waiting.get, KINDS):
                table, waiting[kind] = pa.concat_tables(waiting[kind], promote_options="permissive"), []
                parsed.pieces[kind].append(
                    self._cache.keep(Piece(len(table), table.nbytes, [], 0, batch, table=table))
                )

        for batch in self._batches(log, name):
            found = clean(batch, log)
            account.records += sum(map(len, found.rows.values())) + found.empty + found.skipped
            account.empty += found.empty
            account.skipped += found.skipped
            account.rejected += len(found.rows.get("rejected", ()))
            sample = thinned(sample + sample_skipped(batch, found.unused, routine=False))
            if self._cache.folder is None:
                routine = thinned(routine + sample_skipped(batch, found.unused, routine=True))
            names = _with_names(names, found.rows)
            if writer:
                writer.add({kind: found.rows.pop(kind) for kind in SCHEMAS if kind in found.rows})
            for kind, table in found.rows.items():
                log.players.sight_accounts(table)
                waiting[kind].append(
                    with_columns(table, digest=ids.digest(table)) if kind in SCHEMAS else table
                )
            if any(map(pieces.is_full, waiting.values())):
                keep()
        keep()
        parsed.pieces |= writer.finish() if writer else {}
        log.facts |= {
            "names": names.drop_null().to_pylist(),
            "players": sorted(log.players.names),
            "unknown": sorted(log.players.unknown),
            "sightings": log.players.sightings,
        }
        account.encoding = log.read_as
        log.facts["suspects"] = suspects(sample, log.facts)
        if self._cache.folder is None:
            parsed.skipped_lines = [(line.text, line.weight) for line in sample + routine]
        if log.stamps.numbers == "days":
            log.note(f"{log.path}: its stamps are numbers, and were read as a spreadsheet's count of days.")
        return replace(parsed, facts=log.facts, notes=log.notes, warnings=log.warnings)

    def _batches(self, log: LogFile, name: str) -> Iterator[Batch]:
        batches = format_named(name).read(log)
        for batch in with_patterns(batches, log) if log.patterns else batches:
            yield batch
            if time.monotonic() - self._reported > _PROGRESS_SECONDS:
                logger.warning("Reading %s (%s): line %s", log.path, self._place, f"{log.position:,}")
                self._reported = time.monotonic()

    def _finished(self, log: LogFile, parsed: ParsedFile) -> ParsedFile:
        # The names of the pieces stand for all that the reading depended on.
        source = [piece.path for kind in SCHEMAS for piece in parsed.pieces[kind]]
        key = self._cache.key(log.path, [source, vars(parsed.account), vars(log.settled)])
        if (finished := self._cache.load(key)) is None:
            finished = ParsedFile(parsed.account)
            writer = PieceWriter(replace(log, notes=finished.notes), self._cache, self._background)
            reader = format_named(parsed.account.format)
            batches: dict[int, dict[str, Piece]] = defaultdict(dict)
            for kind in SCHEMAS:
                for piece in parsed.pieces[kind]:
                    batches[piece.batch][kind] = piece
            for _, own in sorted(batches.items()):
                rows = {kind: settled_rows(piece.read(), log, reader) for kind, piece in own.items()}
                parsed.account.skipped += sum(own[kind].rows - len(rows[kind]) for kind in own)
                writer.add({kind: table for kind, table in rows.items() if len(table)})
            parsed.account.skipped -= len(log.settled.duplicates)
            parsed.account.duplicates += len(log.settled.duplicates)
            finished.pieces |= writer.finish()
            self._cache.save(key, finished)
        kept = finished.pieces | {"rejected": parsed.pieces["rejected"]}
        return replace(parsed, account=finished.account, pieces=kept, notes=log.notes + finished.notes)


def _with_names(names: pa.Array, rows: dict[str, pa.Table]) -> pa.Array:
    columns = [rows["chat"][name] for name in ("speaker", "recipient")] if "chat" in rows else []
    if events := rows.get("events"):
        columns += [pc.list_flatten(events["participants"]), events.filter(pc.field("by") != CONSOLE)["by"]]
    return pa.chunked_array([names, *(chunk for column in columns for chunk in column.chunks)]).unique()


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
