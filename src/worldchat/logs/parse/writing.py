"""Turns one file's clean rows into finished pieces: in UTC, in time order and with ids."""

from concurrent.futures import Future

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import microseconds, one_label, whole, with_columns
from worldchat.logs.log_file import LogFile
from worldchat.logs.parse import ids, pieces
from worldchat.logs.parse.cache import Cache
from worldchat.logs.parse.cleaning import SCHEMAS
from worldchat.logs.parse.pieces import Background, Piece
from worldchat.logs.schema import TIME
from worldchat.logs.values.zones import Clock


class PieceWriter:
    def __init__(self, log: LogFile, cache: Cache, background: Background) -> None:
        self._log, self._cache, self._background = log, cache, background
        self._clock = Clock(log.timezone)
        self._waiting: dict[str, list[pa.Table]] = {kind: [] for kind in SCHEMAS}
        self._written: dict[str, list[Future[Piece]]] = {kind: [] for kind in SCHEMAS}

    def add(self, rows: dict[str, pa.Table]) -> None:
        """Takes the chat and events of the file's next stretch."""
        for kind, table in self._in_utc(rows).items():
            self._waiting[kind].append(table)
            if pieces.is_full(self._waiting[kind]):
                table = pa.concat_tables(self._waiting[kind])
                # Rows of one instant stay together, so that the pieces of an ordered file never overlap.
                time = microseconds(table)
                cut = len(time) - int(np.argmax(time[::-1] != time[-1]))
                self._waiting[kind] = [table.slice(cut)] if cut < len(time) else []
                self._submit(kind, table.slice(0, cut))

    def finish(self) -> dict[str, list[Piece]]:
        for kind, waiting in self._waiting.items():
            if waiting:
                self._submit(kind, pa.concat_tables(waiting))
        if self._clock.repeated:
            self._log.note(
                f"{self._log.path}: the clocks went back in {self._log.timezone}, so "
                f"{self._clock.repeated:,} of its stamps happened twice. The order of the lines decided."
            )
        return {kind: [piece.result() for piece in written] for kind, written in self._written.items()}

    def _submit(self, kind: str, table: pa.Table) -> None:
        self._written[kind].append(
            self._background.submit(self._write, kind, table, small=len(table) < 10_000)
        )

    def _in_utc(self, rows: dict[str, pa.Table]) -> dict[str, pa.Table]:
        """Also adds `stamp`, the time as logged, so that ids do not depend on the zone setting."""
        if not rows:
            return {}
        logged = np.concatenate([microseconds(table) for table in rows.values()])
        time, stamp = logged, logged
        if self._log.timezone != "UTC":
            line, utc = (
                np.concatenate([t[name].to_numpy() for t in rows.values()]) for name in ("line", "utc")
            )
            order = np.argsort(line, kind="stable")
            time, second_pass = np.empty_like(logged), np.empty(len(logged), bool)
            time[order], second_pass[order] = self._clock.to_utc(logged[order], utc[order])
            stamp = logged + second_pass
        converted, start = {}, 0
        for kind, table in rows.items():
            own = slice(start, start := start + len(table))
            kept = table.select(
                [name for name in (*SCHEMAS[kind].names, "digest") if name in table.column_names]
            )
            converted[kind] = with_columns(
                kept, time=pa.array(time[own] - self._log.settled.ahead, TIME), stamp=stamp[own]
            )
        return converted

    def _write(self, kind: str, table: pa.Table) -> Piece:
        given = len(table) - table["id"].null_count
        if given < len(table):
            digests = np.concatenate([_digests(pa.table(batch)) for batch in table.to_batches()])
            made = ids.from_content(digests, table["stamp"].to_numpy())
            table = with_columns(table, id=pc.coalesce(whole(table["id"]), made) if given else made)
        if self._log.world is not None:
            table = with_columns(table, world=pa.repeat(one_label(self._log.world), len(table)))
        table, time = table.select(SCHEMAS[kind].names), microseconds(table)
        if (time[1:] < time[:-1]).any():
            table = table.take(np.argsort(time, kind="stable"))
        return self._cache.keep(Piece.of(table, given), final=True)


def _digests(rows: pa.Table) -> np.ndarray:
    if "digest" not in rows.column_names or rows["digest"].null_count:
        return ids.digest(rows)
    return rows["digest"].to_numpy()
