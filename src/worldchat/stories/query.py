"""What is known of the event whose story is wanted, and how it is found from what a user types."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from worldchat.errors import WorldchatError
from worldchat.logs.cells import flags
from worldchat.logs.ids import find_ids
from worldchat.logs.schema import TIME
from worldchat.results.parquet import read_parquet, take_rows
from worldchat.times import microseconds


@dataclass(frozen=True)
class Query:
    time: int
    """Microseconds since the Unix epoch."""
    world: str = ""
    place: tuple[float, float] | None = None
    players: tuple[str, ...] = ()
    type: str = ""
    name: str = ""
    """What the event is called, such as the monster that was killed."""
    before: int = microseconds("20min")
    """How far back the story may start."""
    after: int = microseconds("3min")
    opposed: bool = False
    """Whether the players are known to have been against each other, as killer and victim are."""


def queries_of(events: pa.Table) -> list[Query]:
    """One for each row of a normalised events table."""
    times = events["time"].cast(pa.int64()).to_pylist()
    return [
        Query(
            time=time,
            world=event["world"] or "",
            place=_place(event["x"], event["y"]),
            players=tuple(dict.fromkeys(event["participants"] or ())),
            type=event["type"] or "",
            name=event["name"] or "",
        )
        for time, event in zip(times, events.drop_columns("time").to_pylist(), strict=True)
    ]


def _place(x: float | None, y: float | None) -> tuple[float, float] | None:
    return None if x is None or y is None or not math.isfinite(x + y) else (x, y)


def find_event(events: Path, wanted: str) -> pa.Table:
    """The one row with this id, or whose id starts so."""
    ids = read_parquet(events, ["id"])["id"]
    rows = find_ids(pa.array([wanted]), [ids])
    rows = rows[rows >= 0]
    if not len(rows) and wanted:
        rows = np.flatnonzero(flags(pc.starts_with(ids, wanted)))
    if not len(ids):
        raise WorldchatError("The logs hold no events. Give --time, with --place or --player.")
    if len(rows) != 1:
        problem = f"The ids of {len(rows)} events start with" if len(rows) else "No event has the id"
        raise WorldchatError(f"{problem} {wanted!r}. `worldchat search --list` shows events to choose from.")
    return take_rows(events, rows)


def with_both_sides(queries: Sequence[Query], events: Path) -> list[Query]:
    """Logs tell a killing as a `death` of the victim and a `kill` by someone. Either is about both players."""
    times = [query.time for query in queries if query.type.casefold() in ("death", "kill")]
    if not times:
        return [*queries]
    time, moments = pc.field("time"), pa.array(sorted(times), TIME)
    # The bounds let Parquet skip the row groups outside them.
    then = (time >= moments[0]) & (time <= moments[-1]) & time.isin(moments)
    at_once: dict[tuple[int, str, str], list[Query]] = defaultdict(list)
    for other in queries_of(pq.read_table(events, filters=then)):
        at_once[other.time, other.world, other.type.casefold()].append(other)

    def completed(query: Query) -> Query:
        twin = {"death": "kill", "kill": "death"}.get(query.type.casefold(), "")
        for other in at_once[query.time, query.world, twin]:
            players = tuple(dict.fromkeys([*query.players, *other.players]))
            if len(players) < len(query.players) + len(other.players):
                return replace(query, players=players, opposed=True)
        return query

    return [*map(completed, queries)]
