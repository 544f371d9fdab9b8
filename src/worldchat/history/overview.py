"""What happened in a period: the one account that the explorer, the digest and the report all give."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.tokenisers import words
from worldchat.history.flagged import flagged_items
from worldchat.history.gathering import Happening
from worldchat.history.logbook import Logbook
from worldchat.history.periods import Period
from worldchat.history.ranking import TALK_WINDOW
from worldchat.logs.schema import ADMIN_CHANNEL
from worldchat.names import LOOSE, name_forms
from worldchat.results.tables import Row, rows_of
from worldchat.wording import UNSPACED

_ENOUGH_CHAT = 50


class Overview:
    def __init__(
        self, book: Logbook, period: Period, world: str = "", top: int = 10, lines: int = 3, skip: int = 0
    ) -> None:
        self.book, self.period, happenings = book, period, book.happenings
        self.flagged = flagged_items(book, period, world=world)
        """The items that wait for a verdict."""
        within = untold = happenings.within(period, world)
        for item in self.flagged[:top]:
            # An incident of those same lines would tell them twice.
            same = happenings.within(book.period(item.start, item.end), world, item.speaker)
            untold = np.setdiff1d(untold, same[happenings.is_incident[same]], True)
        notable = happenings.top(untold, top, skip)
        self.top = list(zip(notable, quotes(book, notable, lines), strict=True))
        """Each with a few of its lines."""
        self.events, self.types = len(happenings.listed(period, world)), happenings.counts(within)
        self.present = book.people.present(period, world)
        self.messages = sum(row["messages"] for row in self.present)
        self.new = book.people.trends(self.present, period)["new"]


def latest_chat(book: Logbook, world: str = "") -> Period:
    """The last week with chat, or up to a month if it has little, and what was logged in the week after."""
    whole, logged = book.whole, book.happenings.times(world)
    if not len(said := book.said_at(world=world)[-_ENOUGH_CHAT:]):
        return whole
    week_ago, month_ago, in_a_week = (whole.shifted(int(said[-1]), days) for days in (-6, -29, 7))
    first = said[said >= month_ago].min(initial=week_ago)
    last = logged[logged < in_a_week].max(initial=said[-1])
    return whole.days(max(int(first), whole.start), int(last))


def neighbours(whole: Period, period: Period, *times: np.ndarray) -> tuple[Period | None, Period | None]:
    """As many days before it, and after it, from the nearest that holds one of these sorted times."""
    before, after = [], []
    for usual in (one[whole.rows(one)] for one in times):
        first, last = np.searchsorted(usual, [period.start, period.end])
        before += usual[max(first - 1, 0) : first].tolist()
        after += usual[last : last + 1].tolist()
    more = min(max(period.whole_days - 1, 0), whole.whole_days)
    return (
        period.days(max(period.shifted(max(before), -more), whole.start), max(before)) if before else None,
        period.days(min(after), min(period.shifted(min(after), more), whole.end - 1)) if after else None,
    )


def is_public(line: Row) -> bool:
    return not line["recipient"] and line["channel"] != ADMIN_CHANNEL


_MOST_READ, _MOST_WEIGHED = 3000, 60
_SHORTEST_CUE = 3
# A line of so few characters says little by itself.
_A_WORD = 7
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NO_CUES = {"the", "and", "you", "for", "player"}
_SPOKEN_AS = {"death": ("die", "dead", "kill"), "kill": ("die", "dead")}


def quotes(book: Logbook, happenings: Sequence[Happening], count: int) -> list[list[Row]]:
    """The few lines that show what each was, chosen without a model so that a page of them is quick.

    For each, up to `count` different lines in time order: its players' own, and those that name it.
    The most telling has `place` 0.
    """
    if not count:
        return [[] for _ in happenings]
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
    span = book.messages.between(one.start - before, one.end + after + 1)
    world = book.worlds.index(one.world) if one.world in book.worlds else -1
    return span.start + np.flatnonzero(book.messages.world[span] == world)


def cues_in(line: Row, one: Happening) -> int:
    """How many words of the line start like an incident's words, or like an event's type and name."""
    called = words(f"{one.type} {one.name}")
    cues = [cue for cue in called if len(cue) >= _SHORTEST_CUE and cue not in _NO_CUES]
    return _held(line, one.words or [*cues, *_SPOKEN_AS.get(one.type, ())])


def _held(line: Row, cues: Sequence[str]) -> int:
    said = " " + " ".join(words(line["text"])) + " "
    # In a script without spaces, a word may start anywhere.
    sought = (cue if _UNSPACED.match(cue) else f" {cue}{' ' * (len(cue) < _SHORTEST_CUE)}" for cue in cues)
    return sum(cue in said for cue in sought)


def _candidates(book: Logbook, one: Happening) -> np.ndarray:
    reach = TALK_WINDOW if one.source == "event" else 0
    rows = rows_around(book, one, reach, reach)
    theirs = np.isin(book.messages.speaker[rows], [book.player_numbers.get(name, -1) for name in one.players])
    if one.source == "flood":
        return rows[theirs][:_MOST_READ]
    return rows[np.lexsort((abs(book.messages.time[rows] - one.start), ~theirs))[:_MOST_READ]]


def _telling(one: Happening, lines: list[Row], count: int) -> list[Row]:
    """`lines` come with the players' own and the nearest first."""
    forms = (form for player in one.players for form in name_forms(player, words).items())
    names, weighed = [word for word, match in forms if match != LOOSE], []
    if one.source == "flood":
        # What the player said in between is no part of it.
        copies = Counter([one.text, *(line["text"] for line in lines)])
        lines = [line for line in lines if copies[line["text"]] > 1] or lines
    # Private messages stay out of what gets passed around.
    for line in filter(is_public, lines):
        by_them, naming = line["speaker"] in one.players, bool(_held(line, names))
        signs = line["id"] in one.telling or line["text"] == one.text, cues_in(line, one), by_them
        if any(signs) or naming:
            weighed.append(((*signs, len(line["text"]) > _A_WORD, naming), line))
    chosen: dict[str, Row] = {}
    for _, line in sorted(weighed, key=lambda pair: pair[0], reverse=True):
        chosen.setdefault(line["text"].casefold(), line)
    placed = [line | {"place": place} for place, line in enumerate(list(chosen.values())[:count])]
    return sorted(placed, key=lambda line: line["row"])
