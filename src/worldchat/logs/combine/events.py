"""The events of all files, in time order, with only a piece of them in memory."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, flags, map_distinct, microseconds, whole, with_columns
from worldchat.logs.combine.merging import count_rows, merge
from worldchat.logs.formats import FORMATS
from worldchat.logs.parse.cache import Cache, ParsedFile
from worldchat.logs.parse.detection import format_named
from worldchat.logs.parse.pieces import Piece
from worldchat.logs.reader import LINK_REACH
from worldchat.logs.schema import EVENTS, TIME
from worldchat.times import MICROSECONDS

MINUTE = 60 * MICROSECONDS


class MergedEvents:
    """Sets the events aside and counts them. Iterating gives them with their last times and spellings."""

    def __init__(
        self, files: Sequence[ParsedFile], zoned: bool, scratch: Cache, rename: Callable[[pa.Table], pa.Table]
    ) -> None:
        self.pieces: list[Piece] = []
        self.types: Counter[str] = Counter()
        self.worlds: Counter[str | None] = Counter()
        self.players: dict[str, None] = {}
        self.named_apart: Counter[str] = Counter()
        """The participants of events from tables and patterns, which may spell them otherwise than the chat."""
        apart = np.array([file.account.format in ("table", "patterns") for file in files], bool)
        self._is_table = np.array([file.account.format == "table" for file in files], bool)
        self._moved = np.zeros(len(files), bool)
        self._from_tables = self._within_minute = False
        for table in _linked(files, zoned, scratch):
            table, file = rename(table), table["file"].to_numpy()
            count_rows(files, file, "events")
            self.types.update(_counts(table["type"]))
            self.worlds.update(_counts(table["world"]))
            self.players |= dict.fromkeys(pc.list_flatten(table["participants"]).unique().to_pylist())
            self.named_apart.update(_counts(pc.list_flatten(table["participants"].filter(apart[file]))))
            self._from_tables |= bool(self._is_table[file].any())
            self._within_minute |= bool((microseconds(table)[self._is_table[file]] % MINUTE).any())
            self.pieces.append(scratch.keep(Piece.of(table)))

    def __len__(self) -> int:
        return self.types.total()

    def move_to_end_of_minute(self, setting: str, chat: list[Piece]) -> bool:
        """Events that are stamped to the minute go to its last second. Returns whether any do."""
        if setting == "end_of_minute":
            self._moved = self._is_table | (not self._from_tables)
        elif setting == "auto" and self._from_tables and not self._within_minute:
            self._moved = self._is_table & any((microseconds(p.read(["time"])) % MINUTE).any() for p in chat)
        return bool(self._moved.any())

    def __iter__(self) -> Iterator[pa.Table]:
        """Types that differ in letter case alone take the commonest spelling."""
        spelling = {name.casefold(): name for name in sorted(self.types, key=lambda n: (self.types[n], n))}
        for piece in self.pieces:
            table = piece.read()
            if len(spelling) < len(self.types):
                table = with_columns(
                    table, type=map_distinct(table["type"], lambda n: spelling[n.casefold()])
                )
            if (moved := self._moved[table["file"].to_numpy()]).any():
                time = microseconds(table)
                time = np.where(moved, time - time % MINUTE + MINUTE - MICROSECONDS, time)
                table = with_columns(table, time=pa.array(time, TIME)).take(np.argsort(time, kind="stable"))
            yield table.select(EVENTS.names)


def _counts(column: Column) -> dict:
    values, counts = pc.value_counts(column).flatten()
    return dict(zip(values.to_pylist(), counts.to_pylist(), strict=True))


def _linked(files: Sequence[ParsedFile], zoned: bool, scratch: Cache) -> Iterator[pa.Table]:
    """Whole minutes of events, with `file`, after each format has linked its own."""
    formats = np.array([file.account.format for file in files])
    links = [
        (link, formats == name)
        for name in FORMATS
        if name in formats and (link := format_named(name).link_events)
    ]
    for table, due in _with_margins(merge(files, "events", zoned, scratch)):
        for link, own in links:
            rows = pa.array(own[table["file"].to_numpy()])
            types = pc.replace_with_mask(whole(table["type"]), rows, whole(link(table.filter(rows))))
            table = with_columns(table, type=types)
        table = table[due]
        if table["type"].null_count:
            count_rows(files, table["file"].to_numpy()[flags(table["type"].is_null())], "skipped")
            table = table.filter(table["type"].is_valid())
        if len(table):
            yield table


def _with_margins(stretches: Iterator[tuple[Piece, np.ndarray]]) -> Iterator[tuple[pa.Table, slice]]:
    """Tables that overlap, each with the rows that it answers for. Those have `LINK_REACH` on both sides."""
    table, done = None, 0
    for piece, file in stretches:
        new = with_columns(piece.read().cast(EVENTS), file=file)
        if table is not None:
            time = microseconds(table)
            end = (time[-1] - LINK_REACH) // MINUTE * MINUTE
            margin, cut = np.searchsorted(time, [end - LINK_REACH, end]).tolist()
            yield table, slice(done, cut)
            new, done = pa.concat_tables([table[margin:], new]).combine_chunks(), cut - margin
        table = new
    if table is not None:
        yield table, slice(done, len(table))
