"""Who was there, who is new, and what is known of one player."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from worldchat.history.happenings import COMING_AND_GOING
from worldchat.history.periods import Period
from worldchat.results.tables import Row, grouped, rows_of

if TYPE_CHECKING:
    from worldchat.history.logbook import Logbook

_FEWEST_CONVERSATIONS = 3
_SIGHTINGS = f"""
    SELECT speaker AS player, epoch_us(time) AS time, world, 1 AS messages, 0 AS events FROM chat UNION ALL
    SELECT unnest(list_distinct(participants)), epoch_us(time), world, 0,
        (coalesce(type, '') NOT IN {COMING_AND_GOING})::INT FROM events
"""
_HOURS = """
    UNION ALL SELECT player, world, 0, 0, (least(epoch_us("end"), $2) - greatest(epoch_us(start), $1)) / 3.6e9
    FROM sessions WHERE epoch_us("end") > $1 AND epoch_us(start) < $2
"""
_ATTENDANCE = f"""
    SELECT player, sum(messages)::BIGINT AS messages, sum(hours) AS hours, sum(events)::BIGINT AS events FROM (
        SELECT player, world, messages, events, 0::DOUBLE AS hours FROM ({_SIGHTINGS})
        WHERE time >= $1 AND time < $2 {{hours}}
    ) WHERE player != '' AND $3 IN ('', world) GROUP BY player ORDER BY 2 DESC, 3 DESC, 4 DESC, 1
"""
# A stray stamp counts only for a player who has no other.
_SEEN = f"""
    SELECT player, coalesce(min(time) FILTER (usual), min(time)) AS first_seen,
        coalesce(max(time) FILTER (usual), max(time)) AS last_seen
    FROM (SELECT *, time >= $1 AND time < $2 AS usual FROM ({_SIGHTINGS})) GROUP BY player
"""


class People:
    def __init__(self, book: "Logbook") -> None:
        self._book = book
        seen = rows_of(book.query(_SEEN, book.whole.start, book.whole.end))
        self.seen = {row["player"]: row for row in seen}
        """Each player's `first_seen` and `last_seen`."""
        self.everyone = self._count(book.whole, "")

    def present(self, period: Period, world: str = "") -> list[Row]:
        """Those who were there, with their `messages`, `hours` and `events` then. The most talkative first."""
        return self.everyone if period == self._book.whole and not world else self._count(period, world)

    def _count(self, period: Period, world: str) -> list[Row]:
        sql = _ATTENDANCE.format(hours=_HOURS if "sessions" in self._book.views else "")
        rows = rows_of(self._book.query(sql, period.start, period.end, world))
        return [row | self.seen[row["player"]] for row in rows if row["player"] in self.seen]

    def sessions(self, player: str) -> list[Period]:
        """The latest first."""
        sql = "SELECT * FROM sessions WHERE player = ? ORDER BY start DESC"
        rows = rows_of(self._book.query(sql, player)) if "sessions" in self._book.views else []
        return [replace(self._book.whole, start=row["start"], end=row["end"] + 1) for row in rows]

    @cached_property
    def estimated(self) -> bool:
        """Whether some players' hours come from their chat, for want of joins and leaves."""
        return any(row["estimated"] for row in self._book.results.rows("players"))

    def shown_lines(self, players: list[str]) -> dict[tuple[str, str], list[Row]]:
        """The messages that show a player in a role, or as a `bot`, under the player and what they show."""
        sql = "SELECT *, player AS speaker FROM shown WHERE list_contains(?::VARCHAR[], player) ORDER BY time"
        lines = rows_of(self._book.query(sql, players)) if "shown" in self._book.views else []
        return grouped(lines, "player", "shows")

    def role_leaders(self, count: int) -> dict[str, list[Row]]:
        """Each role's first players, among those who take it repeatedly and more than the server's average."""
        rows = (row for row in self._book.results.rows("player_roles") if row["share"] > row["average"])
        rows = (row for row in rows if row["conversations"] >= _FEWEST_CONVERSATIONS and row["rank"] <= count)
        return grouped(rows, "role")


def newcomers(present: list[Row], period: Period) -> list[Row]:
    """The newest first."""
    new = (row for row in present if row["first_seen"] >= period.start)
    return sorted(new, key=lambda row: -row["first_seen"])
