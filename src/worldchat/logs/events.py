"""The events of all files, linked by their formats and given their last times, spellings and places.

Also the signs that chat and events do not fit together. Each gives a warning, and none changes a row.
"""

import glob
from collections.abc import Iterator, Sequence
from math import sqrt
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import microseconds, whole, with_columns
from worldchat.logs.log_file import LogFile
from worldchat.logs.merging import by_format, count_rows
from worldchat.logs.parsing import format_named
from worldchat.logs.reader import LINK_REACH
from worldchat.logs.schema import EVENTS
from worldchat.results.parquet import ROW_GROUP
from worldchat.times import MICROSECONDS, to_text

MINUTE = 60 * MICROSECONDS
_LINKED = ("type", "by", "reason", "x", "y")
# Types that differ in letter case alone take the commonest spelling.
_SPELLINGS = """
    SELECT type, first(type) OVER (PARTITION BY lower(type) ORDER BY count(*) DESC, type DESC) AS spelling
    FROM linked GROUP BY type
"""
_HOUR = 60 * MINUTE
_YEAR = 8766 * _HOUR
# A participant who speaks within this time before or after an event is in step with it.
_NEAR = 3 * MINUTE
Spread = dict[str, tuple]
"""For `time`, `x` and `y`, the least, the most and the quartiles of a sample. Empty without rows."""
_AXES = ("time", "x", "y")
_SAMPLE, _SPREAD_SAMPLE = 2000, 10_000


def linked(parts: Iterator[pa.Table], logs: Sequence[LogFile]) -> Iterator[pa.Table]:
    """The merged events, with `file` and `format`, after each format has linked its own."""
    formats = pa.array([log.account.format for log in logs], pa.string())
    links = {name: link for name in by_format(logs) if (link := format_named(name).link_events)}
    for table, due in _with_margins(with_columns(part, format=formats.take(part["file"])) for part in parts):
        for name, link in links.items():
            if (rows := whole(pc.equal(table["format"], name))).true_count:
                own = link(table.filter(rows))
                changed = {key: pc.replace_with_mask(table[key], rows, whole(own[key])) for key in _LINKED}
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


def make_views(db: duckdb.DuckDBPyConnection, chat: Path, linked: Path) -> None:
    """`chat` and `linked`, with times as numbers. Only a filter on `stamp` lets DuckDB pass over a file unread."""
    for view, path, name, further in (
        ("chat", chat, "/*.parquet", "time AS stamp"),
        ("linked", linked, "", "file_row_number AS number"),
    ):
        files = glob.escape(str(path.absolute())) + name
        rows = db.read_parquet(files, file_row_number=True, hive_partitioning=False)
        rows.select(f"* REPLACE (epoch_us(time) AS time), {further}").create_view(view)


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


def placed(db: duckdb.DuckDBPyConnection, chat: Spread) -> Iterator[pa.Table]:
    """In order. One without a place gets the mean place of its participants' messages in the minute up to it."""
    unplaced = """SELECT number, time, world, unnest(list_distinct(participants)) AS player
        FROM stretch WHERE x + y IS NULL"""
    # A join of all events at once does not fit in the memory, though DuckDB spills.
    for batch in db.cursor().sql("FROM events ORDER BY time, number").to_arrow_reader(ROW_GROUP):
        if not chat or chat["x"][0] is None:
            yield pa.table(batch).select(EVENTS.names).cast(EVENTS)
            continue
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


def spread_of(db: duckdb.DuckDBPyConnection, view: str, rows: int) -> Spread:
    sampled = f"FILTER (hash(time) % {rows // _SPREAD_SAMPLE + 1} = 0)"
    columns = (f"(min({c}), max({c}), quantile_disc({c}, [0.25, 0.5, 0.75]) {sampled})" for c in _AXES)
    found = db.sql(f"SELECT {', '.join(columns)} FROM {view}").fetchall()[0] if rows else ()
    return dict(zip(_AXES, found, strict=False))


def misfits(
    db: duckdb.DuckDBPyConnection, logs: Sequence[LogFile], chat: Spread, events: Spread
) -> Iterator[str]:
    yield from _strays(chat, "message")
    if not (chat and events):
        return
    yield from _strays(events, "event")
    if any(log.account.events and not log.is_game for log in logs):
        yield from _strangers(db)
    yield from _without_chat(db, sum(log.account.events for log in logs))
    # A game's logs in one zone have one clock, and so has one file.
    clocks = [((log.account.format, log.timezone) if log.is_game else log.path, log.account) for log in logs]
    of_chat = {clock for clock, account in clocks if account.messages}
    (first, last, _), (first_said, last_said, _) = events["time"], chat["time"]
    if any(account.events and clock not in of_chat for clock, account in clocks) and (hours := _shift(db)):
        yield (
            f"The events seem {abs(hours):g} hour{'s' * (abs(hours) != 1)} {'behind' if hours > 0 else 'ahead of'} "
            "the chat: moved by that much, far more of them have chat around them. "
            "Check the `timezone` of each file."
        )
    elif first > last_said + _HOUR or last < first_said - _HOUR:
        yield (
            f"The events ({to_text(first)} to {to_text(last)}) lie outside the time of the chat. "
            "Check the `timezone` and `date_order` of each file."
        )


def _strangers(db: duckdb.DuckDBPyConnection) -> Iterator[str]:
    # Tables and patterns may spell participants otherwise than the chat.
    named = db.sql("""
        SELECT player, player NOT IN (SELECT DISTINCT speaker FROM chat) FROM (
            SELECT player, count(*) AS times
            FROM (SELECT unnest(participants) AS player FROM events WHERE format IN ('table', 'patterns'))
            GROUP BY player
        ) ORDER BY times DESC, player
    """).fetchall()
    if silent := [repr(name[:40]) for name, is_silent in named if is_silent]:
        yield (
            f"{len(silent):,} of the {len(named):,} participants in events never appear in the chat, "
            f"such as {', '.join(silent[:3])}. If the chat spells them differently, add `input.aliases`."
        )


def _without_chat(db: duckdb.DuckDBPyConnection, events: int) -> Iterator[str]:
    [(lost,)] = db.sql("""SELECT count(*) FROM events
        ANTI JOIN (SELECT DISTINCT world FROM chat) AS spoken ON events.world IS NOT DISTINCT FROM spoken.world
    """).fetchall()
    if lost > events / 2:
        yield (
            f"{lost:,} of the {events:,} events are in a world without chat. "
            "If chat and events are from one server, give their entries the same `world`."
        )


def _shift(db: duckdb.DuckDBPyConnection) -> float:
    """The hours by which the events would fit the chat far better, or 0."""
    pairs = "SELECT number, time, unnest(list_distinct(participants)) AS player FROM events"
    theirs = "speaker = player"
    if not db.sql(f"{pairs} LIMIT 1").fetchall():
        # With no participants, anyone's message counts.
        pairs, theirs = "SELECT number, time, '' AS player FROM events", "true"
    spans = f"""SELECT number, player, shift, time + shift * {_HOUR // 2} + {_NEAR} AS time
        FROM ({pairs} ORDER BY hash(number), player LIMIT {_SAMPLE}), range(-28, 29) AS shifts(shift)"""
    # Of shifts that do equally well, the smallest comes first.
    in_step = db.sql(f"""SELECT shift / 2, count(DISTINCT (number, player)) AS pairs
        FROM {said_in(spans, 2 * _NEAR, theirs)} GROUP BY shift ORDER BY pairs DESC, abs(shift), shift""").fetchall()
    (hours, shifted), as_given = next(iter(in_step), (0, 0)), dict(in_step).get(0, 0)
    return hours if shifted > 1.5 * as_given and shifted - as_given > 3 * sqrt(shifted + as_given) else 0


def _strays(spread: Spread, row: str) -> Iterator[str]:
    for name, (*extremes, quartiles) in spread.items():
        if not quartiles:
            continue
        low, middle, high = quartiles
        far = max(extremes, key=lambda value: abs(value - middle))
        apart, inner = abs(far - middle), min(abs(low), abs(high))
        if name != "time":
            if apart > 1e4 * max(high - low, 10) or abs(far) >= 1e8 > 1e6 > inner:
                yield (
                    f"At least one {row} has the coordinate {name} = {far:g}, far from the others "
                    f"(around {middle:g}). It is kept; empty the cell if it stands for no place."
                )
        elif 0 <= low <= high < _YEAR:
            yield (
                f"Most {row}s are stamped in 1970: small numbers count as seconds from its start. "
                "If they are not times, name the right column in `input.columns`."
            )
        elif apart > max(10 * (high - low), 2 * _YEAR) or far < _YEAR < 20 * _YEAR < high:
            yield (
                f"At least one {row} is stamped {to_text(far)}, far from the others "
                f"(around {to_text(middle)[:10]}). It is kept; check the clock of its log."
            )
