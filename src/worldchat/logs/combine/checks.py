"""Signs that the logs do not fit together. Each gives a warning, and none changes a row."""

from collections.abc import Iterator
from math import sqrt
from typing import Any, NamedTuple

import duckdb

from worldchat.logs.combine.events import MINUTE, said_in
from worldchat.times import to_text

_HOUR = 60 * MINUTE
_YEAR = 8766 * _HOUR
# A participant who speaks within this time before or after an event is in step with it.
_NEAR = 3 * MINUTE
_AXES = ("time", "x", "y")
_SAMPLE, _SPREAD_SAMPLE = 2000, 10_000


class Spread(NamedTuple):
    """A column's extremes, and the quartiles of a sample of it."""

    least: Any
    most: Any
    quartiles: list[Any] | None


def spreads(db: duckdb.DuckDBPyConnection, view: str, rows: int) -> dict[str, Spread]:
    """Of `time`, `x` and `y` in a view of so many rows."""
    sampled = f"hash(time) % {rows // _SPREAD_SAMPLE + 1} = 0"
    columns = (
        f"(min({c}), max({c}), quantile_disc({c}, [0.25, 0.5, 0.75]) FILTER ({sampled}))" for c in _AXES
    )
    [found] = db.sql(f"SELECT {', '.join(columns)} FROM {view}").fetchall()
    return {name: Spread(*values) for name, values in zip(_AXES, found, strict=True)}


def misfits(
    db: duckdb.DuckDBPyConnection, spread: dict[str, dict[str, Spread]], events: int
) -> Iterator[str]:
    """`spread` has the `spreads` of those of the views `chat` and `events` that have rows."""
    if "chat" in spread:
        yield from _strays(spread["chat"], "message")
        if events:
            yield from _strays(spread["events"], "event")
            yield from _strangers(db, events)
            yield from _out_of_step(db, spread["events"]["time"], spread["chat"]["time"])


def _strangers(db: duckdb.DuckDBPyConnection, events: int) -> Iterator[str]:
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
    [(lost,)] = db.sql("""SELECT count(*) FROM events
        ANTI JOIN (SELECT DISTINCT world FROM chat) AS spoken ON events.world IS NOT DISTINCT FROM spoken.world
    """).fetchall()
    if lost > events / 2:
        yield (
            f"{lost:,} of the {events:,} events are in a world without chat. "
            "If chat and events are from one server, give their entries the same `world`."
        )


def _out_of_step(db: duckdb.DuckDBPyConnection, events: Spread, chat: Spread) -> Iterator[str]:
    pairs, theirs = (
        "SELECT number, time, unnest(list_distinct(participants)) AS player FROM events",
        "speaker = player",
    )
    if not db.sql(f"{pairs} LIMIT 1").fetchall():
        # With no participants, anyone's message counts.
        pairs, theirs = "SELECT number, time, '' AS player FROM events", "true"
    spans = f"""SELECT number, player, shift, time + shift * {_HOUR // 2} + {_NEAR} AS time
        FROM ({pairs} ORDER BY hash(number), player LIMIT {_SAMPLE}), range(-28, 29) AS shifts(shift)"""
    # Of shifts that do equally well, the smallest comes first.
    in_step = db.sql(f"""SELECT shift / 2, count(DISTINCT (number, player)) AS pairs
        FROM {said_in(spans, 2 * _NEAR, theirs)} GROUP BY shift ORDER BY pairs DESC, abs(shift), shift""").fetchall()
    (hours, shifted), as_given = next(iter(in_step), (0, 0)), dict(in_step).get(0, 0)
    if shifted > 1.5 * as_given and shifted - as_given > 3 * sqrt(shifted + as_given):
        yield (
            f"The events seem {abs(hours):g} hour{'s' * (abs(hours) != 1)} {'behind' if hours > 0 else 'ahead of'} "
            "the chat: moved by that much, far more of them have chat around them. "
            "Check the `timezone` of each file."
        )
    elif events.least > chat.most + _HOUR or events.most < chat.least - _HOUR:
        yield (
            f"The events ({to_text(events.least)} to {to_text(events.most)}) lie outside the time of the chat. "
            "Check the `timezone` and `date_order` of each file."
        )


def _strays(spread: dict[str, Spread], row: str) -> Iterator[str]:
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
