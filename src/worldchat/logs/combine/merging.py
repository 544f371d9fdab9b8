"""Merges the files' pieces in time order, in bounded memory, and drops what two files share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, microseconds, whole, with_columns
from worldchat.logs.parse import ids, pieces
from worldchat.logs.parse.cache import Reading
from worldchat.logs.parse.pieces import Piece
from worldchat.times import MICROSECONDS

# The same local stamp in any two zones is less than this apart.
_ZONES_APART = 27 * 3600 * MICROSECONDS
_NEVER = 2**62


@dataclass(frozen=True)
class Stretch:
    """All rows of a span of time."""

    piece: Piece
    file: np.ndarray
    """The file that each row is from."""


def merge(readings: Sequence[Reading], kind: str, zoned: bool = False) -> Iterator[Stretch]:
    """Counts the duplicates in each file's account. A piece that needs no change is passed on unread.

    `zoned` says that rows of different instants may have the same stamp, and so the same made id.
    """
    # Rows of one instant keep their file's order, and the file that starts first comes first.
    files = [number for number, reading in enumerate(readings) if reading.pieces[kind]]
    files.sort(key=lambda number: min(piece.starts[0] for piece in readings[number].pieces[kind]))
    ranked = [(number, piece) for number in files for piece in readings[number].pieces[kind]]
    merger = _Merger(readings, zoned and len(files) > 1)
    alone = set() if merger.zoned else _standing_alone([piece for _, piece in ranked])
    groups = [
        (start, rank, group) for rank, (_, p) in enumerate(ranked) for group, start in enumerate(p.starts)
    ]
    for start, rank, group in sorted(groups):
        number, piece = ranked[rank]
        if rank not in alone:
            if merger.is_full:
                yield from merger.take(before=start)
            merger.add((rank, group), piece, number)
        elif group == 0:
            yield from merger.take()
            yield Stretch(piece, np.full(piece.rows, number, np.int32))
    yield from merger.take()


def _standing_alone(candidates: list[Piece]) -> set[int]:
    """The Parquet pieces that overlap no other. Given ids may repeat, so pieces with any are looked into."""
    order = sorted(range(len(candidates)), key=lambda rank: candidates[rank].starts[0])
    alone, reached = set(), -np.inf
    for place, rank in enumerate(order):
        piece = candidates[rank]
        following = candidates[order[place + 1]].starts[0] if place + 1 < len(order) else np.inf
        if piece.is_parquet and not piece.given_ids and reached < piece.starts[0] and piece.last < following:
            alone.add(rank)
        reached = max(reached, piece.last)
    return alone


@dataclass
class _Run:
    table: pa.Table
    time: np.ndarray
    file: int
    given: np.ndarray


class _Merger:
    def __init__(self, readings: Sequence[Reading], zoned: bool) -> None:
        self.zoned = zoned
        self._readings = readings
        self._runs: dict[tuple[int, int], _Run] = {}
        self._new_rows = self._new_bytes = 0
        self._recent: pa.Table | None = None

    @property
    def is_full(self) -> bool:
        return self._new_rows >= pieces.PART_ROWS or self._new_bytes >= pieces.PART_BYTES

    def add(self, place: tuple[int, int], piece: Piece, file: int) -> None:
        table = piece.read_group(place[1])
        given = np.full(len(table), piece.given_ids > 0)
        if 0 < piece.given_ids < piece.rows:
            given = ~flags(pc.match_substring_regex(table["id"], ids.MADE))
        self._runs[place] = _Run(table, microseconds(table), file, given)
        self._new_rows += len(table)
        self._new_bytes += table.nbytes

    def take(self, before: int = _NEVER) -> Iterator[Stretch]:
        """The runs of an unordered file all overlap, so what is due may fill many stretches."""
        self._new_rows = self._new_bytes = 0
        due = [run.time[: np.searchsorted(run.time, before)] for run in self._runs.values()]
        ends = []
        if sum(map(len, due)) > 2 * pieces.PART_ROWS:
            ends = np.sort(np.concatenate(due))[pieces.PART_ROWS :: pieces.PART_ROWS].tolist()
        for end in [*ends, before]:
            if runs := self._cut(end):
                yield self._stretch(runs)

    def _cut(self, end: int) -> list[_Run]:
        taken = []
        for place, run in sorted(self._runs.items()):
            if cut := int(np.searchsorted(run.time, end)):
                taken.append(_Run(run.table.slice(0, cut), run.time[:cut], run.file, run.given[:cut]))
                self._runs[place] = _Run(run.table.slice(cut), run.time[cut:], run.file, run.given[cut:])
            if cut == len(run.time):
                del self._runs[place]
        return taken

    def _stretch(self, runs: list[_Run]) -> Stretch:
        table = pa.concat_tables(run.table for run in runs).combine_chunks()
        time, given = np.concatenate([run.time for run in runs]), np.concatenate([run.given for run in runs])
        file = np.repeat(np.array([run.file for run in runs], np.int32), [len(run.time) for run in runs])
        if (time[1:] < time[:-1]).any():
            order = np.argsort(time, kind="stable")
            table, time, given, file = table.take(order), time[order], given[order], file[order]
        if (shared := _duplicates(table, time, file, given)).any():
            for number, count in zip(*np.unique(file[shared], return_counts=True), strict=True):
                self._readings[number].account.duplicates += int(count)
            table, time, given, file = table.filter(~shared), time[~shared], given[~shared], file[~shared]
        if not given.all():
            made = self._renumbered(table.select(["id", "time"]).filter(~given))
            table = with_columns(table, id=pc.replace_with_mask(whole(table["id"]), pa.array(~given), made))
        return Stretch(Piece(len(table), table=table), file)

    def _renumbered(self, rows: pa.Table) -> pa.Array:
        known = rows if self._recent is None else pa.concat_tables([self._recent, rows])
        numbered = ids.renumber(whole(known["id"]))
        if self.zoned:
            time = microseconds(known)
            self._recent = known.slice(int(np.searchsorted(time, time[-1] - _ZONES_APART)))
        return numbered[len(known) - len(rows) :]


def _duplicates(table: pa.Table, time: np.ndarray, file: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The nth copy of a row in one file is a duplicate of the nth in another. An id names a single row."""
    shared = np.zeros(len(time), bool)
    tied = time[1:] == time[:-1]
    suspect = tied & ((file[1:] != file[:-1]) | given[1:])
    if suspect.any():
        instant = np.concatenate([[0], np.cumsum(~tied)])
        rows = np.flatnonzero(np.isin(instant, instant[1:][suspect], kind="table"))
        candidates, file, given = table.take(rows), file[rows], given[rows]
        content = ids.with_time(ids.digest(candidates), time[rows])
        again = given & (ids.repeats(content + ids.hash_text(candidates["id"]) * given) > 0)
        # Rows with different ids are different rows, but each may have a copy in a file without ids.
        origin = np.where(given, -1, file).astype(np.int64)
        first = np.flatnonzero(~again)
        first = first[np.argsort(~given[first], kind="stable")]
        copy = ids.repeats(ids.with_time(content[first], origin[first]))
        again[first] = ids.repeats(ids.with_time(content[first], copy)) > 0
        shared[rows] = again
    return shared
