"""The level that the crew lives on, and its areas as landmarks. Places on other levels would lie on top of it."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import whole
from worldchat.logs.formats import matching
from worldchat.logs.log_file import LogFile
from worldchat.logs.schema import ADMIN_CHANNEL

_MOST_LANDMARKS = 20
# In tiles. Closer names could not be told apart on the map.
_LANDMARKS_APART = 6


def with_places(rows: pa.Table, terms: dict[str, str]) -> pa.Table:
    """Takes `x`, `y`, `level` and `area` off the end of `body`. A line may have none, or hold them in a link."""
    body = whole(rows["body"])
    [place] = pc.extract_regex(body, terms["place"]).flatten()
    body = pc.ascii_rtrim_whitespace(
        matching.trimmed(body, 0, pc.binary_length(place).fill_null(0).to_numpy())
    )
    spots = place.dictionary_encode()
    area, *numbers = pc.extract_regex(spots.dictionary, terms["area"]).take(spots.indices).flatten()
    linked = pc.extract_regex(pc.if_else(place.is_null(), body, None), terms["link"]).flatten()
    x, y, level = (pc.coalesce(*either).cast(pa.float64()) for either in zip(numbers, linked, strict=True))
    return matching.with_columns(
        rows, body=body, area=pc.if_else(pc.equal(area, ""), None, area), x=x, y=y, level=level
    )


def count_places(said: pa.Table, harm: pa.Table, facts: dict[str, Any]) -> None:
    """Adds to `facts` the level and area of each message and blow. The lobby and the dead are elsewhere."""
    alive = said.filter(pc.invert(pc.is_in(said["channel"], pa.array(["ooc", "dead", ADMIN_CHANNEL]))))
    for name, rows in (("speech", alive), ("blows", harm), ("all chat", said)):
        placed = rows.filter(rows["level"].is_valid())
        for found in placed["level"].value_counts().to_pylist():
            facts.setdefault("levels", []).append((name, found["values"], found["counts"]))
    areas = (
        alive.select(["level", "area", "x", "y"]).drop_null().group_by(["level", "area"], use_threads=False)
    )
    sums = areas.aggregate([("x", "count"), ("x", "sum"), ("y", "sum")])
    facts.setdefault("areas", []).extend(list(row.values()) for row in sums.to_pylist())


def settle_level(logs: list[LogFile]) -> float | None:
    counts: dict[str, Counter[float]] = {"speech": Counter(), "all chat": Counter(), "blows": Counter()}
    for name, level, count in (entry for log in logs for entry in log.facts.get("levels", ())):
        counts[name][level] += count
    if not (levels := next(filter(None, counts.values()), None)):
        return None
    level = max(sorted(levels), key=lambda level: levels[level])
    if len(levels) > 1:
        logs[0].note(
            f"Places are kept for level {level:g} of the station, which has {levels[level] / levels.total():.0%} "
            f"of those logged. Rows from the other levels have no place."
        )
    logs[0].facts["landmarks"] = _landmarks(logs, level)
    return level


def _landmarks(logs: list[LogFile], level: float) -> list[dict[str, Any]]:
    """The areas with the most talk, each at the mean place of its messages."""
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3))
    for own_level, area, *totals in (entry for log in logs for entry in log.facts.get("areas", ())):
        if own_level == level and area != "Space":
            sums[area] += totals
    marks: list[dict[str, Any]] = []
    for area in sorted(sums, key=lambda area: (-sums[area][0], area)):
        x, y = (sums[area][1:] / sums[area][0]).round(1).tolist()
        if all(np.hypot(x - mark["x"], y - mark["y"]) >= _LANDMARKS_APART for mark in marks):
            marks.append({"name": area, "x": x, "y": y})
    return marks[:_MOST_LANDMARKS]


def on_level(rows: pa.Table, level: float | None) -> pa.Table:
    elsewhere = pc.not_equal(rows["level"], pa.scalar(level, pa.float64())).fill_null(False)
    return matching.with_columns(rows, **{axis: pc.if_else(elsewhere, None, rows[axis]) for axis in "xy"})
