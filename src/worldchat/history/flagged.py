"""The moderator's queue: flagged lines as items, with the verdicts as they stand now and not at the last run."""

from dataclasses import dataclass
from functools import cached_property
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


@dataclass(frozen=True)
class Item:
    """What one player said at one target, without a long pause."""

    flags: list[Row]
    """Rows of flagged.csv, the highest score first. A line may be there for several activities."""
    id: int
    activity: str
    """That of its most serious line."""
    speaker: str
    target: str | None
    target_named: bool
    """Whether a line names the target. If not, it is only whom the speaker was talking with."""
    lines_back: int
    mutual: bool
    world: str | None
    start: int
    end: int
    score: float

    @classmethod
    def of(cls, flags: list[Row]) -> "Item":
        worst, times = flags[0], [line["time"] for line in flags]
        shared = "item", "activity", "speaker", "target", "target_named", "lines_back", "mutual", "world"
        # Saying it again makes it worse, and saying something else more so.
        repeats = np.log2(len({line["id"] for line in flags}) * len({line["text"] for line in flags})) / 2
        answered = 3 * worst["lines_back"] >= len(times)
        score = worst["score"] + float(repeats) + _AIMED * (worst["target_named"] - answered)
        return cls(flags, *(worst[name] for name in shared), min(times), max(times), score)  # type: ignore[call-arg]

    @cached_property
    def lines(self) -> list[Row]:
        """Each once, in order of time."""
        return sorted(
            {line["id"]: line for line in reversed(self.flags)}.values(), key=lambda line: line["time"]
        )

    def judged_by(self, id_: str | None = None) -> list[tuple[str, str]]:
        """The activities and ids that a verdict on it is about, or on one of its lines."""
        return [(line["activity"], line["id"]) for line in self.flags if id_ in (None, line["id"])]

    def worst(self, count: int) -> list[Row]:
        """The most serious lines that differ, in order of time. The worst has the `place` 0."""
        alike = grouped(self.flags, "text").values()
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
    return sorted(map(Item.of, grouped(kept, "item").values()), key=lambda item: -item.score)
