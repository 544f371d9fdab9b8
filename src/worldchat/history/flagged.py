"""The moderator's queue: flagged lines as items, with the verdicts as they stand now and not at the last run."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from worldchat.history.periods import Period
from worldchat.logs.schema import TIME
from worldchat.results.tables import Row, grouped

if TYPE_CHECKING:
    from worldchat.history.logbook import Logbook

FLAGGED = pa.schema(
    {"activity": "string", "rank": "int64", "id": "string", "time": TIME, "speaker": "string"}
    | {"target": "string", "score": "double", "verdict": "string", "text": "string", "item": "int64"}
    | {"target_named": "bool", "lines_back": "int64", "mutual": "bool"}
    | dict.fromkeys(["world", "channel", "recipient"], "string")
)
# In the units of a score: what it adds to an item that it names its target, and takes off that it was given back.
_AIMED = 2


class Item:
    """What one player said at one target, without a long pause."""

    def __init__(self, flags: list[Row]) -> None:
        self.flags, worst = flags, flags[0]
        """Rows of flagged.csv, the highest score first. A line may be there for several activities."""
        self.activity, self.speaker, self.world = worst["activity"], worst["speaker"], worst["world"]
        self.target, self.target_named = worst["target"], worst["target_named"]
        """Whether a line names the target. If not, it is only whom the speaker was talking with."""
        self.lines_back, self.mutual = worst["lines_back"], worst["mutual"]
        self.lines = sorted({line["id"]: line for line in flags[::-1]}.values(), key=lambda one: one["time"])
        """Each once, in order of time."""
        self.start, self.end = self.lines[0]["time"], self.lines[-1]["time"]
        # Saying it again makes it worse, and saying something else more so.
        repeats = np.log2(len(self.lines) * len(grouped(flags, "text"))) / 2
        answered = 3 * self.lines_back >= len(flags)
        self.score = worst["score"] + float(repeats) + _AIMED * (self.target_named - answered)

    def judged_by(self, id_: str | None = None) -> list[tuple[str, str]]:
        """The activities and ids that a verdict on it is about, or on one of its lines."""
        return [(line["activity"], line["id"]) for line in self.flags if id_ in (None, line["id"])]

    def worst(self, count: int, quotable: Callable[[Row], bool] = bool) -> list[Row]:
        """The most serious lines that differ, in order of time. The worst has the `place` 0."""
        alike = grouped(filter(quotable, self.flags), "text").values()
        differing = [lines[0] | {"place": place} for place, lines in enumerate(alike)]
        return sorted(differing[:count], key=lambda line: line["time"])


def flagged_items(
    book: "Logbook",
    period: Period,
    player: str | None = None,
    world: str = "",
    verdicts: tuple[str | None, ...] = (None,),
    activity: str = "",
) -> list[Item]:
    """The most serious first, of the lines by `player` that have one of these verdicts: yes, no, or None yet."""
    flags = book.results.rows("flagged")
    judged = book.verdicts.on([(line["activity"], line["id"]) for line in flags])
    wanted = {"speaker": player, "world": world, "activity": activity}
    kept = [
        line | {"verdict": verdict}
        for line, verdict in zip(flags, judged, strict=True)
        if verdict in verdicts
        and period.start <= line["time"] < period.end
        and all(line[column] == value for column, value in wanted.items() if value)
    ]
    return sorted(map(Item, grouped(kept, "item").values()), key=lambda item: -item.score)
