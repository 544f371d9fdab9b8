"""Who was there, who is new, and what is known of one player."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.encoding import number_names
from worldchat.history.happenings import Happenings
from worldchat.history.logbook import Logbook, Row
from worldchat.history.periods import Period
from worldchat.results.parquet import read_parquet
from worldchat.results.tables import rows_of
from worldchat.times import microseconds

_HOUR = microseconds("1h")
_FEWEST_CONVERSATIONS = 3
_SESSION = pa.schema({"player": pa.string(), "start": pa.int64(), "end": pa.int64(), "world": pa.string()})


@dataclass(frozen=True)
class Attendance:
    """Figures for each player's number, and the numbers of those who were there."""

    messages: np.ndarray
    events: np.ndarray
    hours: np.ndarray
    present: np.ndarray
    """The most talkative first."""
    new: np.ndarray
    """The newest first."""


class People:
    def __init__(self, book: Logbook, happenings: Happenings) -> None:
        self._book, self._happenings = book, happenings
        self.first_seen = np.full(len(book.players), np.iinfo(np.int64).max)
        self.last_seen = np.full(len(book.players), np.iinfo(np.int64).min)
        logged = happenings.is_event[happenings.owner]
        self._saw(happenings.all.participants[logged], happenings.all.time[happenings.owner[logged]])
        for stretch in book.messages.stretches():
            self._saw(book.messages.speaker[stretch], book.messages.time[stretch])
        self.has_sessions = book.results.sessions.exists()
        sessions = _SESSION.empty_table()
        if self.has_sessions:
            sessions = read_parquet(
                book.results.sessions, _SESSION.names, read_dictionary=["player", "world"]
            )
        self._player = number_names(sessions["player"], dict(book.player_numbers))
        self._world = number_names(sessions["world"], {name: n for n, name in enumerate(book.worlds)})
        self._start, self._end = (
            sessions[end].cast(pa.timestamp("us", "UTC")).cast(pa.int64()).to_numpy()
            for end in ("start", "end")
        )

    def attendance(self, period: Period, world: str = "") -> Attendance:
        return self._overall if period == self._book.whole and not world else self._count(period, world)

    @cached_property
    def _overall(self) -> Attendance:
        return self._count(self._book.whole, "")

    def _count(self, period: Period, world: str) -> Attendance:
        book, happenings, players = self._book, self._happenings, len(self._book.players)
        span, messages = period.rows(book.messages.time), np.zeros(players, np.int64)
        for stretch in book.messages.stretches():
            said = book.messages[max(stretch.start, span.start) : min(stretch.stop, span.stop)]
            speakers = said.speaker[said.world == book.worlds.index(world)] if world else said.speaker
            messages += np.bincount(speakers, minlength=players)
        rows, logged = happenings.within(period, world), np.zeros(len(happenings.all), bool)
        logged[rows] = happenings.is_event[rows]
        took_part, events = (
            np.bincount(happenings.all.participants[chosen.take(happenings.owner)], minlength=players)
            for chosen in (logged, logged & ~happenings.routine)
        )
        during = (self._end > period.start) & (self._start < period.end) & (self._player < players)
        if world:
            during &= self._world == book.worlds.index(world)
        lengths = self._end[during].clip(max=period.end) - self._start[during].clip(min=period.start)
        hours = np.bincount(self._player[during], lengths / _HOUR, players)
        there = (messages > 0) | (hours > 0) | (took_part > 0)
        if "" in book.player_numbers:
            there[book.player_numbers[""]] = False
        present = np.flatnonzero(there)
        present = present[np.lexsort((-events[present], -hours[present], -messages[present]))]
        new = present[self.first_seen[present] >= period.start]
        return Attendance(
            messages, events, hours, present, new[np.argsort(-self.first_seen[new], kind="stable")]
        )

    def rows(self, attendance: Attendance, numbers: np.ndarray) -> list[Row]:
        figures = {name: getattr(attendance, name) for name in ("messages", "events", "hours")}
        figures |= {"first_seen": self.first_seen, "last_seen": self.last_seen}
        return [
            {"player": self._book.players[number]}
            | {name: own[number].item() for name, own in figures.items()}
            for number in numbers.tolist()
        ]

    def sessions(self, player: str) -> list[Period]:
        """The latest first."""
        own = np.flatnonzero(self._player == self._book.player_numbers[player])
        return [
            Period(int(self._start[at]), int(self._end[at]) + 1, self._book.whole.timezone)
            for at in own[np.argsort(-self._start[own], kind="stable")]
        ]

    @property
    def estimated(self) -> bool:
        """Whether some players' hours come from their chat, for want of joins and leaves."""
        table = self._book.table("players")
        return bool(len(table) and pc.any(table["estimated"]).as_py())

    def _saw(self, players: np.ndarray, times: np.ndarray) -> None:
        np.minimum.at(self.first_seen, players, times)
        np.maximum.at(self.last_seen, players, times)


def shown_lines(book: Logbook, players: list[str]) -> dict[tuple[str, str], list[Row]]:
    """The messages that show a player in a role, or as a `bot`, under the player and what they show."""
    lines: dict[tuple[str, str], list[Row]] = {}
    if "shown" in book.views:
        sql = "SELECT *, player AS speaker FROM shown WHERE list_contains(?::VARCHAR[], player) ORDER BY time"
        for line in rows_of(book.query(sql, players)):
            lines.setdefault((line["player"], line["shows"]), []).append(line)
    return lines


def role_leaders(book: Logbook, count: int) -> dict[str, list[Row]]:
    """Each role's first players, among those who take it repeatedly and more than the server's average."""
    table, leaders = book.table("player_roles"), dict[str, list[Row]]()
    if len(table):
        above = (pc.field("rank") <= count) & (pc.field("share") > pc.field("average"))
        above &= pc.field("conversations") >= _FEWEST_CONVERSATIONS
        for row in rows_of(table.filter(above)):
            leaders.setdefault(row["role"], []).append(row)
    return leaders
