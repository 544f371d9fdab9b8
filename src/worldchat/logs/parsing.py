"""Parses each file by itself, through the cache.

All files together then say who the players are. One whose reader asked in vain about a player is read again.
"""

import contextlib
import datetime
import hashlib
import importlib
import json
import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs import archives, ids
from worldchat.logs.archives import holds_files
from worldchat.logs.cells import with_columns
from worldchat.logs.discovery import Listed, may_be_log, natural, pending_writes
from worldchat.logs.formats import FORMATS, format_digest
from worldchat.logs.identities import names_missed
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format, NothingToRead, clean, sample_skipped
from worldchat.logs.schema import CONSOLE, SCHEMAS, Account
from worldchat.logs.skipped import SkippedLine, suspects, thinned
from worldchat.results.files import atomic_path, read_document, remove, write_document

PIECE_ROWS, PIECE_BYTES = 1 << 19, 1 << 27
_STORED = ("size", "sha256", "facts", "notes", "warnings")
EMPTY = "empty"
UNKNOWN = "unknown"
_SURE = 0.9
logger = logging.getLogger("worldchat")
_PROGRESS_SECONDS = 10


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


def format_named(name: str) -> Format:
    """By a name in `FORMATS`, or the path of a user's own format file."""
    if module := FORMATS.get(name):
        found: Format = importlib.import_module(module).FORMAT
        return found
    from worldchat.logs.formats import format_files

    return (
        format_files.plain_game(name)
        if name in FORMATS
        else format_files.users_format(name, format_digest(name))
    )


def detect_format(log: LogFile, wanted: str, named: bool) -> str:
    """A name in `FORMATS`, `EMPTY`, or `UNKNOWN` for a file that only lies between the logs."""
    if len(log.magic) < 1000 and not log.head.strip() and (log.head or len(log.magic) <= 4):
        if named:
            log.warn(f"{log.path} is empty.")
        return EMPTY
    if holds_files(log.name, log.magic):
        fault = (
            f"{log.path} is an archive in an archive. Unpack it."
            if log.archived
            else f"{log.path} holds no logs."
        )
        if named:
            raise WorldchatError(fault)
        if log.archived:
            log.warn(fault)
        return UNKNOWN
    if wanted != "auto":
        fits = named or format_named(wanted).detect(log) or (wanted != "table" and log.head)
        return wanted if fits else UNKNOWN
    scores = {}
    for name in FORMATS:
        scores[name] = format_named(name).detect(log)
        if scores[name] >= _SURE:
            break
    if max(scores.values()) > 0:
        return max(scores, key=lambda name: scores[name])
    if named:
        raise WorldchatError(
            f"{log.path} is in no known format ({', '.join(FORMATS)}). For a table, give it a header row and "
            "name unusual columns in `input.columns`. For other lines, write `input.patterns` or a format file."
        )
    return UNKNOWN


def parse_into_cache(files: Sequence[Listed], settings: Input, cache: Cache) -> None:
    """Parses some of a run's files ahead of `normalise`. Several processes may do so at once.

    A file that cannot be read is left for `normalise` to report, so that the error does not depend on how
    the files were shared out.
    """
    for file in files:
        with contextlib.suppress(WorldchatError), Parser([file], settings, cache) as parser:
            for number in range(len(parser.files)):
                parser.cached(number)


def log_file(file: Listed, settings: Input) -> LogFile:
    """Its entry's settings come before those of `input`."""
    return LogFile(
        Path(file["path"]),
        file["role"],
        **{key: file.get(key) or getattr(settings, key) for key in ("timezone", "date_order", "encoding")},
        date=datetime.date.fromisoformat(file["date"]) if "date" in file else None,
        world=file.get("world"),
        columns=settings.columns.model_dump(exclude_defaults=True) | file.get("columns", {}),
        patterns=[pattern.model_dump(mode="json") for pattern in settings.patterns],
        table=file.get("table"),
        archived=dict(file.get("archived", {})),
    )


class Parser(contextlib.ExitStack):
    """With `sample`, it gives each file its `skipped_lines`. What it takes out of archives goes when it is closed."""

    def __init__(self, files: Sequence[Listed], settings: Input, cache: Cache, sample: bool = False) -> None:
        super().__init__()
        self._listed, self._settings, self._cache, self._sample = files, settings, cache, sample
        self._reported, self._place, self._parsed = time.monotonic(), "", 0
        self._extracted: dict[str, tuple[Path, list[tuple[str, float]]]] = {}
        self.archives: dict[str, LogFile] = {}

    @cached_property
    def files(self) -> list[Listed]:
        """With the files of each archive in its place."""
        return [one for file in self._listed for one in self._members(file) or [file]]

    def _members(self, file: Listed) -> list[Listed]:
        log = log_file(file, self._settings)
        if log.table is not None or not archives.holds_files(log.name, log.magic):
            return []
        key = self._cache.key(log.path, ["members", log.timezone])
        self.archives[file["path"]] = log = self._cache.load(key, log) or log
        if not log.sha256:
            log.facts, log.size = {"members": self._extract(log)[1]}, log.path.stat().st_size
            log.sha256 = checksum(log.path, log.size)
            self._cache.save(key, log)
        # As archive managers do, files get a folder of the archive's name unless they lie in one folder already.
        tops = {name.partition("/")[:2] for name, _ in log.facts["members"]}
        is_folder = len(tops) == 1 and tops.pop()[1]
        folder = log.path.parent if is_folder else log.path.with_name(log.name).with_suffix("")
        members = []
        for number, (name, modified) in enumerate(log.facts["members"]):
            archived = {
                "in": file["path"],
                "number": number,
                "place": str(folder / name),
                "modified": modified,
            }
            members.append(file | {"path": f"{log.path}/{name}", "named": False, "archived": archived})
        return sorted(members, key=lambda member: natural(member["path"]))

    def _extract(self, archive: LogFile) -> tuple[Path, list[tuple[str, float]]]:
        """Raw logs hold addresses and passwords, so they stay out of the cache."""
        if (key := str(archive.path)) not in self._extracted:
            folder = Path(self.enter_context(TemporaryDirectory(prefix="worldchat-")))
            self._extracted[key] = (
                folder,
                archives.extract(archive.path, folder, may_be_log, archive.timezone),
            )
        return self._extracted[key]

    def source(self, log: LogFile) -> Path:
        if log.archived:
            folder, _ = self._extract(self.archives[log.archived["in"]])
            log.archived["source"] = archives.extracted(folder, log.archived["number"], log.path.name)
        return log.source

    def read(self, known: Sequence[tuple[str, str]] = ()) -> list[LogFile]:
        """`known` are the players of files that have gone, each after their format."""
        logs = [self.cached(number) for number in range(len(self.files))]
        logger.info("Parsed %d files, and took %d from the cache", self._parsed, len(logs) - self._parsed)
        for name in {log.account.format for log in logs if log.facts}:
            facts = {
                number: log.facts
                for number, log in enumerate(logs)
                if log.facts and log.account.format == name
            }
            players = {player for form, player in known if form == name}
            players.update(*(each["players"] for each in facts.values()))
            missed = names_missed(players, [each["unknown"] for each in facts.values()])
            for number, names in zip(facts, missed, strict=True):
                if names:
                    logs[number] = self.cached(number, names)
        _drop_copies(logs)
        return logs

    def cached(self, number: int, known_players: Sequence[str] = ()) -> LogFile:
        file, self._place = self.files[number], f"file {number + 1:,} of {len(self.files):,}"
        log = replace(log_file(file, self._settings), known_players=list(known_players))
        if log.table is not None:
            return self._in_date_order(log, "table")
        wanted = file.get("format") or self._settings.format
        log.key = self._cache.key(Path(log.archived.get("in", log.path)), [wanted, file, vars(log)])
        if (parsed := self._cache.load(log.key, log)) is None:
            logger.info("Parsing %s", log.path)
            parsed, self._parsed = self._parse(log, wanted, file["named"]), self._parsed + 1
            self._cache.save(log.key, parsed)
        return parsed

    def _parse(self, log: LogFile, wanted: str, named: bool) -> LogFile:
        log.size = self.source(log).stat().st_size
        if (name := detect_format(log, wanted, named)) not in (EMPTY, UNKNOWN):
            try:
                return replace(self._in_date_order(log, name), sha256=checksum(log.source, log.size))
            except NothingToRead as fault:
                if named:
                    raise
                name, log.warnings = UNKNOWN, [f"Passed over {fault}"]
        return replace(log, account=Account(shown_path(log.path), name))

    def _in_date_order(self, given: LogFile, name: str) -> LogFile:
        """Reads the file again if the first guess at the order of day and month was wrong."""
        log = self._rows(given, name)
        if log.date_order == "auto" and (order := log.stamps.better_order(log.path)):
            log = self._rows(replace(given, date_order=order), name)
        return replace(log)  # Without what it has cached of the file's content.

    def _rows(self, given: LogFile, name: str) -> LogFile:
        account = Account(shown_path(given.path), name)
        log = replace(given, account=account, facts={}, pieces=[], notes=[], warnings=[], position=0)
        waiting: dict[str, list[pa.Table]] = defaultdict(list)
        names = pa.array([], pa.string())
        sample: list[SkippedLine] = []
        routine: list[SkippedLine] = []
        for batch in self._batches(log, name):
            found = clean(batch, log)
            account.records += sum(map(len, found.rows.values())) + found.empty + found.skipped
            account.empty += found.empty
            account.skipped += found.skipped
            account.rejected += len(found.rows.get("rejected", ()))
            sample = thinned(sample + sample_skipped(batch, found.unused, routine=False))
            if self._sample:
                routine = thinned(routine + sample_skipped(batch, found.unused, routine=True))
            names = _with_names(names, found.rows)
            for kind, table in found.rows.items():
                log.players.sight_accounts(table)
                waiting[kind].append(_with_digest(table) if kind in SCHEMAS else table)
            if any(map(is_full, waiting.values())):
                log.pieces.append({kind: self._cache.keep(waiting.pop(kind)) for kind in list(waiting)})
        if waiting:
            log.pieces.append({kind: self._cache.keep(tables) for kind, tables in waiting.items()})
        log.facts |= {
            "names": names.drop_null().to_pylist(),
            "players": sorted(log.players.names),
            "unknown": sorted(log.players.unknown),
            "sightings": log.players.sightings,
        }
        log.facts["suspects"] = suspects(sample, log.facts)
        log.skipped_lines = [(line.text, line.weight) for line in sample + routine if self._sample]
        if log.stamps.numbers == "days":
            log.note(f"{log.path}: its stamps are numbers, and were read as a spreadsheet's count of days.")
        return log

    def _batches(self, log: LogFile, name: str) -> Iterator[Batch]:
        for batch in format_named(name).read(log):
            yield batch
            if time.monotonic() - self._reported > _PROGRESS_SECONDS:
                logger.warning("Reading %s (%s): line %s", log.path, self._place, f"{log.position:,}")
                self._reported = time.monotonic()


def _drop_copies(logs: list[LogFile]) -> None:
    """A backup's files lie in another folder than the server's, and would pass for another world's."""
    firsts: dict[tuple, LogFile] = {}
    for log in sorted(logs, key=lambda log: bool(log.archived)):
        if (
            firsts.setdefault((log.name, log.sha256, log.world), log) is not log
            and log.archived
            and log.sha256
        ):
            records = log.account.records
            log.account = Account(log.account.file, log.account.format, records, duplicates=records)
            log.facts, log.pieces, log.sha256 = {}, [], ""


def _with_digest(rows: pa.Table) -> pa.Table:
    is_given = "digest" in rows.column_names and not rows["digest"].null_count
    return rows if is_given else with_columns(rows, digest=ids.digest(rows))


def _with_names(names: pa.Array, rows: dict[str, pa.Table]) -> pa.Array:
    columns = [rows["chat"][name] for name in ("speaker", "recipient")] if "chat" in rows else []
    if events := rows.get("events"):
        columns += [pc.list_flatten(events["participants"]), events.filter(pc.field("by") != CONSOLE)["by"]]
    return pa.chunked_array([names, *(chunk for column in columns for chunk in column.chunks)]).unique()


def shown_path(path: Path) -> str:
    """A name that is not valid UTF-8 can be opened, but not written into a table."""
    return str(path).encode(errors="replace").decode()


def checksum(path: Path, size: int) -> str:
    """Of the first `size` bytes, since a log may be growing."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(min(1 << 20, size - file.tell())):
            digest.update(chunk)
    return digest.hexdigest()
