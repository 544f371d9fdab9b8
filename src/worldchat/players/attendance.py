"""What the sessions add up to: each player's hours, who is new or fading, and who plays with whom."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from worldchat.corpus import ragged
from worldchat.corpus.ragged import distinct, run_starts
from worldchat.logs.schema import TIME
from worldchat.players.sessions import Sessions, Sightings, Stays
from worldchat.times import microseconds

SESSIONS = pa.schema({"player": "string", "start": TIME, "end": TIME, "world": "string", "estimated": "bool"})
SESSIONS = SESSIONS.append(pa.field("messages", "int64"))
_HOUR, _DAY = microseconds("1h"), microseconds("1d")
_PERIOD = 14 * _DAY
_REGULAR_DAYS = 3
_COMPANIONS = 20
_PAIRS_AT_ONCE = 1 << 22
# A stray stamp counts only for a player who has no other. To fade is to play under a third as much as before.
_PLAYERS = f"""
    SELECT name AS player, make_timestamptz(min(start) FILTER (usual)) AS first_seen,
        make_timestamptz(max(last_seen) FILTER (usual)) AS last_seen, count(*) AS sessions,
        sum(stop - start) / {_HOUR} AS hours, sum(messages)::BIGINT AS messages,
        2 * sum((stop - start) * estimated::INT) > sum(stop - start) AS estimated,
        count(DISTINCT local::DATE) FILTER (usual) AS days,
        CASE WHEN $now - $recent < {_DAY} THEN NULL
            WHEN epoch_us(first_seen) > $recent AND epoch_us(first_seen) <= $now THEN 'new'
            WHEN count(DISTINCT local::DATE) FILTER (start >= $earlier AND start < $recent) >= {_REGULAR_DAYS}
                AND 3 * sum(greatest(least(stop, $now) - greatest(start, $recent), 0))
                    < sum(greatest(least(stop, $recent) - greatest(start, $earlier), 0)) / 2 THEN 'fading'
            WHEN days >= {_REGULAR_DAYS} AND max(stop) FILTER (usual) < $earlier THEN 'gone' END AS trend
    FROM (SELECT *, "end" AS stop, start BETWEEN $first AND $now AS within,
        within OR NOT bool_or(within) OVER (PARTITION BY player) AS usual FROM sessions)
    GROUP BY name ORDER BY min(player)
"""


def session_table(sessions: Sessions, names: Sightings) -> pa.Table:
    players = pa.array(names.players, pa.string()).take(sessions.player)
    worlds = pa.array([world or None for world in names.worlds], pa.string()).take(sessions.room)
    times = (pa.array(time, TIME) for time in (sessions.start, sessions.end))
    return pa.table([players, *times, worlds, sessions.estimated, sessions.messages], schema=SESSIONS)


def player_table(sessions: Sessions, names: list[str], logs: tuple[int, int], timezone: str) -> pa.Table:
    """A row for each of these sessions' players. `logs` is the first and the last moment, without strays."""
    local = pc.local_timestamp(pa.array(sessions.start, pa.timestamp("us", timezone)))
    columns = {name: column for name, column in vars(sessions).items() if name != "stays"}
    table = pa.table(columns | {"name": pa.array(names, pa.string()).take(sessions.player), "local": local})
    period = min(_PERIOD, (logs[1] - logs[0]) // 4)
    values = {"first": logs[0], "now": logs[1], "recent": logs[1] - period, "earlier": logs[1] - 3 * period}
    with duckdb.connect(config={"threads": 1, "temp_directory": ""}) as database:
        database.register("sessions", table).execute("SET TimeZone = 'UTC'")
        return database.sql(_PLAYERS, params=values).to_arrow_table()


class TimeTogether:
    """The pairs of stays that share a room and some time."""

    def __init__(self, stays: Stays) -> None:
        order = np.lexsort((stays.start, stays.room))
        self._player, self._start, self._end = stays.player[order], stays.start[order], stays.end[order]
        room = np.cumsum(run_starts(stays.room[order]))
        starts = distinct(self._start)
        begins, ends = room * (len(starts) + 1) + np.searchsorted(starts, [self._start, self._end])
        # Each stay is paired with those that begin during it.
        self._later = (np.searchsorted(begins, ends) - np.arange(1, len(order) + 1)).clip(0)

    def __len__(self) -> int:
        return int(self._later.sum())

    def shared(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Two players and the microseconds that they share, some pairs at a time."""
        cuts = np.flatnonzero(run_starts(np.cumsum(self._later) // _PAIRS_AT_ONCE))
        for first, last in pairwise([*cuts, len(self._later)]):
            stays, later = np.arange(first, last), self._later[first:last]
            one, other = np.repeat(stays, later), ragged.ranges(stays + 1, stays + 1 + later)
            time = np.minimum(self._end[one], self._end[other]) - self._start[other]
            yield self._player[one], self._player[other], time


def companion_table(overlaps: Iterable[TimeTogether], names: list[str], hours: np.ndarray) -> pa.Table:
    """Each player's closest companions, by the time that they share. `hours` is each player's own."""
    shared = sparse.csr_array((len(names), len(names)), dtype=np.int64)
    for one, other, time in (pairs for some in overlaps for pairs in some.shared()):
        ends = np.minimum(one, other).astype(np.int32), np.maximum(one, other).astype(np.int32)
        shared += sparse.csr_array((time * (one != other), ends), shared.shape)
    shared += shared.T
    closest = [
        start + np.argsort(-shared.data[start:end], kind="stable")[:_COMPANIONS]
        for start, end in pairwise(shared.indptr)
    ]
    entries = np.concatenate([np.zeros(0, np.int64), *closest])
    player, together = np.searchsorted(shared.indptr, entries, "right") - 1, shared.data[entries] / _HOUR
    spelt = pa.array(names, pa.string())
    pairs = {"player": spelt.take(player), "companion": spelt.take(shared.indices[entries])}
    table = pa.table(pairs | {"hours": together, "share": together / np.maximum(hours[player], together)})
    return table.sort_by([("player", "ascending"), ("hours", "descending")])
