"""Settles what needs several files, such as dates and names, without holding their rows."""

from collections.abc import Sequence

import pyarrow as pa

from worldchat.logs.cells import microseconds
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import dated
from worldchat.logs.identities import Identities, Sighting, renamed
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Format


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
            if seen.account and identities.accounts[seen.account] != seen.name
        }
    return identities.other_names


def settled_rows(rows: pa.Table, log: LogFile, reader: Format) -> pa.Table:
    """A piece of a file's chat or events, as it was settled."""
    settled = log.settled
    time = pa.array(dated(microseconds(rows), settled.shift), rows["time"].type)
    columns = {name: value for name, value in settled.columns.items() if name in rows.column_names}
    rows = matching.with_columns(rows, time=time, **columns)
    return renamed(reader.finish(rows, log) if reader.finish else rows, settled.accounts, settled.holders)
