"""One shape for all that happened, from the rows of logged events and of the incidents and floods found in chat."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from worldchat.history.ranking import at_least
from worldchat.results.tables import Row

if TYPE_CHECKING:
    from worldchat.history.logbook import Logbook

COMING_AND_GOING = ("join", "leave", "reconnect")
FLOOD, LAG, UNUSUAL = "flood", "lag", "unusual talk"


@dataclass(frozen=True)
class Happening:
    id: str
    source: str
    """event, incident, flood, or flagged for an item of flagged lines"""
    type: str
    start: int
    end: int
    players: Sequence[str]
    world: str = ""
    name: str = ""
    place: tuple[float, float] | None = None
    killer_first: bool = False
    by: str = ""
    """Who issued a kick, ban, pardon or mute."""
    why: str = ""
    words: Sequence[str] = ()
    """An incident's telling words."""
    telling: Sequence[str] = ()
    """The ids of an incident's telling messages."""
    activity: str = ""
    weak: bool = False
    trained: bool = False
    """Whether a trained model found it. That only guesses at events that the logs have anyway."""
    rank: int = 0
    """How many incidents of its activity, or floods, are at least as strong."""
    mutual: bool = False
    """Whether the target of flagged lines joined in."""
    text: str = ""
    """A flood's commonest line."""
    messages: int = 0
    """Those of an incident or a flood, and those around an event."""
    alike: int = 0
    """How many the logs hold of its type and name."""
    repeats: int = 1
    """How many there were in a row, of its type and with its players."""
    run: tuple[int, int] = (0, 0)
    """When those began and ended."""
    also: Sequence["Happening"] = field(default=(), compare=False)
    """The rest of its episode."""


def logged_event(row: Row, **more: Any) -> Happening:
    """`more` are the fields that only the other events can tell."""
    texts: Row = {key: row[key] or "" for key in ("type", "world", "name", "by")}
    players = list(dict.fromkeys(filter(None, row["participants"] or ())))
    facts = {"start": row["time"], "end": row["time"], "place": _place(row), "why": row["reason"] or ""}
    return Happening(row["id"], "event", players=players, **texts, **facts, **more)


def found_in_chat(book: "Logbook") -> list[Happening]:
    """The incidents, and then the floods."""
    incidents, floods = (_still_in_the_chat(book, table) for table in ("incidents", "floods"))
    sizes = np.array([row["messages"] for row in floods], int)
    return [*(_incident(row, book) for row in incidents), *map(_flood, floods, at_least(sizes, sizes))]


def _still_in_the_chat(book: "Logbook", table: str) -> list[Row]:
    """What was found before the logs were last read may have moved since, as in another zone, or have gone."""
    rows, said = book.results.rows(table), book.messages
    if not rows or book.results.is_current(book.results.table_file(table)):
        return rows
    return [row for row in rows if len(said[said.between(row["start"], row["end"] + 1)]) >= row["messages"]]


def type_of(activity: str) -> str:
    return UNUSUAL if activity == "unusual" else f"talk like {activity.replace('_', ' ')}"


def _incident(row: Row, book: "Logbook") -> Happening:
    return Happening(
        _id("incident", row["activity"], row["start"], row["world"] or "", row["x"], row["y"]),
        "incident",
        type_of(row["activity"]),
        players=_names(row["players"] or "", book),
        world=row["world"] or "",
        place=_place(row),
        words=_items(row["words"]),
        telling=_items(row["lines"]),
        weak=row["match"] == "weak",
        trained=row["model"] not in ("described", "unusual"),
        **{key: row[key] for key in ("start", "end", "activity", "rank", "messages")},
    )


def _flood(row: Row, rank: int) -> Happening:
    address = _id(FLOOD, row["player"], row["start"], row["world"] or "")
    about = {"world": row["world"] or "", "text": row["text"], "messages": row["messages"], "rank": rank}
    return Happening(address, "flood", FLOOD, row["start"], row["end"], [row["player"]], **about)


def _id(source: str, *facts: object) -> str:
    """From what it is and not from its rank, so that its address outlives the next night's run."""
    return f"{source}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:10]}"


def _items(joined: str | None) -> list[str]:
    return [item for item in (joined or "").split("|") if item]


def _names(joined: str, book: "Logbook") -> list[str]:
    """A name may itself hold the | that joins them."""
    odd = sorted((name for name in book.players if "|" in name), key=len, reverse=True)
    pattern = "|".join([*(re.escape(name) + r"(?=\||$)" for name in odd), "[^|]+"])
    return [name for name in re.findall(pattern, joined) if name in book.player_numbers]


def _place(row: Row) -> tuple[float, float] | None:
    known = row["x"] is not None and row["y"] is not None and np.isfinite(row["x"] + row["y"])
    return (row["x"], row["y"]) if known else None
