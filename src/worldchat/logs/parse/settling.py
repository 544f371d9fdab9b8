"""Settles what needs several files, such as dates and names, without holding their rows."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import microseconds
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import dated
from worldchat.logs.formats.shared.copies import row_keys
from worldchat.logs.identities import Identities, Sighting, renamed
from worldchat.logs.log_file import LogFile
from worldchat.logs.parse.detection import format_named
from worldchat.logs.reader import Format


def join_formats(settled: dict[str, list[LogFile]]) -> dict[str, str]:
    """Names the players of each format's files, and joins the formats that lie `beside` each other.

    Returns the players' other names.
    """
    pairs = {name: beside for name in settled if (beside := format_named(name).beside)}
    together: dict[str, list[LogFile]] = defaultdict(list)
    for name, logs in settled.items():
        together[pairs[name][0] if name in pairs else name] += logs
    other_names = {
        name: player for logs in together.values() for name, player in identify_players(logs).items()
    }
    for name, (other, join) in pairs.items():
        join(settled[name], settled.get(other, []))
    return other_names


def identify_players(logs: Sequence[LogFile]) -> dict[str, str]:
    """Tells each file of one format whom its names and accounts stand for. Returns the players' other names."""
    sightings = [
        [Sighting(dated(time, log.settled.shift), *rest) for time, *rest in log.facts["sightings"]]
        for log in logs
    ]
    logged = {name for log in logs for name in log.facts["names"]}
    identities = Identities((seen for own in sightings for seen in own), logged)
    for log, own in zip(logs, sightings, strict=True):
        start = dated(log.facts.get("first", 0), log.settled.shift)
        log.settled.holders = identities.holders(log.facts["names"], own, start)
        log.settled.accounts = {
            seen.account: identities.accounts[seen.account]
            for seen in own
            if seen.account and not seen.nickname and identities.accounts[seen.account] != seen.name
        }
    return identities.other_names


def settled_rows(rows: pa.Table, log: LogFile, reader: Format) -> pa.Table:
    """A piece of a file's chat or events, as it was settled."""
    settled = log.settled
    time = pa.array(dated(microseconds(rows), settled.shift), rows["time"].type)
    columns = {name: value for name, value in settled.columns.items() if name in rows.column_names}
    rows = matching.with_columns(rows, time=time, **columns)
    if settled.duplicates:
        rows = rows.filter(np.isin(row_keys(rows), np.array(settled.duplicates, np.uint64), invert=True))
    rows = reader.finish(rows, log) if reader.finish else rows
    for column, value, keys in settled.changes:
        if (chosen := np.isin(row_keys(rows), np.array(keys, np.uint64))).any():
            rows = matching.with_columns(rows, **{column: pc.if_else(chosen, value, rows[column])})
    return renamed(rows, settled.accounts, settled.holders)
