"""Puts the rows of all files in time order, drops what two files share, and numbers the ids.

DuckDB does so on a few numbers for each row, and spills to disk. The rows themselves wait in pieces, since
sorting them whole takes it ten times as long.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs import ids, parsing
from worldchat.logs.cells import flags, microseconds, one_label, whole, with_columns
from worldchat.logs.formats import matching
from worldchat.logs.formats.clocks import dated
from worldchat.logs.formats.repeats import row_keys
from worldchat.logs.identities import Identities, Sighting, renamed
from worldchat.logs.log_file import LogFile, read_piece
from worldchat.logs.parsing import Cache, format_named, is_full
from worldchat.logs.schema import SCHEMAS, TIME
from worldchat.logs.stamps import Clock

MEMORY = "400MB"
# Rows of one instant keep their file's order, and the file that starts first comes first.
_ORDER = "time, first, number"
_EDITED = f"""
    SELECT number FROM ranked WHERE id IS NOT NULL AND edition IS NOT NULL
    QUALIFY content != first(content) OVER (PARTITION BY id ORDER BY edition DESC, {_ORDER})
"""
_SAME_ID = f"""
    SELECT number FROM ranked WHERE id IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY id, time, content ORDER BY {_ORDER}) > 1
"""
# The nth copy of a row in one file is a duplicate of the nth in another. Rows with different ids are different
# rows, but each may have a copy in a file without ids.
_COPIES = f"""
    SELECT number FROM (
        SELECT *, row_number() OVER (PARTITION BY time, content, if(id IS NULL, file, -1) ORDER BY {_ORDER}) AS nth
        FROM ranked SEMI JOIN (SELECT time, content FROM keys GROUP BY ALL HAVING count(*) > 1) USING (time, content)
    ) QUALIFY row_number() OVER (PARTITION BY time, content, nth ORDER BY id IS NULL, {_ORDER}) > 1
"""
_IN_ORDER = f"""
    SELECT number, coalesce(earlier, 0) FROM ranked LEFT JOIN (
        SELECT number, row_number() OVER (PARTITION BY stem ORDER BY {_ORDER}) - 1 AS earlier
        FROM ranked WHERE id IS NULL AND stem IN (SELECT stem FROM keys QUALIFY stem = lag(stem) OVER (ORDER BY stem))
    ) USING (number) ORDER BY {_ORDER}
"""


def by_format(logs: Sequence[LogFile]) -> dict[str, list[LogFile]]:
    """The files that were read, in the formats that `settle`."""
    found = defaultdict(list)
    for log in logs:
        if log.facts and format_named(log.account.format).settle:
            found[log.account.format].append(log)
    return found


def join_formats(logs: Sequence[LogFile]) -> dict[str, str]:
    """Names the players of each format's files, and joins the formats that lie `beside` each other.

    Returns the former names and nicknames that the logs show, each with its player.
    """
    settled = by_format(logs)
    pairs = {name: beside for name in settled if (beside := format_named(name).beside)}
    together: dict[str, list[LogFile]] = defaultdict(list)
    for name in sorted(settled):
        together[pairs[name][0] if name in pairs else name] += settled[name]
    others = {name: player for each in together.values() for name, player in _identify(each).items()}
    for name, (other, join) in pairs.items():
        join(settled[name], settled.get(other, []))
    # A name is no other's nickname as long as any log gives it to a player of its own.
    files = [log for each in settled.values() for log in each]
    taken = {name for log in files for name in log.facts["names"] if name not in log.settled.holders}
    return {name: player for name, player in others.items() if name not in taken}


def sightings_of(log: LogFile) -> list[Sighting]:
    return [Sighting(dated(time, log.settled.shift), *rest) for time, *rest in log.facts["sightings"]]


def _identify(logs: Sequence[LogFile]) -> dict[str, str]:
    """Tells each file of one format whom its names and accounts stand for. Returns the players' other names."""
    sightings = list(map(sightings_of, logs))
    logged = {name for log in logs for name in log.facts["names"]}
    identities = Identities((seen for shown in sightings for seen in shown), logged)
    for log, shown in zip(logs, sightings, strict=True):
        start = dated(log.facts.get("first", 0), log.settled.shift)
        log.settled.holders = identities.holders(log.facts["names"], shown, start)
        log.settled.accounts = {
            seen.account: identities.accounts[seen.account]
            for seen in shown
            if seen.account and not seen.nickname and identities.accounts[seen.account] != seen.name
        }
    return identities.other_names


def dated_rows(log: LogFile) -> Iterator[dict[str, pa.Table]]:
    """The chat and events of each piece, as their own format has settled them. This is what history keeps."""
    finish = format_named(log.account.format).finish if log.pieces and not log.is_gone else None
    for piece in log.pieces:
        tables = {}
        for kind in filter(piece.get, SCHEMAS):
            rows = read_piece(piece[kind])
            time = pa.array(dated(microseconds(rows), log.settled.shift), rows["time"].type)
            columns = {
                name: value for name, value in log.settled.columns.items() if name in rows.column_names
            }
            rows = matching.with_columns(rows, time=time, **columns)
            for step in filter(None, [finish, log.forget]):
                rows = step(rows, log)
            if len(rows):
                tables[kind] = rows
        yield tables


def finished_rows(log: LogFile) -> Iterator[tuple[str, pa.Table]]:
    """Pieces of chat and events in UTC, with the `stem` of each row's id."""
    clock, settled, account = Clock(log.timezone), log.settled, log.account
    # A row is skipped unless the format's `finish` and `forget` have kept it.
    account.skipped += sum(len(rows) for kind in SCHEMAS for rows in log.rows(kind))
    for tables in filter(None, dated_rows(log)):
        before = sum(map(len, tables.values()))
        tables = {kind: _joined(rows, log) for kind, rows in tables.items()}
        account.skipped -= before
        account.duplicates += before - sum(map(len, tables.values()))
        time, stamp = _in_utc(list(tables.values()), clock)
        for kind, rows in tables.items():
            stem = ids.with_time(rows["digest"].to_numpy(), stamp[: len(rows)])
            rows = with_columns(rows, time=pa.array(time[: len(rows)] - settled.ahead, TIME))
            time, stamp = time[len(rows) :], stamp[len(rows) :]
            if log.world is not None:
                rows = matching.with_columns(rows, world=one_label(log.world))
            yield kind, rows.select(SCHEMAS[kind].names).append_column("stem", pa.array(stem))
    if clock.repeated:
        log.note(
            f"{log.path}: the clocks went back in {log.timezone}, so "
            f"{clock.repeated:,} of its stamps happened twice. The order of the lines decided."
        )


def _joined(rows: pa.Table, log: LogFile) -> pa.Table:
    """As `join_formats` has settled them."""
    settled = log.settled
    if settled.duplicates:
        rows = rows.filter(np.isin(row_keys(rows), np.array(settled.duplicates, np.uint64), invert=True))
    for column, value, keys in settled.changes:
        if (chosen := np.isin(row_keys(rows), np.array(keys, np.uint64))).any():
            rows = with_columns(rows, **{column: pc.if_else(chosen, value, rows[column])})
    return renamed(rows, settled.accounts, settled.holders)


def _in_utc(tables: list[pa.Table], clock: Clock) -> tuple[np.ndarray, np.ndarray]:
    """The instants of all rows, and their stamps as logged, so that ids do not depend on the zone setting."""
    logged = np.concatenate([microseconds(rows) for rows in tables])
    if clock.zone is None:
        return logged, logged
    line, utc = (np.concatenate([rows[name].to_numpy() for rows in tables]) for name in ("line", "utc"))
    order = np.argsort(line, kind="stable")
    time, second_pass = np.empty_like(logged), np.empty(len(logged), bool)
    time[order], second_pass[order] = clock.to_utc(logged[order], utc[order])
    return time, logged + second_pass


def connect(scratch: Path, threads: int) -> duckdb.DuckDBPyConnection:
    settings = {"memory_limit": MEMORY, "temp_directory": str(scratch / "spilled"), "threads": str(threads)}
    offline = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}
    return duckdb.connect(config={**settings, **offline})


def count_rows(logs: Sequence[LogFile], files: pa.ChunkedArray, outcome: str) -> None:
    """Adds rows, given by the numbers of their files, to one count of each file's account."""
    for number, count in zip(*(c.to_pylist() for c in pc.value_counts(files).flatten()), strict=True):
        vars(logs[number].account)[outcome] += count


def needs_no_merge(logs: Sequence[LogFile]) -> bool:
    """Whether the chat is tables in UTC without ids, in order. Reading those is quicker than merging them."""
    last = -(2**62)
    for log in logs:
        for rows in log.rows("chat"):
            time, is_plain = microseconds(rows), (log.account.format, log.timezone) == ("table", "UTC")
            if not is_plain or rows["id"].null_count < len(rows) or (np.diff(time, prepend=last) < 0).any():
                return False
            last = time[-1]
        last += 1  # Rows of one instant in two files may be copies.
    return True


def unmerged(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """What `Merger.merged` gives of such chat."""
    waiting, recent = [], np.zeros((2, 0), np.int64)
    for rows in pieces:
        # A row's earlier copies are of the same instant, and may lie in the piece before.
        time, stems = known = np.hstack(
            [recent, [microseconds(rows), rows["stem"].to_numpy().view(np.int64)]]
        )
        made = ids.numbered(stems[-len(rows) :], ids.repeats(stems)[-len(rows) :])
        recent = known[:, np.searchsorted(time, time[-1]) :]
        waiting.append(with_columns(rows, id=made))
        if is_full(waiting):
            yield pa.concat_tables(waiting)
            waiting = []
    if waiting:
        yield pa.concat_tables(waiting)


class Merger:
    """Takes the chat or the events of each file in turn, with the columns `stem` and `file`."""

    def __init__(
        self, db: duckdb.DuckDBPyConnection, logs: Sequence[LogFile], kind: str, scratch: Cache
    ) -> None:
        self._db, self._logs, self._scratch = db.cursor(), logs, scratch
        self._may_overlap = sum(any(kind in piece for piece in log.pieces) for log in logs) > 1
        self._waiting: list[pa.Table] = []
        self._pieces: list[Path] = []
        self._starts = [0]
        self.has_given_ids = False
        self._db.execute("""CREATE TEMP TABLE keys
            (number BIGINT, file INT, time BIGINT, stem UBIGINT, id UBIGINT, content UBIGINT)""")

    def add(self, rows: pa.Table) -> None:
        self._waiting.append(rows)
        if is_full(self._waiting):
            self._set_aside()

    def _set_aside(self) -> None:
        self._pieces.append(self._scratch.keep(self._waiting))
        rows, self._waiting = read_piece(self._pieces[-1]), []
        given, nothing = flags(rows["id"].is_valid()), pa.nulls(len(rows), pa.uint64())
        self.has_given_ids |= bool(given.any())
        self._starts.append(self._starts[-1] + len(rows))
        id_ = pa.array(ids.hash_text(rows["id"]), mask=~given) if given.any() else nothing
        content = ids.digest(rows) if self._may_overlap or self.has_given_ids else nothing
        keys = [np.arange(*self._starts[-2:]), rows["file"], microseconds(rows), rows["stem"], id_, content]
        self._db.from_arrow(pa.table(keys, self._db.table("keys").columns)).insert_into("keys")

    def merged(self, more: Iterable[pa.Table] = ()) -> Iterator[pa.Table]:
        """In parts, with their ids. The duplicates are counted in the files' accounts."""
        for rows in more:
            self.add(rows)
        if self._waiting:
            self._set_aside()
        if not self._starts[-1]:
            return
        self._db.execute(
            "CREATE TEMP TABLE files AS SELECT file, min(time) AS first, (?::TEXT[])[file + 1] AS edition "
            "FROM keys GROUP BY file",
            [[log.facts.get("edition") for log in self._logs]],
        ).execute("CREATE TEMP VIEW ranked AS FROM keys JOIN files USING (file)")
        for query in [_EDITED, _SAME_ID, _COPIES] if self.has_given_ids else [_COPIES] * self._may_overlap:
            self._db.execute(f"CREATE OR REPLACE TEMP TABLE duplicates AS {query}")
            files = self._db.sql("SELECT file FROM keys SEMI JOIN duplicates USING (number)").to_arrow_table()
            count_rows(self._logs, files["file"], "duplicates")
            self._db.execute("DELETE FROM keys WHERE number IN (FROM duplicates)")
        size = sum(piece.stat().st_size for piece in self._pieces) / self._starts[-1]
        for order in self._db.sql(_IN_ORDER).to_arrow_reader(
            min(parsing.PIECE_ROWS, int(parsing.PIECE_BYTES / size) + 1)
        ):
            rows = self._take(order[0].to_numpy())
            made = ids.numbered(rows["stem"].to_numpy(), order[1].to_numpy())
            yield with_columns(rows, id=pc.coalesce(whole(rows["id"]), made))
        self._db.close()

    def _take(self, numbers: np.ndarray) -> pa.Table:
        order = np.argsort(numbers, kind="stable")
        shares = np.split(numbers[order], np.searchsorted(numbers[order], self._starts[1:-1]))
        wanted = zip(self._pieces, shares, self._starts, strict=False)
        rows = pa.concat_tables(
            _rows_at(read_piece(piece), at - start) for piece, at, start in wanted if len(at)
        )
        return rows if (np.diff(order) > 0).all() else rows.take(np.argsort(order))


def _rows_at(rows: pa.Table, at: np.ndarray) -> pa.Table:
    """Most logs are in order already, and a slice copies nothing."""
    return rows[at[0] : at[-1] + 1] if at[-1] - at[0] < len(at) else rows.take(at)
