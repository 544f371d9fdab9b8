"""The few lines that show what a happening was, chosen without a model so that a page of them is quick."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.tokenisers import words
from worldchat.history.happenings import Happening
from worldchat.history.logbook import Logbook, Row
from worldchat.history.ranking import TALK_WINDOW
from worldchat.results.tables import rows_of

_MOST_READ, _MOST_WEIGHED = 3000, 60
_SHORTEST_CUE = 3
# A line of so few characters says little by itself.
_A_WORD = 7
# The scripts without spaces start here in Unicode.
_UNSPACED = "\N{THAI CHARACTER KO KAI}"
_NO_CUES = {"the", "and", "you", "for", "player"}
_SPOKEN_AS = {"death": ("die", "dead", "kill"), "kill": ("die", "dead")}


def quotes(book: Logbook, happenings: Sequence[Happening], count: int) -> list[list[Row]]:
    """For each, up to `count` different lines in time order: its players' own, and those that name it.

    The most telling has `place` 0.
    """
    candidates = [_candidates(book, one) for one in happenings]
    said = book.fetch([row for rows in candidates for row in rows.tolist()])
    # Weighing a line takes longer than fetching it.
    near = pa.array([row for rows in candidates for row in rows[:_MOST_WEIGHED].tolist()], pa.int64())
    telling = pa.array([wanted for one in happenings for wanted in one.telling], pa.string())
    said = said.filter(pc.or_(pc.is_in(said["row"], near), pc.is_in(said["id"], telling)))
    lines = {line["row"]: line for line in rows_of(said)}
    return [
        _telling(one, [lines[row] for row in rows.tolist() if row in lines], count)
        for one, rows in zip(happenings, candidates, strict=True)
    ]


def rows_around(book: Logbook, one: Happening, before: int, after: int) -> np.ndarray:
    """The messages of its world, from `before` its start to `after` its end."""
    span = replace(book.whole, start=one.start - before, end=one.end + after + 1).rows(book.messages.time)
    world = book.worlds.index(one.world) if one.world in book.worlds else -1
    return span.start + np.flatnonzero(book.messages.world[span] == world)


def cues_in(line: Row, one: Happening) -> int:
    """How many words of the line start like an incident's words, or like an event's type and name."""
    cues = one.words or [*_starts([one.type, one.name]), *_SPOKEN_AS.get(one.type, ())]
    return _held(line, cues)


def _starts(names: Sequence[str]) -> list[str]:
    return [word for word in words(" ".join(names)) if len(word) >= _SHORTEST_CUE and word not in _NO_CUES]


def _held(line: Row, cues: Sequence[str]) -> int:
    said = " " + " ".join(words(line["text"])) + " "
    # In a script without spaces, a word may start anywhere.
    sought = (f" {cue}{' ' * (len(cue) < _SHORTEST_CUE)}" if cue < _UNSPACED else cue for cue in cues)
    return sum(cue in said for cue in sought)


def _candidates(book: Logbook, one: Happening) -> np.ndarray:
    reach = TALK_WINDOW if one.source == "event" else 0
    rows = rows_around(book, one, reach, reach)
    own = np.isin(book.messages.speaker[rows], [book.player_numbers.get(name, -1) for name in one.players])
    if one.source == "flood":
        return rows[own][:_MOST_READ]
    return rows[np.lexsort((abs(book.messages.time[rows] - one.start), ~own))[:_MOST_READ]]


def _telling(one: Happening, lines: list[Row], count: int) -> list[Row]:
    """`lines` come with the players' own and the nearest first."""
    names, weighed = _starts(one.players), []
    if one.source == "flood":
        # What the player said in between is no part of it.
        copies = Counter([one.text, *(line["text"] for line in lines)])
        lines = [line for line in lines if copies[line["text"]] > 1] or lines
    # Private messages stay out of what gets passed around.
    for line in (line for line in lines if not line["recipient"]):
        own, naming = line["speaker"] in one.players, bool(_held(line, names))
        if any(
            signs := (line["id"] in one.telling or line["text"] == one.text, cues_in(line, one), own, naming)
        ):
            weighed.append(((*signs[:3], len(line["text"]) > _A_WORD, naming), line))
    chosen: dict[str, Row] = {}
    for _, line in sorted(weighed, key=lambda pair: pair[0], reverse=True):
        chosen.setdefault(line["text"].casefold(), line)
    placed = [line | {"place": place} for place, line in enumerate(list(chosen.values())[:count])]
    return sorted(placed, key=lambda line: line["row"])
