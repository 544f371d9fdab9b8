"""From the user's logs to the two normalised tables: parse, merge, rename, place and check."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs import schema
from worldchat.logs.cells import flags, microseconds, whole, with_columns
from worldchat.logs.combine.checks import NEAR, Checks
from worldchat.logs.combine.events import MergedEvents
from worldchat.logs.combine.ignoring import Ignoring
from worldchat.logs.combine.merging import Stretch, count_rows, merge
from worldchat.logs.combine.speech import placed, speech_parts
from worldchat.logs.discovery import Listed
from worldchat.logs.masking import Mask
from worldchat.logs.names import PlayerNames
from worldchat.logs.parse.cache import Cache, ParsedFile
from worldchat.logs.parse.detection import EMPTY, UNKNOWN
from worldchat.logs.parse.ids import hash_text
from worldchat.logs.parse.parsing import Parser
from worldchat.logs.parse.pieces import Background, Piece
from worldchat.logs.skipped import names_in, skipped_warnings
from worldchat.results.parquet import read_parquet, write_parquet_pieces

_SHOWN = 5
_HASHES_AT_ONCE = 1 << 23


@dataclass(frozen=True)
class Normalised:
    parts: list[Piece]
    """The chat, in time order."""
    event_parts: list[Piece]
    files: list[ParsedFile]
    names: PlayerNames
    mask: Mask
    notes: list[str]
    warnings: list[str]

    @property
    def landmarks(self) -> list[dict[str, Any]]:
        """The named places that the logs themselves give, each with `name`, `x` and `y`."""
        marks = (mark for file in self.files for mark in file.facts.get("landmarks", ()))
        return [mark | {"name": self.mask.text(mark["name"])} for mark in marks]

    @property
    def chat(self) -> pa.Table:
        return pa.concat_tables([schema.CHAT.empty_table(), *(part.read() for part in self.parts)])

    @cached_property
    def events(self) -> pa.Table:
        return pa.concat_tables([schema.EVENTS.empty_table(), *(part.read() for part in self.event_parts)])


def normalise(
    files: Sequence[Listed],
    settings: Input,
    outputs: Mapping[str, Path] | None = None,
    cache: Cache | None = None,
    threads: int = 1,
) -> Normalised:
    """Writes to the `outputs`, a folder for `chat` and a file for `events`, or keeps the rows in memory."""
    names, cache, outputs = PlayerNames(settings), cache or Cache(), outputs or {}
    Ignoring(settings, names)  # A wrong setting is found before the logs are read.
    zoned = any((file.get("timezone") or settings.timezone) != "UTC" for file in files)
    with Background(threads) as background:
        parser = Parser(settings, cache, background)
        parsed = parser.read(files)
        _check_readable(parsed, settings)
        names.learn(parser.other_names, (name for file in parsed for name in names_in(file.facts)))
        ignoring, mask = Ignoring(settings, names), Mask.of(names, settings)

        def renamed(rows: pa.Table) -> pa.Table:
            return mask.apply(names.apply(rows))

        with cache.scratch() as scratch:
            stretches = merge(parsed, "chat", zoned, scratch)
            rename = renamed if names.changes_any else None
            parts = _chat(stretches, parsed, rename, ignoring, outputs.get("chat"), background)
            events = MergedEvents(parsed, zoned, scratch, renamed)
            _check_given_ids("chat", parts, parsed, scratch, mask)
            _check_given_ids("events", events.pieces, parsed, scratch, mask)
            moved = events.move_to_end_of_minute(settings.event_time, parts)
            event_parts, warnings = _place_and_check(events, parts, outputs.get("events"))
    notes = _passed_over(parsed)
    if moved and settings.event_time == "auto":
        notes.append(
            "The events are stamped to the minute and the chat is not, so each was moved to its minute's "
            "last second. `input.event_time: exact` keeps them."
        )
    if unused := ", ".join(ignoring.unused_speakers):
        warnings.append(f"`input.ignore_speakers` lists {unused}, who never spoke.")
    if not parts:
        warnings.append("The logs hold no messages.")
    # A skipped line may name someone who is not known, and so has no pseudonym.
    warnings += skipped_warnings(parsed, quote=not settings.pseudonymise)
    notes = [note for file in parsed for note in file.notes] + notes
    notes, warnings = ([mask.text(text) for text in texts] for texts in (notes, _folded(parsed) + warnings))
    for file in parsed:
        file.account.file = mask.text(file.account.file)
    return Normalised(parts, event_parts, parsed, names, mask, notes, warnings)


def _folded(parsed: Sequence[ParsedFile]) -> list[str]:
    """The files' warnings. Those that differ only in the file that they start with become one."""
    files: dict[str, list[str]] = {}
    for file in parsed:
        for text in file.warnings:
            rest = text.removeprefix(f"{file.account.file}: ")
            files.setdefault(rest, []).extend([file.account.file] * (rest != text))
    return [f"{_some(own)}: {text}" if own else text for text, own in files.items()]


def rejected_rows(parsed: Sequence[ParsedFile], with_text: bool = True) -> Iterator[pa.Table]:
    """`file`, `line`, `reason` and `text`, in pieces."""
    for file in parsed:
        for piece in file.pieces["rejected"]:
            table = piece.read().add_column(0, "file", pa.repeat(file.account.file, piece.rows))
            yield table if with_text else with_columns(table, text=pa.nulls(piece.rows, pa.string()))


def _check_readable(parsed: Sequence[ParsedFile], settings: Input) -> None:
    accounts = [file.account for file in parsed]
    if accounts and all(account.format in (UNKNOWN, EMPTY) for account in accounts):
        hints = [text for file in parsed for text in file.warnings][:_SHOWN]
        if all(account.format == EMPTY for account in accounts):
            raise WorldchatError(
                f"{_some([account.file for account in accounts])}: empty, so there is no chat."
            )
        fault = f"No file is in a known format: {_some([account.file for account in accounts])}."
        raise WorldchatError("\n".join([fault, *(hints or ["Describe their lines in `input.patterns`."])]))
    rejected, records = sum(a.rejected for a in accounts), sum(a.records for a in accounts)
    if rejected and rejected / records > settings.max_rejected:
        tables = rejected_rows(parsed, with_text=not settings.pseudonymise)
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


def _some(files: list[str]) -> str:
    return ", ".join(files[:3]) + (f" and {len(files) - 3:,} more" if len(files) > 3 else "")


def _passed_over(parsed: Sequence[ParsedFile]) -> list[str]:
    unknown = [file.account.file for file in parsed if file.account.format == UNKNOWN]
    return [f"Not read, being in no known format: {_some(unknown)}."] if unknown else []


def _chat(
    stretches: Iterator[Stretch],
    parsed: Sequence[ParsedFile],
    renamed: Callable[[pa.Table], pa.Table] | None,
    ignoring: Ignoring,
    folder: Path | None,
    background: Background,
) -> list[Piece]:
    parts = []
    for piece, file in stretches:
        if ignoring.any or renamed:
            table = piece.read()
            if ignoring.any:
                ignored = ignoring.rows(table)
                count_rows(parsed, file[ignored], "skipped")
                table, file = table.filter(~ignored), file[~ignored]
            if not len(table):
                continue
            piece = Piece.of(renamed(table) if renamed else table)
        count_rows(parsed, file, "messages")
        if folder is None:
            parts.append(background.submit(replace, piece, small=True))
        else:
            parts.append(background.submit(piece.saved, folder / f"part-{len(parts):05}.parquet"))
    if folder is not None and not parts:
        Piece(0, table=schema.CHAT.empty_table()).saved(folder / "part-00000.parquet")
    return [part.result() for part in parts]


def _check_given_ids(
    kind: str, parts: list[Piece], parsed: Sequence[ParsedFile], scratch: Cache, mask: Mask
) -> None:
    if not parts or not any(piece.given_ids for file in parsed for piece in file.pieces[kind]):
        return
    if not len(repeated := _repeated_hashes(parts, scratch)):
        return
    columns = (part.read(["id"])[0] for part in parts)
    suspects = Counter(
        id_ for c in columns for id_ in c.filter(np.isin(hash_text(c), repeated[:100])).to_pylist()
    )
    id_, count = suspects.most_common(1)[0]
    if count > 1:
        files = [
            file.account.file
            for file in parsed
            if any(
                flags(pc.equal(mask.ids(whole(piece.read(["id"])[0])), id_)).any()
                for piece in file.pieces[kind]
            )
        ]
        raise WorldchatError(
            f"{_some(files)}: the id {id_[:60]!r} is given to {count} different rows. Give each row its own id, "
            "or have ids made from the content: `input: {columns: {id: false}}`."
        )


def _repeated_hashes(parts: list[Piece], scratch: Cache) -> np.ndarray:
    """Of the ids. They are sorted in parts, and compared a range of values at a time."""
    tables = (pa.table({"hash": np.sort(hash_text(part.read(["id"])[0]))}) for part in parts)
    runs = [scratch.keep(Piece(len(table), table.nbytes, table=table)) for table in tables]
    ranges, repeated = sum(run.rows for run in runs) // _HASHES_AT_ONCE + 1, []
    for number in range(ranges):
        bounds = np.array([(2**64 - 1) * end // ranges for end in (number, number + 1)], np.uint64)
        columns = (run.read()[0].to_numpy() for run in runs)
        hashes = np.sort(np.concatenate([c[slice(*np.searchsorted(c, bounds))].copy() for c in columns]))
        repeated.append(hashes[1:][hashes[1:] == hashes[:-1]][:100])
    return np.concatenate(repeated)


def _place_and_check(
    events: MergedEvents, parts: list[Piece], path: Path | None
) -> tuple[list[Piece], list[str]]:
    checks = Checks(events, sum(part.rows for part in parts))
    chat = map(checks.add, speech_parts(parts, checks.players, checks.worlds, 2 * NEAR))
    tables = filter(len, placed(events, chat, checks.players, checks.worlds))
    if path is None:
        pieces = [Piece.of(table) for table in tables]
    else:
        options = {"use_dictionary": ["world", "type", "name"], "write_statistics": ["time"]}
        write_parquet_pieces(path, schema.EVENTS, tables, **options)
        time = microseconds(read_parquet(path, ["time"]))
        pieces = [Piece(len(time), marks=[int(time.min()), int(time.max())], path=path)] if len(time) else []
    deque(chat, 0)  # The checks also see the chat after the last event.
    return pieces, list(checks.warnings())
