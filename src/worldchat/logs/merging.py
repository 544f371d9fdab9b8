"""Finishes each file's rows by what all files show, such as dates and names, and merges them.

The merge puts the rows in time order, drops what two files share, and numbers the ids.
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
from worldchat.logs.formats.clocks import dated
from worldchat.logs.identities import Identities, Sighting, renamed
from worldchat.logs.log_file import LogFile, Stretch, read_piece
from worldchat.logs.parsing import Cache, format_named, gathered
from worldchat.logs.schema import SCHEMAS, TIME
from worldchat.logs.zones import Clock

MEMORY = "400MB"
# Rows of one instant keep their file's order, and the file that starts first comes first.
_ORDER = "time, first, number"
_FILES = """CREATE TEMP TABLE files AS
    SELECT file, min(time) AS first, (?::TEXT[])[file + 1] AS edition FROM keys GROUP BY file"""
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


def settle(logs: Sequence[LogFile], gone: Sequence[LogFile]) -> None:
    for name, alike in by_format(logs).items():
        pruned = [log for log in gone if log.account.format == name]
        for log in alike:
            log.pruned = pruned
        format_named(name).settle(alike)  # type: ignore[misc]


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


def dated_rows(log: LogFile, kinds: Iterable[str] = SCHEMAS) -> Iterator[Stretch]:
    """The chat and events of each piece, as their own format has settled them. This is what history keeps."""
    finish = format_named(log.account.format).finish if log.pieces and not log.is_gone else None
    for piece in log.pieces:
        stretch = Stretch()
        for kind in filter(piece.get, kinds):
            rows = read_piece(piece[kind])
            time = pa.array(dated(microseconds(rows), log.settled.shift), rows["time"].type)
            columns = {name: one for name, one in log.settled.columns.items() if name in rows.column_names}
            rows = with_columns(rows, time=time, **columns)
            for step in filter(None, [finish, log.forget]):
                rows = step(rows, log)
            stretch |= {kind: rows} if rows else {}
        yield stretch


def _finished(log: LogFile, number: int, kinds: Sequence[str]) -> Iterator[Stretch]:
    """Chat and events in UTC, with the `stem` of each row's id, and the file's number as `file`."""
    clock, account = Clock(log.timezone), log.account
    # A row is skipped unless the format's `finish` and `forget` have kept it.
    account.skipped += sum(len(rows) for kind in kinds for rows in log.rows(kind))
    for stretch in filter(None, dated_rows(log, kinds)):
        before = sum(map(len, stretch.values()))
        stretch = {kind: _joined(rows, log) for kind, rows in stretch.items()}
        account.skipped -= before
        account.duplicates += before - sum(map(len, stretch.values()))
        time, stamp = _in_utc(list(stretch.values()), clock)
        for kind, rows in stretch.items():
            stretch[kind] = with_columns(
                rows.select(SCHEMAS[kind].names),
                time=pa.array(time[: len(rows)] - log.settled.ahead, TIME),
                world=rows["world"] if log.world is None else one_label(log.world),
                stem=ids.with_time(rows["digest"].to_numpy(), stamp[: len(rows)]),
                file=np.full(len(rows), number, np.int32),
            )
            time, stamp = time[len(rows) :], stamp[len(rows) :]
        yield {kind: rows for kind, rows in stretch.items() if rows}
    if clock.repeated:
        log.note(
            f"{log.path}: the clocks went back in {log.timezone}, so "
            f"{clock.repeated:,} of its stamps happened twice. The order of the lines decided."
        )


def _joined(rows: pa.Table, log: LogFile) -> pa.Table:
    """As `join_formats` has settled them."""
    settled = log.settled
    if settled.duplicates:
        rows = rows.filter(np.isin(ids.row_keys(rows), np.array(settled.duplicates, np.uint64), invert=True))
    for keys, column, values in settled.changes:
        if (change := pc.index_in(ids.row_keys(rows), pa.array(keys))).null_count < len(rows):
            rows = with_columns(rows, **{column: pc.coalesce(values.take(change), rows[column])})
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


def merged(
    db: duckdb.DuckDBPyConnection, logs: Sequence[LogFile], scratch: Cache
) -> list[Iterator[pa.Table]]:
    """The chat and the events, each as parts in order, with ids and `file`. Duplicates go, and are counted."""

    def finished(*kinds: str) -> Iterator[Stretch]:
        return gathered(rows for number, log in enumerate(logs) for rows in _finished(log, number, kinds))

    is_in_order = _is_in_order(logs)
    pieces = scratch.keep(finished("events") if is_in_order else finished("chat", "events"))
    chat, events = (_sorted(db, logs, [piece[kind] for piece in pieces if kind in piece]) for kind in SCHEMAS)
    return [_numbered(finished("chat")) if is_in_order else chat, events]


def _is_in_order(logs: Sequence[LogFile]) -> bool:
    """Whether the chat is tables in UTC without ids, in order. Merging those would take a quarter more time."""
    last = -(2**62)
    for log in logs:
        for rows in log.rows("chat"):
            time, is_plain = microseconds(rows), (log.account.format, log.timezone) == ("table", "UTC")
            if not is_plain or has_given_ids([rows]) or (np.diff(time, prepend=last) < 0).any():
                return False
            last = time[-1]
        last += 1  # Rows of one instant in two files may be copies.
    return True


def _numbered(pieces: Iterable[Stretch]) -> Iterator[pa.Table]:
    """What `_sorted` would give of such chat. A row's earlier copies are of its instant, maybe in the piece before."""
    recent = np.zeros((2, 0), np.int64)
    for rows in (piece["chat"] for piece in pieces):
        time, stems = known = np.hstack(
            [recent, [microseconds(rows), rows["stem"].to_numpy().view(np.int64)]]
        )
        recent = known[:, np.searchsorted(time, time[-1]) :]
        yield with_columns(rows, id=ids.numbered(stems[-len(rows) :], ids.repeats(stems)[-len(rows) :]))


def has_given_ids(tables: Iterable[pa.Table]) -> bool:
    return any(rows["id"].null_count < len(rows) for rows in tables)


def _sorted(db: duckdb.DuckDBPyConnection, logs: Sequence[LogFile], pieces: list[Path]) -> Iterator[pa.Table]:
    if not pieces:
        return
    db, starts = db.cursor(), [0]
    has_ids = has_given_ids(map(read_piece, pieces))
    may_overlap = read_piece(pieces[0])["file"][0] != read_piece(pieces[-1])["file"][-1]
    db.execute(
        "CREATE TEMP TABLE keys (number INT8, file INT, time INT8, stem UINT64, id UINT64, content UINT64)"
    )
    for rows in map(read_piece, pieces):
        starts.append(starts[-1] + len(rows))
        nothing = pa.nulls(len(rows), pa.uint64())
        id_ = pa.array(ids.hash_text(rows["id"]), mask=flags(rows["id"].is_null())) if has_ids else nothing
        content = ids.digest(rows) if may_overlap or has_ids else nothing
        keys = [np.arange(*starts[-2:]), rows["file"], microseconds(rows), rows["stem"], id_, content]
        db.from_arrow(pa.table(keys, db.table("keys").columns)).insert_into("keys")
    db.execute(_FILES, [[log.facts.get("edition") for log in logs]])
    db.execute("CREATE TEMP VIEW ranked AS FROM keys JOIN files USING (file)")
    for query in [_EDITED, _SAME_ID, _COPIES] if has_ids else [_COPIES] * may_overlap:
        db.execute(f"CREATE OR REPLACE TEMP TABLE duplicates AS {query}")
        files = db.sql("SELECT file FROM keys SEMI JOIN duplicates USING (number)").to_arrow_table()
        count_rows(logs, files["file"], "duplicates")
        db.execute("DELETE FROM keys WHERE number IN (FROM duplicates)")
    fitting = parsing.PIECE_BYTES * starts[-1] // sum(piece.stat().st_size for piece in pieces)
    for order in db.sql(_IN_ORDER).to_arrow_reader(min(parsing.PIECE_ROWS, fitting + 1)):
        rows = _take(pieces, starts, order[0].to_numpy())
        made = ids.numbered(rows["stem"].to_numpy(), order[1].to_numpy())
        yield with_columns(rows, id=pc.coalesce(whole(rows["id"]), made) if has_ids else made)
    db.close()


def _take(pieces: list[Path], starts: list[int], numbers: np.ndarray) -> pa.Table:
    """Most logs are in order already, and a slice copies nothing."""
    order, tables = np.argsort(numbers, kind="stable"), []
    shares = np.split(numbers[order], np.searchsorted(numbers[order], starts[1:-1]))
    for piece, start, share in zip(pieces, starts, shares, strict=False):
        if len(at := share - start):
            rows = read_piece(piece)
            tables.append(rows[at[0] : at[-1] + 1] if at[-1] - at[0] < len(at) else rows.take(at))
    rows = pa.concat_tables(tables)
    return rows if (np.diff(order) > 0).all() else rows.take(np.argsort(order))
