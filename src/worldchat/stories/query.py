"""What is known of the event whose story is wanted."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from worldchat.times import microseconds

BEFORE, AFTER = "20min", "3min"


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
    before: int = microseconds(BEFORE)
    """How far back the story may start."""
    after: int = microseconds(AFTER)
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


def largest_first(party: np.ndarray) -> np.ndarray:
    """The order of events by falling party size. Of equals the later comes first."""
    return np.argsort(party, kind="stable")[::-1]
