"""Who was there, who is new, and what is known of one player."""

from typing import TYPE_CHECKING

from worldchat.history.periods import Period
from worldchat.results.tables import Row, grouped, rows_of
from worldchat.times import microseconds

if TYPE_CHECKING:
    from worldchat.history.logbook import Logbook

IN_ABSENCE = ("ban", "unban", "pardon", "mute")
"""These befall players who are not there, too."""
_FEWEST_CONVERSATIONS = _LAST_LINES = 3
_NEW_FOR = microseconds("14d")
_SIGHTINGS = f"""
    SELECT speaker AS player, time, world, 1 AS messages, true AS there FROM chat UNION ALL
    SELECT unnest(participants), time, world, 0, lower(coalesce(type, '')) NOT IN {IN_ABSENCE} FROM events
"""
_THEN = "there AND time >= make_timestamptz($1::BIGINT) AND time < make_timestamptz($2::BIGINT)"
_HOURS = """
    UNION ALL SELECT player, world, 0, (least(epoch_us("end"), $2) - greatest(epoch_us(start), $1)) / 3.6e9
    FROM sessions WHERE epoch_us("end") > $1 AND epoch_us(start) < $2
"""
_ATTENDANCE = f"""
    SELECT player, sum(messages)::BIGINT AS messages, sum(hours) AS hours FROM (
        SELECT player, world, messages, 0::DOUBLE AS hours FROM ({_SIGHTINGS})
        WHERE {_THEN} {{hours}}
    ) WHERE player != '' AND $3 IN ('', world) GROUP BY player ORDER BY 2 DESC, 3 DESC, 1
"""
# A stray stamp counts only for a player who has no other.
_SEEN = f"""
    SELECT player, coalesce(min(time) FILTER (usual), min(time)) AS first_seen,
        coalesce(max(time) FILTER (usual), max(time)) AS last_seen
    FROM (SELECT *, {_THEN} AS usual FROM ({_SIGHTINGS})) GROUP BY player
"""


class People:
    def __init__(self, book: "Logbook") -> None:
        self._book = book
        seen = rows_of(book.query(_SEEN, book.whole.start, book.whole.end))
        listed = book.results.rows("players")
        trends = {row["player"]: row.get("trend") for row in listed}
        self.estimated = any(row["estimated"] for row in listed)
        """Whether some players' hours come from their chat, for want of joins and leaves."""
        self.seen = {row["player"]: row | {"trend": trends.get(row["player"])} for row in seen}
        """Each player's `first_seen`, `last_seen` and `trend`."""
        self._everyone = self._count(book.whole, "")

    @property
    def everyone(self) -> list[Row]:
        return self.present(self._book.whole)

    def present(self, period: Period, world: str = "") -> list[Row]:
        """Those who were there, with their `messages`, `hours` and `events` then. The most talkative first."""
        book, listed = self._book, self._book.happenings.listed(period, world)
        rows = self._everyone if period == book.whole and not world else self._count(period, world)
        events = book.happenings.by_player(listed)
        return [row | {"events": events[book.player_numbers[row["player"]]]} for row in rows]

    def _count(self, period: Period, world: str) -> list[Row]:
        sql = _ATTENDANCE.format(hours=_HOURS if "sessions" in self._book.views else "")
        rows = rows_of(self._book.query(sql, period.start, period.end, world))
        return [row | self.seen[row["player"]] for row in rows if row["player"] in self.seen]

    def trends(self, present: list[Row], period: Period) -> dict[str, list[Row]]:
        """Those of them who were `new`, were `fading` or have been `gone` since, in these dates. The latest first."""
        whole = self._book.whole
        # Where the logs begin everybody is seen for the first time, and may have played for years.
        lately = max(whole.shifted(whole.start, 1), min(period.end, whole.end) - _NEW_FOR)
        since = period.start if period.start > whole.start else lately
        new = (row for row in present if row["first_seen"] >= since)
        left = (row for row in present if row["last_seen"] < period.end)
        by_trend = grouped(sorted(left, key=lambda row: -row["last_seen"]), "trend")
        return {
            "new": sorted(new, key=lambda row: -row["first_seen"]),
            # Fading is judged by the logs' last weeks alone.
            "fading": by_trend.get("fading", []) if period.end >= whole.end else [],
            "gone": by_trend.get("gone", []),
        }

    def last_lines(self, players: list[Row]) -> dict[str, list[Row]]:
        sql = f"SELECT unnest(max(row, {_LAST_LINES})) FROM chat WHERE speaker IN ? GROUP BY speaker"
        rows = self._book.query(sql, [row["player"] for row in players])[0].to_pylist() if players else []
        return grouped(self._book.lines(rows), "speaker")

    def sessions(self, player: str) -> list[Period]:
        """The latest first."""
        sql = "SELECT * FROM sessions WHERE player = ? ORDER BY start DESC"
        rows = rows_of(self._book.query(sql, player)) if "sessions" in self._book.views else []
        return [self._book.period(row["start"], row["end"]) for row in rows]

    def shown_lines(self, players: list[str]) -> dict[tuple[str, str], list[Row]]:
        """The messages that show a player in a role, or as a `bot`, under the player and what they show."""
        sql = "SELECT *, player AS speaker FROM shown WHERE list_contains(?::VARCHAR[], player) ORDER BY time"
        lines = rows_of(self._book.query(sql, players)) if "shown" in self._book.views else []
        return grouped(lines, "player", "shows")

    def role_leaders(self, count: int, ranking: list[Row] | None = None) -> dict[str, list[Row]]:
        """Each role's first players, among those who take it repeatedly and more than the server's average."""
        ranking = self._book.results.rows("player_roles") if ranking is None else ranking
        bots = {row["player"] for row in self._book.results.rows("bots")}
        rows = (row for row in ranking if row["share"] > row["average"] and row["player"] not in bots)
        by_role = grouped((row for row in rows if row["conversations"] >= _FEWEST_CONVERSATIONS), "role")
        return {role: rows[:count] for role, rows in by_role.items()}
