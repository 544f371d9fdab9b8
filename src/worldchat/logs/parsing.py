"""Parses each file by itself into cached pieces, so that adding a log parses only that log.

All files together then say who the players are. One whose reader asked in vain about a player is read again.
"""

import datetime
import functools
import hashlib
import importlib
import json
import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs import archives, ids
from worldchat.logs.cells import with_columns
from worldchat.logs.discovery import Listed, may_be_log, natural, pending_writes
from worldchat.logs.formats import FORMATS, format_digest
from worldchat.logs.identities import names_missed
from worldchat.logs.log_file import LogFile, Stretch
from worldchat.logs.reader import Format, NothingToRead, clean
from worldchat.logs.schema import CONSOLE, SCHEMAS, Account
from worldchat.logs.skipped import SkippedLine, sampled, suspects
from worldchat.results.files import atomic_path, read_document, remove, write_document

logger = logging.getLogger("worldchat")
EMPTY, UNKNOWN = "empty", "unknown"
PIECE_ROWS, PIECE_BYTES = 1 << 19, 1 << 27
_STORED = ("size", "sha256", "facts", "notes", "warnings")
_SURE = 0.9
_PROGRESS_SECONDS = 10


def gathered(stretches: Iterable[Stretch]) -> Iterator[Stretch]:
    """Joins them until they fill a piece."""
    waiting, rows, size = defaultdict(list), 0, 0
    for stretch in chain(filter(None, stretches), [{}]):
        for kind, table in stretch.items():
            waiting[kind].append(table)
            rows, size = rows + len(table), size + table.get_total_buffer_size()
        if waiting and (not stretch or rows >= PIECE_ROWS or size >= PIECE_BYTES):
            yield {kind: pa.concat_tables(own, promote_options="permissive") for kind, own in waiting.items()}
            waiting, rows, size = defaultdict(list), 0, 0


class Cache:
    """An entry's pieces are written first and its index last, by a rename, so a killed run leaves no half entry."""

    def __init__(self, folder: Path, version: str = "") -> None:
        self.folder, self._version = folder, version
        self._used: set[str] = set()
        folder.mkdir(parents=True, exist_ok=True)

    def key(self, path: Path, options: object) -> str:
        stat = path.stat()
        state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, *pending_writes(path)]
        identity = [self._version, str(path.absolute()), state, options]
        return hashlib.sha256(json.dumps(identity, default=str).encode()).hexdigest()[:24]

    def keep(self, pieces: Iterable[Stretch]) -> list[dict[str, Path]]:
        """In Arrow's own format, of which any rows can be read without the others."""
        return [{kind: self._write(rows) for kind, rows in piece.items()} for piece in pieces]

    def _write(self, rows: pa.Table) -> Path:
        path = self.folder / f"{os.urandom(12).hex()}.arrow"
        with pa.OSFile(str(path), "w") as file, pa.ipc.new_file(file, rows.schema) as out:
            out.write_table(rows.combine_chunks())
        return path

    def load(self, log: LogFile) -> LogFile | None:
        with suppress(OSError, ValueError, KeyError, TypeError, WorldchatError):
            entry = read_document(self.folder / f"{log.key}.json")
            if all((self.folder / name).stat().st_size == size for name, size in entry["sizes"].items()):
                self._used.update([f"{log.key}.json", *entry.pop("sizes")])
                pieces = [{kind: self.folder / name for kind, name in p.items()} for p in entry.pop("pieces")]
                return replace(log, account=Account(**entry.pop("account")), pieces=pieces, **entry)
        return None

    def save(self, log: LogFile) -> LogFile:
        pieces = [{kind: path.name for kind, path in piece.items()} for piece in log.pieces]
        sizes = {path.name: path.stat().st_size for piece in log.pieces for path in piece.values()}
        entry = {"account": vars(log.account), "pieces": pieces, "sizes": sizes}
        with atomic_path(self.folder / f"{log.key}.json") as path:
            write_document(path, entry | {name: getattr(log, name) for name in _STORED})
        self._used.update([f"{log.key}.json", *sizes])
        return log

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
    if archives.holds_files(log.name, log.magic):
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
        with suppress(WorldchatError), Parser(settings, cache) as parser:
            for member in parser.members(file):
                parser.parsed(member)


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
        listed=file,
    )


class Parser(ExitStack):
    """With `sample`, it gives each file its `skipped_lines`. What it takes out of archives goes when it is closed."""

    def __init__(self, settings: Input, cache: Cache, sample: bool = False) -> None:
        super().__init__()
        self._settings, self._cache, self._sample = settings, cache, sample
        self._reported, self._parsed = time.monotonic(), 0
        self._extracted = functools.cache(self._extract)
        self.archives: dict[str, LogFile] = {}

    def read(self, files: Sequence[Listed], known: Sequence[tuple[str, str]] = ()) -> list[LogFile]:
        """`known` are the players of files that have gone, each after their format."""
        files = [member for file in files for member in self.members(file)]
        logs = [self.parsed(file, f" (file {n:,} of {len(files):,})") for n, file in enumerate(files, 1)]
        logger.info("Parsed %d files, and took %d from the cache", self._parsed, len(logs) - self._parsed)
        shown = ((log.account.format, name) for log in logs for name in log.facts.get("players", ()))
        asked = [(log.account.format, log.facts.get("unknown", [])) for log in logs]
        for number, names in enumerate(names_missed({*known, *shown}, asked)):
            if names:
                logs[number] = self.parsed(files[number], known_players=names)
        _drop_copies(logs)
        return logs

    def members(self, file: Listed) -> list[Listed]:
        """The files in an archive, or else the file itself."""
        log = log_file(file, self._settings)
        if log.table is not None or not archives.holds_files(log.name, log.magic):
            return [file]
        log.key = self._cache.key(log.path, ["members", log.timezone])
        self.archives[file["path"]] = log = self._cache.load(log) or log
        if not log.sha256:
            log.size, log.sha256 = (size := log.path.stat().st_size), checksum(log.path, size)
            log.facts = {"members": [member[:2] for member in self._extracted(file["path"])]}
            self._cache.save(log)
        # As archive managers do, files get a folder of the archive's name unless they lie in one folder already.
        tops = {name.partition("/")[:2] for name, _ in log.facts["members"]}
        is_folder = len(tops) == 1 and tops.pop()[1]
        folder = log.path.parent if is_folder else log.path.with_name(log.name).with_suffix("")
        members = []
        for number, (name, modified) in enumerate(log.facts["members"]):
            about = {"in": file["path"], "number": number, "place": str(folder / name), "modified": modified}
            members.append(file | {"path": f"{log.path}/{name}", "named": False, "archived": about})
        return sorted(members, key=lambda member: natural(member["path"])) or [file]

    def _extract(self, archive: str) -> list[archives.Member]:
        """Raw logs hold addresses and passwords, so they stay out of the cache."""
        folder = Path(self.enter_context(TemporaryDirectory(prefix="worldchat-")))
        return list(archives.extract(Path(archive), folder, may_be_log, self.archives[archive].timezone))

    def source(self, log: LogFile) -> Path:
        if log.archived:
            *_, log.extracted = self._extracted(log.archived["in"])[log.archived["number"]]
        return log.source

    def parsed(self, file: Listed, place: str = "", known_players: Sequence[str] = ()) -> LogFile:
        log = replace(log_file(file, self._settings), known_players=list(known_players))
        if log.table is not None:
            return self._read(log, "table", place)
        wanted = file.get("format") or self._settings.format
        log.key = self._cache.key(Path(log.archived.get("in", log.path)), [wanted, vars(log)])
        if cached := self._cache.load(log):
            return cached
        logger.info("Parsing %s", log.path)
        log.size, self._parsed = self.source(log).stat().st_size, self._parsed + 1
        if (name := detect_format(log, wanted, file["named"])) not in (EMPTY, UNKNOWN):
            try:
                log.sha256 = checksum(log.source, log.size)
                return self._cache.save(self._read(log, name, place))
            except NothingToRead as fault:
                if file["named"]:
                    raise
                name, log.warnings = UNKNOWN, [f"Passed over {fault}"]
        return self._cache.save(replace(log, sha256="", account=Account(shown_path(log.path), name)))

    def _read(self, given: LogFile, name: str, place: str) -> LogFile:
        log = replace(given, account=Account(shown_path(given.path), name), facts={}, notes=[], warnings=[])
        log.pieces = self._cache.keep(log.ahead(gathered(self._stretches(log, place))))
        # The first guess at the order of day and month may have been wrong.
        if log.date_order == "auto" and (order := log.stamps.better_order(log.path)):
            return self._read(replace(given, date_order=order), name, place)
        if log.stamps.numbers == "days":
            log.note(f"{log.path}: its stamps are numbers, and were read as a spreadsheet's count of days.")
        return replace(log)  # Without what it has cached of the file's content.

    def _stretches(self, log: LogFile, place: str) -> Iterator[Stretch]:
        """Also fills in the file's `facts`."""
        names = pa.array([], pa.string())
        sample: list[SkippedLine] = []
        routine: list[SkippedLine] = []
        for batch in format_named(log.account.format).read(log):
            stretch, unused = clean(batch, log)
            sample = sampled(sample, batch, unused, routine=False)
            routine = sampled(routine, batch, unused & self._sample, routine=True)
            for kind in filter(stretch.get, SCHEMAS):
                log.players.sight_accounts(rows := stretch[kind])
                names = pa.chunked_array([names, *_names(rows)]).unique()
                if "digest" not in rows.column_names or rows["digest"].null_count:
                    stretch[kind] = with_columns(rows, digest=ids.digest(rows))
            yield stretch
            if time.monotonic() - self._reported > _PROGRESS_SECONDS:
                logger.warning("Reading %s%s: line %s", log.path, place, f"{log.position:,}")
                self._reported = time.monotonic()
        log.facts |= {"names": names.drop_null().to_pylist(), **log.players.facts}
        log.facts["suspects"] = suspects(sample, log.facts)
        log.skipped_lines = [(line.text, line.weight) for line in sample + routine if self._sample]


def _drop_copies(logs: list[LogFile]) -> None:
    """A backup's files lie in another folder than the server's, and would pass for another world's."""
    firsts: dict[tuple, LogFile] = {}
    for log in sorted((log for log in logs if log.sha256), key=lambda log: bool(log.archived)):
        if firsts.setdefault((log.name, log.sha256, log.world), log) is not log and log.archived:
            records = log.account.records
            log.account = Account(log.account.file, log.account.format, records, duplicates=records)
            log.facts, log.pieces, log.sha256 = {}, [], ""


def _names(rows: pa.Table) -> list[pa.Array]:
    if "speaker" in rows.column_names:
        return rows["speaker"].chunks + rows["recipient"].chunks
    return pc.list_flatten(rows["participants"]).chunks + rows.filter(pc.field("by") != CONSOLE)["by"].chunks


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
