"""Tables of chat or events: CSV, TSV, JSON Lines, Parquet and xlsx."""

import ast
import contextlib
import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs import ids
from worldchat.logs.cells import (
    Column,
    Numbers,
    as_text,
    blank,
    flags,
    header_key,
    is_list,
    map_distinct,
    null_as_empty,
    whole_characters,
    with_columns,
    with_items,
)
from worldchat.logs.delimited import FILLER, SUMMARY, Cells, IsHeader, NoHeader
from worldchat.logs.formats.clocks import midnights
from worldchat.logs.formats.matching import fits
from worldchat.logs.identities import Roster
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import FAULTS, NEEDED, Batch, Format, NothingToRead, conform
from worldchat.logs.schema import REJECTED
from worldchat.logs.stamps import DAY, NAIVE
from worldchat.logs.tables import (
    ONE_PLAYER,
    REQUIRED,
    SUFFIXES,
    explain_missing,
    kinds_held,
    match_columns,
    read_cells,
    read_header,
)

_CLOCK_ONLY = r"^\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([apAP]\.?[mM]\.?)?\s*$"
# The first that a cell holds separates its names, which may hold the later ones.
_SEPARATORS = ("|", "\n", ";", ",", "，、；")
_ANY = f"[{''.join(_SEPARATORS)}]"
_PRINTED = r"""^\s*(\[\s*(["'].*["']\s*)?\]|\(["'].*["'],?\)|\{[^{}|]*\}|\[[^\[\]|,]*,[^\[\]|]*\])\s*$"""


def header_of(log: LogFile) -> list[str]:
    """Empty if the file is no table of chat or events."""
    try:
        return read_header(log, _header_test(log))
    except NoHeader:
        return []


def detect(log: LogFile) -> float:
    return 0.8 if header_of(log) else 0.1 if log.name.lower().endswith(SUFFIXES) else 0


def read(log: LogFile) -> Iterator[Batch]:
    try:
        yield from _batches(read_cells(log, _header_test(log)), log)
    except NoHeader as fault:
        raise NothingToRead(f"{log.path}: {explain_missing(fault.rows, log.role, log.columns)}") from None


def _header_test(log: LogFile) -> IsHeader:
    return lambda header: len(header) > 1 and bool(kinds_held(header, log.role, log.columns))


def _batches(stretches: Iterable[Cells], log: LogFile) -> Iterator[Batch]:
    numbers = Numbers()
    for cells in stretches:
        header = cells.table.column_names
        kinds = kinds_held(header, log.role, log.columns)
        layouts = {kind: match_columns(header, kind, log.columns) for kind in kinds}
        yield Batch(rejected=cells.rejected)
        for kind, layout in layouts.items():
            _remark_on_columns(header, layout, log)
            own = cells
            if len(layouts) == 2:
                rows = _is_event(cells.table, layouts) == (kind == "events")
                own = Cells(cells.table.filter(rows), cells.line[rows])
            if len(own.line):
                yield _batch(own, kind, layout, numbers, log)
    if numbers.ambiguous and numbers.mark != ",":
        log.warn(
            f"{log.path}: the comma in {numbers.ambiguous} was read as a decimal comma. "
            "If it groups thousands, save the file without grouping."
        )


def _is_event(table: pa.Table, layouts: dict[str, dict[str, list[str]]]) -> np.ndarray:
    def given(kind: str, column: str) -> np.ndarray:
        return ~blank(null_as_empty(as_text(table[layouts[kind][column][0]])))

    spoken = given("chat", "speaker") & (given("chat", "text") | ~given("events", "participants"))
    return given("events", "type") & ~spoken


def _remark_on_columns(header: list[str], layout: dict[str, list[str]], log: LogFile) -> None:
    if not log.columns.get("y") and {"y", "z"} <= set(map(header_key, header)):
        log.note(f"{log.path}: x and y are the ground plane. If y is height, set `columns: {{y: z}}`.")
    for column, names in layout.items():
        wanted = log.columns.get(column)
        if isinstance(wanted, str) and header_key(wanted) != header_key(names[0]):
            log.note(f"{log.path} has no column `{wanted}`, so `{names[0]}` is read as {column}.")


def _batch(cells: Cells, kind: str, layout: dict[str, list[str]], numbers: Numbers, log: LogFile) -> Batch:
    given = {column: [cells.table[name] for name in names] for column, names in layout.items()}
    rows = {column: as_text(given[column][0]) for column in given.keys() - {"time", "x", "y", "participants"}}
    logged = {column: rows[column] for column in rows.keys() - set(REQUIRED[kind])}
    rows |= {column: null_as_empty(text) for column, text in logged.items()}
    rows |= _times(_stamps(given["time"]), log)
    faults = {FAULTS["time"]: flags(rows["time"].is_null())}
    if axes := [axis for axis in "xy" if axis in given]:
        values, faults["a coordinate is not a number"] = numbers.parse([given[axis][0] for axis in axes])
        rows |= zip(axes, values, strict=True)
    if "participants" in given:
        rows["participants"] = _participants(given["participants"], layout["participants"][0], log.players)
    lacking = faults[FAULTS[NEEDED[kind]]] = blank(rows[NEEDED[kind]])
    if kind == "chat":
        _learn_names(rows["speaker"], log.players)
        lacking &= ~blank(rows["text"]) if lacking.any() else False
    table = pa.table({**rows, "line": cells.line, "digest": pa.nulls(len(cells.line), pa.uint64())})
    if any(rows[column] is not text for column, text in logged.items()):
        # Labels hang on ids, which come from the cells as logged.
        table = with_columns(table, digest=ids.digest(conform(with_columns(table, **logged), kind)))
    if not (faulty := np.logical_or.reduce(list(faults.values()))).any():
        return Batch(**{kind: table})
    texts = {
        name: as_text(cells.table[name].filter(faulty)).fill_null("") for name in cells.table.column_names
    }
    empty = np.logical_and.reduce([fits(text, FILLER) for text in texts.values()])
    no_record = fits(next(iter(texts.values())), SUMMARY) & faults[FAULTS["time"]][faulty]
    no_record |= flags(pc.equal(pc.utf8_trim_whitespace(texts[layout["time"][-1]]), layout["time"][-1]))
    # Columns that are not read may hold anything, such as addresses.
    shown = [text for name, text in texts.items() if any(name in names for names in layout.values())]
    reason = pa.array(list(faults)).take(np.argmax([fault[faulty] for fault in faults.values()], axis=0))
    rejected = pa.table(
        [cells.line[faulty], reason, pc.binary_join_element_wise(*shown, ",")], REJECTED.names
    )
    skipped = int(no_record.sum())
    return Batch(
        **{kind: table.filter(~faulty)}, rejected=rejected.filter(~empty & ~no_record), skipped=skipped
    )


def _times(stamps: Column, log: LogFile) -> dict[str, pa.Array]:
    """Stamps that are only a time of day start on the entry's `date`, and go on past each midnight."""
    if "clock only" not in log.facts:
        log.facts["clock only"] = bool(fits(as_text(stamps[:20]), _CLOCK_ONLY).mean() > 0.5)
    if not log.facts["clock only"]:
        return log.times(stamps)
    if log.date is None:
        raise WorldchatError(
            f"{log.path}: its stamps give only the time of day. Name a date column too, as in "
            "`columns: {time: [DATE, CLOCK]}`, or give the file's entry a `date`."
        )
    columns = log.times(pc.binary_join_element_wise(str(log.date), as_text(stamps), " "))
    known = flags(columns["time"].is_valid())
    time = columns["time"].cast(pa.int64()).fill_null(0).to_numpy().copy()
    if known.any():
        day, before = divmod(log.facts.get("last", time[known][0]), DAY)
        clock = time[known] % DAY
        time[known] = (day + midnights(clock, before)) * DAY + clock
        log.facts["last"] = int(time[known][-1])
    return columns | {"time": pa.array(time, NAIVE, mask=~known)}


def _stamps(columns: list[Column]) -> Column:
    """Joins a date and a clock, unless the second is a whole stamp."""
    if len(columns) == 1 or pa.types.is_timestamp(columns[-1].type):
        return columns[-1]
    date, clock = (pc.utf8_trim_whitespace(as_text(column)) for column in (columns[0], columns[-1]))
    date = pc.replace_substring_regex(date, r"[T ]00:00(:00(\.0+)?)?$", "")
    is_clock = fits(clock, r"^(\d\d?:\d|\d\d?[.h]\d\d(\.\d\d)?$|\d{4}$|\d{6}$|\d\d? ?[apAP])")
    return pc.if_else(is_clock, pc.binary_join_element_wise(date, clock, " "), clock)


def _participants(columns: list[Column], header: str, players: Roster) -> pa.Array:
    """From `Ann|Bo`, `Ann, Bo`, `Ann;Bo`, or as a program prints them. Under `player` only `|` separates."""
    if len(columns) == 1 and is_list(columns[0]):
        return with_items(columns[0], as_text)
    cells = pc.binary_join_element_wise(*(null_as_empty(as_text(own)).fill_null("") for own in columns), "|")
    separators = _SEPARATORS if len(columns) == 1 and header_key(header) not in ONE_PLAYER else "|"
    lists = map_distinct(cells, partial(_names, separators, Roster()), pa.list_(pa.string()))
    _learn_names(names := lists.flatten().unique(), players)
    # The file is read again if one of them turns out to be part of a speaker's name.
    players.ask(" ".join(names.to_pylist()))
    return map_distinct(cells, partial(_names, separators, players), lists.type) if players.names else lists


def _learn_names(names: pa.Array, players: Roster) -> None:
    """Notes those with a separator in them, such as `Doe, Jo`, so that lists keep them whole."""
    distinct = pc.utf8_trim_whitespace(names.unique())
    players.update(distinct.filter(fits(distinct, f"{_ANY}|{_PRINTED}")).to_pylist())


def _names(separators: Iterable[str], players: Roster, cell: str) -> list[str]:
    if not re.search(r"[^\w |]", cell) and not players.names:
        return cell.split("|")
    if cell.lstrip().startswith(tuple("[({")) and cell not in players.names and re.match(_PRINTED, cell):
        return _printed_list(cell.strip())
    inside: set[int] = set()
    for start, end, _ in players.find(cell) if players.names and re.search(_ANY, cell) else ():
        if re.fullmatch(f"{_ANY}*", cell[:start].rstrip(" ")[-1:] + cell[end:].lstrip(" ")[:1]):
            inside.update(range(start, end))
    for marks in separators:
        if cuts := [at for at, letter in enumerate(cell) if letter in marks and at not in inside]:
            return [cell[start + 1 : end] for start, end in pairwise([-1, *cuts, len(cell)])]
    return [cell]


def _printed_list(text: str) -> list[str]:
    """Python's and JSON's lists, NumPy's arrays, or PostgreSQL's `{Ann,"Doe, Jo"}`."""
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # A set has no order, but the braces of a database keep theirs.
        return whole_characters("\0".join(ast.literal_eval(f"[{text[1:-1]}]".replace("' '", "', '")))).split(
            "\0"
        )
    if not text.startswith("{") and "," not in text:
        return [text]
    line = " ".join(text[1:-1].splitlines())[: csv.field_size_limit()]
    names = next(csv.reader([line], skipinitialspace=True, escapechar="\\"), [])
    return [name for name in names if name not in ("NULL", "null")]


FORMAT = Format(detect, read)
