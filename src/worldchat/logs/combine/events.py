"""The events of all files: linked by their formats, and given their last times, spellings and places."""

from collections.abc import Iterator, Sequence

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import microseconds, whole, with_columns
from worldchat.logs.combine.merging import count_rows
from worldchat.logs.log_file import LogFile
from worldchat.logs.parse.detection import format_named
from worldchat.logs.parse.settling import by_format
from worldchat.logs.reader import LINK_REACH
from worldchat.logs.schema import EVENTS
from worldchat.times import MICROSECONDS

MINUTE = 60 * MICROSECONDS
_LINKED = ("type", "by", "reason", "x", "y")
# Types that differ in letter case alone take the commonest spelling.
_SPELLINGS = """
    SELECT type, first(type) OVER (PARTITION BY lower(type) ORDER BY count(*) DESC, type DESC) AS spelling
    FROM linked GROUP BY type
"""


def linked(parts: Iterator[pa.Table], logs: Sequence[LogFile]) -> Iterator[pa.Table]:
    """The merged events, with `file`, after each format has linked its own."""
    formats = np.array([log.account.format for log in logs])
    links = {name: link for name in by_format(logs) if (link := format_named(name).link_events)}
    for table, due in _with_margins(parts):
        for name, link in links.items():
            rows = pa.array((formats == name)[table["file"].to_numpy()])
            if rows.true_count:
                own = link(table.filter(rows))
                changed = {
                    key: pc.replace_with_mask(whole(table[key]), rows, whole(own[key])) for key in _LINKED
                }
                table = with_columns(table, **changed)
        table = table[due]
        count_rows(logs, table["file"].filter(table["type"].is_null()), "skipped")
        yield table.filter(table["type"].is_valid())


def _with_margins(parts: Iterator[pa.Table]) -> Iterator[tuple[pa.Table, slice]]:
    """Tables that overlap, each with the rows that it answers for. Those have `LINK_REACH` on both sides."""
    table, done = next(parts, None), 0
    if table is not None:
        for part in parts:
            time = microseconds(table)
            margin, cut = np.searchsorted(time, time[-1] - np.array([2, 1]) * LINK_REACH).tolist()
            yield table, slice(done, cut)
            table, done = pa.concat_tables([table[margin:], part]).combine_chunks(), cut - margin
        yield table, slice(done, None)


def settle_times(db: duckdb.DuckDBPyConnection, setting: str) -> bool:
    """Makes the table `events` of `linked`. Those stamped to the minute go to its last second, if this is true."""
    [(in_tables, within_minute)] = db.sql(
        f"SELECT count(*), bool_or(time % {MINUTE} != 0) FROM linked WHERE format = 'table'"
    ).fetchall()
    moves = setting == "end_of_minute"
    if setting == "auto" and in_tables and not within_minute:
        moves = bool(db.sql(f"SELECT 1 FROM chat WHERE time % {MINUTE} != 0 LIMIT 1").fetchall())
    end = f"time - (time % {MINUTE} + {MINUTE}) % {MINUTE} + {MINUTE - MICROSECONDS}"
    db.execute(f"""
        CREATE TABLE events AS
        SELECT * REPLACE (spelling AS type, if({moves} AND (format = 'table' OR {not in_tables}), {end}, time) AS time)
        FROM linked JOIN ({_SPELLINGS}) USING (type)
    """)
    return moves


def said_in(spans: str, length: int, condition: str) -> str:
    """Joins each `span` to the `chat` of the `length` up to its `time`. That lies in one of two bins."""
    return f"""
        (SELECT *, time // {length} - unnest([0, 1]) AS bin FROM ({spans})) AS span
        JOIN chat ON chat.time // {length} = bin AND {condition}
            AND chat.time <= span.time AND chat.time > span.time - {length}
    """


def placed(db: duckdb.DuckDBPyConnection) -> Iterator[pa.Table]:
    """In order. One without a place gets the mean place of its participants' messages in the minute up to it."""
    unplaced = """SELECT number, time, world, unnest(list_distinct(participants)) AS player
        FROM stretch WHERE x + y IS NULL"""
    # A join of all events at once does not fit in the memory, though DuckDB spills.
    for batch in db.cursor().sql("FROM events ORDER BY time, number").to_arrow_reader(1 << 17):
        db.register("stretch", rows := pa.table(batch))
        first, last = microseconds(rows)[[0, -1]] // MICROSECONDS + [-60, 1]
        theirs = f"""speaker = player AND chat.world IS NOT DISTINCT FROM span.world AND x + y IS NOT NULL
            AND stamp BETWEEN to_timestamp({first}) AND to_timestamp({last})"""
        # Sums in a fixed order give the same last digit in every run.
        places = db.sql(f"""
            SELECT coalesce(place.x, stretch.x) AS x, coalesce(place.y, stretch.y) AS y FROM stretch LEFT JOIN (
                SELECT number, avg(x ORDER BY x) AS x, avg(y ORDER BY y) AS y
                FROM {said_in(unplaced, MINUTE, theirs)} GROUP BY number
            ) AS place USING (number) ORDER BY time, number
        """).to_arrow_table()
        yield with_columns(rows, x=places["x"], y=places["y"]).select(EVENTS.names).cast(EVENTS)
