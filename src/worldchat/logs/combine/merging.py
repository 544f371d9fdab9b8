"""Merges the files' pieces in time order, in bounded memory, and drops what two files share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, microseconds, whole, with_columns
from worldchat.logs.parse import ids, pieces
from worldchat.logs.parse.cache import Cache, ParsedFile
from worldchat.logs.parse.pieces import Piece
from worldchat.times import MICROSECONDS

# The same local stamp in any two zones is less than this apart.
_ZONES_APART = 27 * 3600 * MICROSECONDS
_NEVER = 2**62


Stretch = tuple[Piece, np.ndarray]
"""All rows of a span of time, and the number of the file that each is from."""


def merge(files: Sequence[ParsedFile], kind: str, zoned: bool, scratch: Cache) -> Iterator[Stretch]:
    """Counts the duplicates in each file's account. A piece that needs no change is passed on unread.

    `zoned` says that rows of different instants may have the same stamp, and so the same made id.
    """
    # Rows of one instant keep their file's order, and the file that starts first comes first.
    numbers = [number for number, file in enumerate(files) if file.pieces[kind]]
    numbers.sort(key=lambda number: min(piece.first for piece in files[number].pieces[kind]))
    ranked = [(number, piece) for number in numbers for piece in files[number].pieces[kind]]
    merger = _Merger(files, zoned and len(numbers) > 1, scratch)
    alone = set() if merger.zoned else _standing_alone([piece for _, piece in ranked])
    in_time = sorted(range(len(ranked)), key=lambda rank: ranked[rank][1].first)
    for unchanged, ranks in groupby(in_time, alone.__contains__):
        if unchanged:
            yield from ((ranked[r][1], np.full(ranked[r][1].rows, ranked[r][0], np.int32)) for r in ranks)
        else:
            yield from merger.stretches([ranked[rank] for rank in sorted(ranks)])


def count_rows(files: Sequence[ParsedFile], numbers: np.ndarray, outcome: str) -> None:
    """Adds rows, given by the numbers of their files, to one count of each file's account."""
    counts = np.bincount(numbers)
    for number in np.flatnonzero(counts).tolist():
        account = files[number].account
        setattr(account, outcome, getattr(account, outcome) + int(counts[number]))


def _standing_alone(candidates: list[Piece]) -> set[int]:
    """The Parquet pieces that overlap no other. Given ids may repeat, so pieces with any are looked into."""
    order = sorted(range(len(candidates)), key=lambda rank: candidates[rank].first)
    alone, reached = set(), -np.inf
    for place, rank in enumerate(order):
        piece = candidates[rank]
        following = candidates[order[place + 1]].first if place + 1 < len(order) else np.inf
        if piece.is_parquet and not piece.given_ids and reached < piece.first and piece.last < following:
            alone.add(rank)
        reached = max(reached, piece.last)
    return alone


def _cuts(overlapping: list[Piece]) -> np.ndarray:
    """The bounds of stretches that hold about one part each."""
    marks = np.concatenate([piece.marks for piece in overlapping])
    shares = [max(p.rows / pieces.PART_ROWS, p.size / pieces.PART_BYTES) / len(p.marks) for p in overlapping]
    order = np.argsort(marks, kind="stable")
    filled = np.cumsum(np.repeat(shares, [len(piece.marks) for piece in overlapping])[order]).astype(int)
    return np.unique([-_NEVER, *marks[order][np.diff(filled, prepend=0) > 0], _NEVER])


class _Merger:
    def __init__(self, files: Sequence[ParsedFile], zoned: bool, scratch: Cache) -> None:
        self.zoned = zoned
        self._files, self._scratch = files, scratch
        editions = [file.facts.get("edition") for file in files]
        order = sorted({edition for edition in editions if edition is not None})
        self._edition = np.array([order.index(e) if e in order else -1 for e in editions])
        self._recent: pa.Table | None = None

    def stretches(self, ranked: list[tuple[int, Piece]]) -> Iterator[Stretch]:
        cuts = _cuts([piece for _, piece in ranked])
        spans = np.searchsorted(cuts, [(piece.first, piece.last) for _, piece in ranked], "right") - 1
        held: dict[int, Piece] = {}
        for number, (start, end) in enumerate(pairwise(cuts)):
            runs = []
            for rank in np.flatnonzero((spans[:, 0] <= number) & (number <= spans[:, 1])).tolist():
                file, piece = ranked[rank]
                piece, later = held.pop(rank, piece), spans[rank, 1] - number
                # Parquet is decoded whole, so it is decoded once. What is needed for long goes to disk.
                if later and piece.is_parquet:
                    piece = replace(piece, path=None, table=piece.read())
                    piece = self._scratch.keep(piece) if later > 2 else piece
                if later:
                    held[rank] = piece
                if len(table := piece.between(start, end)):
                    runs.append((table, np.full(len(table), file, np.int32), _has_given_id(table, piece)))
            if runs:
                tables, files, given = zip(*runs, strict=True)
                yield self._stretch(pa.concat_tables(tables), np.concatenate(files), np.concatenate(given))

    def _stretch(self, table: pa.Table, file: np.ndarray, given: np.ndarray) -> Stretch:
        table = table.combine_chunks()
        time = microseconds(table)
        if (time[1:] < time[:-1]).any():
            order = np.argsort(time, kind="stable")
            table, time, given, file = table.take(order), time[order], given[order], file[order]
        edited = _edited(table, np.where(given, self._edition[file], -1))
        if (shared := edited | _duplicates(table, time, file, given, edited)).any():
            count_rows(self._files, file[shared], "duplicates")
            table, time, given, file = table.filter(~shared), time[~shared], given[~shared], file[~shared]
        if not given.all():
            made = self._renumbered(table.select(["id", "time"]).filter(~given))
            table = with_columns(table, id=pc.replace_with_mask(whole(table["id"]), pa.array(~given), made))
        return Piece.of(table), file

    def _renumbered(self, rows: pa.Table) -> pa.Array:
        known = rows if self._recent is None else pa.concat_tables([self._recent, rows])
        numbered = ids.renumber(whole(known["id"]))
        if self.zoned:
            time = microseconds(known)
            self._recent = known.slice(int(np.searchsorted(time, time[-1] - _ZONES_APART)))
        return numbered[len(known) - len(rows) :]


def _has_given_id(table: pa.Table, piece: Piece) -> np.ndarray:
    if 0 < piece.given_ids < piece.rows:
        return ~flags(pc.match_substring_regex(table["id"], ids.MADE))
    return np.full(len(table), piece.given_ids > 0)


def _edited(table: pa.Table, edition: np.ndarray) -> np.ndarray:
    """The rows that a later export gives otherwise under the same id. An edition of -1 is no export."""
    edited, rows = np.zeros(len(table), bool), np.flatnonzero(edition >= 0)
    if len(rows):
        rows = rows[np.argsort(-edition[rows], kind="stable")]
        exported = table.take(rows)
        content = ids.digest(exported)
        edited[rows] = content != content[pc.index_in(exported["id"], whole(exported["id"])).to_numpy()]
    return edited


def _duplicates(
    table: pa.Table, time: np.ndarray, file: np.ndarray, given: np.ndarray, gone: np.ndarray
) -> np.ndarray:
    """The nth copy of a row in one file is a duplicate of the nth in another. An id names a single row."""
    shared = np.zeros(len(time), bool)
    tied = time[1:] == time[:-1]
    suspect = tied & ((file[1:] != file[:-1]) | given[1:])
    if suspect.any():
        instant = np.concatenate([[0], np.cumsum(~tied)])
        rows = np.flatnonzero(np.isin(instant, instant[1:][suspect], kind="table") & ~gone)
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
