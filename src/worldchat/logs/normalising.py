"""From the user's logs to the two normalised tables: parse, merge, rename, place and check."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs import schema
from worldchat.logs.cells import flags, map_distinct, microseconds, whole, with_columns
from worldchat.logs.combine.checks import NEAR, Checks
from worldchat.logs.combine.ignoring import Ignoring
from worldchat.logs.combine.merging import merge
from worldchat.logs.combine.placing import Places, to_end_of_minute
from worldchat.logs.combine.speech import Parties, numbers_in, speech_parts
from worldchat.logs.discovery import Listed
from worldchat.logs.names import PlayerNames
from worldchat.logs.parse.cache import Cache, Reading
from worldchat.logs.parse.detection import EMPTY, UNKNOWN
from worldchat.logs.parse.ids import hash_text
from worldchat.logs.parse.parsing import Parser
from worldchat.logs.parse.pieces import Background, Piece

_SHOWN = 5


@dataclass(frozen=True)
class Normalised:
    parts: list[Piece]
    """The chat, in time order."""
    events: pa.Table
    files: list[Reading]
    notes: list[str]
    warnings: list[str]

    @property
    def chat(self) -> pa.Table:
        return pa.concat_tables([schema.CHAT.empty_table(), *(part.read() for part in self.parts)])


def normalise(
    files: Sequence[Listed],
    settings: Input,
    folder: Path | None = None,
    cache: Cache | None = None,
    threads: int = 1,
) -> Normalised:
    """Writes the chat's parts into `folder`, or keeps them in memory."""
    names = PlayerNames(settings)
    ignoring = Ignoring(settings, names)
    zoned = any((file.get("timezone") or settings.timezone) != "UTC" for file in files)
    with Background(threads) as background:
        parser = Parser(settings, cache or Cache(), background)
        readings = parser.read(files)
        _check_readable(readings, settings)
        if settings.pseudonymise:
            names.look_for(parser.players)
        parts = _chat(readings, zoned, names, ignoring, folder, background)
    events, from_table = _events(readings, zoned, names)
    _check_given_ids("chat", parts, readings)
    _check_given_ids("events", [Piece(len(events), table=events)], readings)
    events, moved = to_end_of_minute(events, from_table, parts, settings.event_time)
    events, warnings = _place_and_check(events, parts)
    notes = _passed_over(readings)
    if moved and settings.event_time == "auto":
        notes.append(
            "The events are stamped to the minute and the chat is not, so each was moved to its minute's "
            "last second. `input.event_time: exact` keeps them."
        )
    if unused := ", ".join(ignoring.unused_speakers.values()):
        warnings.append(f"`input.ignore_speakers` lists {names.in_text(unused)}, who never spoke.")
    if not parts:
        warnings.append("The logs hold no messages.")
    for reading in readings:
        reading.account.file = names.in_text(reading.account.file, any_case=False)
    return Normalised(
        parts,
        events,
        readings,
        [names.in_text(note, any_case=False) for reading in readings for note in reading.notes] + notes,
        [names.in_text(text, any_case=False) for reading in readings for text in reading.warnings] + warnings,
    )


def rejected_rows(readings: Sequence[Reading], with_text: bool = True) -> Iterator[pa.Table]:
    """`file`, `line`, `reason` and `text`, in pieces."""
    for reading in readings:
        for piece in reading.pieces["rejected"]:
            table = piece.read().add_column(0, "file", pa.repeat(reading.account.file, piece.rows))
            yield table if with_text else with_columns(table, text=pa.nulls(piece.rows, pa.string()))


def _check_readable(readings: Sequence[Reading], settings: Input) -> None:
    accounts = [reading.account for reading in readings]
    if accounts and all(account.format in (UNKNOWN, EMPTY) for account in accounts):
        hints = [text for reading in readings for text in reading.warnings][:_SHOWN]
        if all(account.format == EMPTY for account in accounts):
            raise WorldchatError(
                f"{_some([account.file for account in accounts])}: empty, so there is no chat."
            )
        fault = f"No file is in a known format: {_some([account.file for account in accounts])}."
        raise WorldchatError("\n".join([fault, *(hints or ["Describe their lines in `input.patterns`."])]))
    rejected, records = sum(a.rejected for a in accounts), sum(a.records for a in accounts)
    if rejected and rejected / records > settings.max_rejected:
        tables = rejected_rows(readings, with_text=not settings.pseudonymise)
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


def _passed_over(readings: Sequence[Reading]) -> list[str]:
    unknown = [reading.account.file for reading in readings if reading.account.format == UNKNOWN]
    return [f"Not read, being in no known format: {_some(unknown)}."] if unknown else []


def _chat(
    readings: Sequence[Reading],
    zoned: bool,
    names: PlayerNames,
    ignoring: Ignoring,
    folder: Path | None,
    background: Background,
) -> list[Piece]:
    parts = []
    for stretch in merge(readings, "chat", zoned):
        piece, file = stretch.piece, stretch.file
        if ignoring.any or names.changes_any or not piece.is_parquet:
            table = piece.read()
            if ignoring.any:
                ignored = ignoring.rows(table)
                for number, count in _counts(file[ignored]):
                    readings[number].account.skipped += count
                table, file = table.filter(~ignored), file[~ignored]
            if not len(table):
                continue
            table, time = names.apply(table) if names.changes_any else table, microseconds(table)
            piece = Piece(len(table), [int(time[0])], int(time[-1]), table=table)
        for number, count in _counts(file):
            readings[number].account.messages += count
        if folder is None:
            parts.append(background.submit(replace, piece, small=True))
        else:
            parts.append(background.submit(piece.saved, folder / f"part-{len(parts):05}.parquet"))
    if folder is not None and not parts:
        Piece(0, table=schema.CHAT.empty_table()).saved(folder / "part-00000.parquet")
    return [part.result() for part in parts]


def _counts(file: np.ndarray) -> list[tuple[int, int]]:
    counts = np.bincount(file)
    return [(number, int(counts[number])) for number in np.flatnonzero(counts).tolist()]


def _events(readings: Sequence[Reading], zoned: bool, names: PlayerNames) -> tuple[pa.Table, np.ndarray]:
    """Also returns which of them came from tables."""
    stretches = list(merge(readings, "events", zoned))
    events = pa.concat_tables(
        [schema.EVENTS.empty_table(), *(s.piece.read().cast(schema.EVENTS) for s in stretches)]
    )
    file = np.concatenate([np.zeros(0, np.int32), *(stretch.file for stretch in stretches)])
    for number, count in _counts(file):
        readings[number].account.events += count
    events = with_columns(events, type=_one_spelling(whole(events["type"])))
    from_table = np.array([reading.account.format == "table" for reading in readings], bool)[file]
    return names.apply(events) if names.changes_any else events, from_table


def _one_spelling(types: pa.StringArray) -> pa.StringArray:
    """Types that differ in letter case alone take the commonest spelling."""
    counts = Counter({entry["values"]: entry["counts"] for entry in types.value_counts().to_pylist()})
    commonest = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
    return (
        types
        if len(commonest) == len(counts)
        else map_distinct(types, lambda name: commonest[name.casefold()])
    )


def _check_given_ids(kind: str, parts: list[Piece], readings: Sequence[Reading]) -> None:
    if not parts or not any(piece.given_ids for reading in readings for piece in reading.pieces[kind]):
        return
    hashes = np.concatenate([hash_text(part.read(["id"])[0]) for part in parts])
    hashes.sort()
    if not len(repeated := hashes[1:][hashes[1:] == hashes[:-1]]):
        return
    columns = (part.read(["id"])[0] for part in parts)
    suspects = Counter(
        id_ for c in columns for id_ in c.filter(np.isin(hash_text(c), repeated[:100])).to_pylist()
    )
    id_, count = suspects.most_common(1)[0]
    if count > 1:
        files = [
            reading.account.file
            for reading in readings
            if any(flags(pc.equal(piece.read(["id"])[0], id_)).any() for piece in reading.pieces[kind])
        ]
        raise WorldchatError(
            f"{_some(files)}: the id {id_[:60]!r} is given to {count} different rows. Give each row its own id, "
            "or have ids made from the content: `input: {columns: {id: false}}`."
        )


def _place_and_check(events: pa.Table, parts: list[Piece]) -> tuple[pa.Table, list[str]]:
    parties, worlds = Parties.of(events), events["world"].unique()
    world = numbers_in(events["world"], worlds)
    places = Places(events, parties, world)
    checks = Checks(events, parties, world, sum(part.rows for part in parts))
    for speech in speech_parts(parts, parties.players, worlds, 2 * NEAR):
        places.add(speech)
        checks.add(speech)
    return places.events(), list(checks.warnings())
