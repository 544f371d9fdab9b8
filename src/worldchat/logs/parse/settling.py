"""Settles what needs several files, such as dates and names, and then finishes each file's rows by it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import microseconds, one_label
from worldchat.logs.formats.clocks import dated
from worldchat.logs.formats.matching import with_columns
from worldchat.logs.formats.repeats import row_keys
from worldchat.logs.identities import Identities, Sighting, renamed
from worldchat.logs.log_file import LogFile, read_piece
from worldchat.logs.parse import ids
from worldchat.logs.parse.detection import format_named
from worldchat.logs.schema import SCHEMAS, TIME
from worldchat.logs.values.zones import Clock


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
            rows = with_columns(rows, time=time, **columns)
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
                rows = with_columns(rows, world=one_label(log.world))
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
