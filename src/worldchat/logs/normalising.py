"""From the user's logs to the two normalised tables: parse, merge, rename, place and check."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from worldchat.config.inputs import Input
from worldchat.config.settings import check
from worldchat.errors import WorldchatError
from worldchat.logs import events, merging
from worldchat.logs.cells import with_columns
from worldchat.logs.discovery import Listed, list_files
from worldchat.logs.ignoring import Forgetting, Ignoring
from worldchat.logs.log_file import LogFile
from worldchat.logs.masking import Mask
from worldchat.logs.names import PlayerNames
from worldchat.logs.parsing import EMPTY, UNKNOWN, Cache, Parser
from worldchat.logs.pruned import History
from worldchat.logs.pseudonyms import private_folder
from worldchat.logs.schema import CHAT, EVENTS, REJECTED, SCHEMAS
from worldchat.logs.skipped import names_in, skipped_warnings
from worldchat.results.files import locked
from worldchat.results.parquet import ahead, read_parquet, write_parquet, write_parquet_pieces
from worldchat.wording import some

_SHOWN = 5
# Compressing the text would save a sixth of the space, and cost every stage that reads it more than that.
_ENCODINGS = {
    "use_dictionary": ["world", "speaker", "x", "y", "channel", "recipient", "type", "name"],
    "column_encoding": {"time": "DELTA_BINARY_PACKED"},
    "compression": "none",
    "write_statistics": ["time"],
    "write_batch_size": 1 << 14,
}


@dataclass
class Normalised:
    files: list[LogFile]
    names: PlayerNames
    mask: Mask
    forgotten: Mask
    archives: list[LogFile]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    span: tuple[int, ...] = ()
    """The first and the last time, if there are rows."""
    history: list[Path] = field(default_factory=list)
    """The files of `input.history`."""
    rejected: pa.Table = None
    chat: pa.Table = None
    events: pa.Table = None
    """These two are read into memory only where there are no outputs."""

    @property
    def landmarks(self) -> list[dict[str, Any]]:
        """The named places that the logs themselves give, each with `name`, `x` and `y`."""
        marks = (mark for file in self.files for mark in file.facts.get("landmarks", ()))
        return [mark | {"name": self.shown(mark["name"])} for mark in marks]

    def shown(self, text: str) -> str:
        """A path or a remark, as it may stand in the results."""
        return self.mask.text(self.forgotten.text(text))

    def total(self, outcome: str) -> int:
        return sum(getattr(file.account, outcome) for file in self.files)


def normalise(
    files: Sequence[Listed],
    settings: Input,
    outputs: Mapping[str, Path] | None = None,
    cache: Cache | None = None,
    threads: int = 1,
) -> Normalised:
    """Writes to the `outputs`, a folder for `chat` and a file for `events`, or keeps the rows in memory.

    Only with `outputs` is the history brought up to date.
    """
    names = PlayerNames(settings)
    Ignoring(settings, names)  # A wrong setting is found before the logs are read.
    with ExitStack() as stack:
        parent = cache.folder if cache else private_folder() if settings.pseudonymise else None
        scratch = Cache(Path(stack.enter_context(TemporaryDirectory(prefix="scratch-", dir=parent))))
        if outputs and (folder := settings.history_folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            stack.enter_context(locked(folder / ".lock"))
        history = History(settings, scratch)
        # Only all files together show who is to be forgotten, so then none stays in the cache.
        parsed = cache if cache and not settings.forget else scratch
        parser = stack.enter_context(Parser(settings, parsed, sample=not (cache or settings.forget)))
        logs = parser.read(files, history.players)
        merging.settle(logs, gone := history.gone(parser, logs))
        logs = gone + history.cut_off() + logs
        _check_readable(logs, settings)
        names.learn(merging.join_formats(logs), (name for log in logs for name in names_in(log.facts)))
        forgetting = Forgetting(settings, names, history.forgotten)
        for log in logs if settings.forget else ():
            log.forget = forgetting.rows
        masks = Mask.of(names, settings), forgetting.mask
        found = Normalised(logs, names, *masks, [*parser.archives.values()])
        paths = outputs or {kind: scratch.folder / kind for kind in SCHEMAS}
        pa.default_memory_pool().release_unused()  # The threads that parsed have left theirs behind.
        _assemble(found, settings, scratch, paths, threads)
        for log in logs:
            log.account.file = found.shown(log.account.file)
        found.rejected = pa.concat_tables(_rejected_rows(logs, settings))
        if outputs:
            found.history = history.save(forgetting)
        else:
            found.chat, found.events = (read_parquet(paths[kind]).cast(SCHEMAS[kind]) for kind in SCHEMAS)
    if cache:
        cache.prune()
    return found


def _assemble(
    found: Normalised, settings: Input, scratch: Cache, paths: Mapping[str, Path], threads: int
) -> None:
    logs, ignoring = found.files, Ignoring(settings, found.names)

    def kept(kind: str, parts: Iterator[pa.Table], outcome: str, columns: list[str]) -> Iterator[pa.Table]:
        may_clash = merging.has_given_ids(rows for log in logs for rows in log.rows(kind))
        db.execute("CREATE OR REPLACE TABLE ids (id TEXT, file INT)")
        for rows in (ignoring.without(rows, logs) for rows in parts):
            if may_clash:
                db.from_arrow(rows.select(["id", "file"])).insert_into("ids")
            merging.count_rows(logs, rows["file"], outcome)
            yield found.mask.apply(found.names.apply(rows)).select(columns)
        if may_clash:
            _check_given_ids(db, found)

    with merging.connect(scratch.folder, threads) as db:
        said, happened = merging.merged(db, logs, scratch)
        paths["chat"].mkdir(exist_ok=True)
        write_parquet(paths["chat"] / "part-00000.parquet", CHAT.empty_table())
        for number, rows in enumerate(ahead(filter(len, kept("chat", said, "messages", CHAT.names)))):
            write_parquet(paths["chat"] / f"part-{number:05}.parquet", rows, **_ENCODINGS)
        linked, schema = scratch.folder / "linked.parquet", EVENTS.append(pa.field("format", pa.string()))
        write_parquet_pieces(
            linked, schema, kept("events", events.linked(happened, logs), "events", schema.names)
        )
        pa.default_memory_pool().release_unused()  # From here on it is DuckDB that needs the memory.
        events.make_views(db, paths["chat"], linked)
        chat, count = events.spread_of(db, "chat", found.total("messages")), found.total("events")
        moved = count and events.settle_times(db, settings.event_time)
        write_parquet_pieces(paths["events"], EVENTS, events.placed(db, chat) if count else [], **_ENCODINGS)
        spreads = chat, events.spread_of(db, "events", count)
        misfits = list(events.misfits(db, logs, *spreads))
    if times := [time for spread in spreads if spread for time in spread["time"][:2]]:
        found.span = (min(times), max(times))

    notes = [note for log in logs for note in log.notes]
    if unknown := [log.account.file for log in logs if log.account.format == UNKNOWN]:
        notes.append(f"Not read, being in no known format: {some(unknown)}.")
    if moved and settings.event_time == "auto":
        notes.append(
            "The events are stamped to the minute and the chat is not, so each was moved to its minute's "
            "last second. `input.event_time: exact` keeps them."
        )
    warnings = _folded(logs) + misfits
    if unused := ", ".join(ignoring.unused_speakers):
        warnings.append(f"`input.ignore_speakers` lists {unused}, who never spoke.")
    if not found.total("messages"):
        warnings.append("The logs hold no messages.")
    # A skipped line may name someone who is not known, and so has no pseudonym.
    warnings += skipped_warnings(logs, quote=not settings.is_private)
    found.notes, found.warnings = ([found.shown(text) for text in texts] for texts in (notes, warnings))


def _check_given_ids(db: duckdb.DuckDBPyConnection, found: Normalised) -> None:
    query = "SELECT id, count(*), [min(file), max(file)] FROM ids GROUP BY id HAVING count(*) > 1"
    for id_, count, numbers in db.sql(f"{query} ORDER BY 2 DESC, 1 LIMIT 1").fetchall():
        files = some([found.files[number].account.file for number in dict.fromkeys(numbers)])
        raise WorldchatError(
            f"{files}: the id {found.shown(id_)[:60]!r} is given to {count} different rows. "
            "Give each row its own id, or have ids made from the content: `input: {columns: {id: false}}`."
        )


def _folded(logs: Sequence[LogFile]) -> list[str]:
    """The files' warnings. Those that differ only in the file that they start with become one."""
    files: dict[str, list[str]] = {}
    for file in logs:
        for text in file.warnings:
            rest = text.removeprefix(f"{file.account.file}: ")
            files.setdefault(rest, []).extend([file.account.file] * (rest != text))
    return [f"{some(paths)}: {text}" if paths else text for text, paths in files.items()]


def _rejected_rows(logs: Sequence[LogFile], settings: Input) -> Iterator[pa.Table]:
    """`file`, `line`, `reason` and `text`, in one piece or more."""
    yield REJECTED.insert(0, pa.field("file", pa.string())).empty_table()
    for log in logs:
        for rows in log.rows("rejected"):
            text = pa.nulls(len(rows), pa.string()) if settings.is_private else rows["text"]
            yield with_columns(rows, file=log.account.file, text=text).select(["file", *REJECTED.names])


def _check_readable(logs: Sequence[LogFile], settings: Input) -> None:
    accounts = [file.account for file in logs]
    if accounts and all(account.format in (UNKNOWN, EMPTY) for account in accounts):
        hints = [text for file in logs for text in file.warnings][:_SHOWN]
        files = some([account.file for account in accounts])
        if all(account.format == EMPTY for account in accounts):
            raise WorldchatError(f"{files}: empty, so there is no chat.")
        fault = f"No file is in a known format: {files}."
        raise WorldchatError("\n".join([fault, *(hints or ["Describe their lines in `input.patterns`."])]))
    rejected, records = sum(a.rejected for a in accounts), sum(a.records for a in accounts)
    if rejected and rejected / records > settings.max_rejected:
        tables = _rejected_rows(logs, settings)
        rows = islice((row for table in tables for row in table.slice(0, _SHOWN).to_pylist()), _SHOWN)
        shown = [
            f"  {row['file']}, line {row['line']}: {row['reason']}"
            + (f": {row['text'][:100]!r}" if row["text"] else "")
            for row in rows
        ]
        raise WorldchatError(
            f"{rejected:,} of {records:,} records ({rejected / records:.1%}) could not be read, more than "
            f"`input.max_rejected` ({settings.max_rejected:g}) allows. Mend them, or raise it. The first:\n"
            + "\n".join(shown)
        )


def load_logs(settings: Input) -> Normalised:
    """All that the `ingest` stage finds, in memory, and a sample of each file's skipped lines."""
    return normalise(list_files(settings), settings)


def read_logs(
    chat: Any, events: Any = None, settings: Input | dict[str, Any] | None = None
) -> tuple[pa.Table, pa.Table]:
    """The normalised chat and events.

    Each of `chat` and `events` is a path, a glob, an entry as in the config, a pandas or Arrow table, or a
    list of these. `settings` holds the other keys of `input`, but for `history`. Warnings, and notes of what was
    guessed, go to the `worldchat` logger.
    """
    given = {"chat": _as_list(chat), "events": _as_list(events)}
    settings = settings.model_dump(exclude_defaults=True) if isinstance(settings, Input) else settings
    paths = {role: [item for item in items if not _is_table(item)] for role, items in given.items()}
    checked = check(Input, (settings or {}) | paths | {"history": None})
    files: list[Listed] = list_files(checked)
    for role, items in given.items():
        for number, item in enumerate(filter(_is_table, items), 1):
            name = f"the {role} table" + f" {number}" * (len(items) > 1)
            files.append({"path": name, "role": role, "named": True, "table": _as_arrow(item)})
    logs = normalise(files, checked)
    logger = logging.getLogger("worldchat")
    for warning in logs.warnings + logs.notes:
        logger.warning("%s", warning)
    if rejected := logs.total("rejected"):
        logger.warning("%d records could not be read, and were left out.", rejected)
    return logs.chat, logs.events


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _is_table(value: Any) -> bool:
    return hasattr(value, "iloc") or hasattr(value, "__arrow_c_stream__")


def _as_arrow(table: Any) -> pa.Table:
    if not hasattr(table, "iloc"):
        return pa.table(table)
    if any(name is not None and name not in table.columns for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    return pa.table([_series(series) for _, series in table.items()], [str(name) for name in table.columns])


def _series(series: Any) -> pa.Array:
    """A column that mixes types, such as names and numbers, is read as text."""
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        texts = ("|".join(map(str, v)) if isinstance(v, list | tuple | set) else str(v) for v in series)
        return pa.array(list(texts), pa.string(), mask=series.isna().to_numpy())
