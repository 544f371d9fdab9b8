"""What the sessions add up to: each player's hours, who is new or fading, and who plays with whom."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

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
_FADED = 1 / 3
_COMPANIONS = 20
_PAIRS_AT_ONCE = 1 << 22


def session_table(sessions: Sessions, names: Sightings) -> pa.Table:
    players = pa.array(names.players, pa.string()).take(sessions.player)
    worlds = pa.array([world or None for world in names.worlds], pa.string()).take(sessions.room)
    times = (pa.array(time, TIME) for time in (sessions.start, sessions.end))
    return pa.table([players, *times, worlds, sessions.estimated, sessions.messages], schema=SESSIONS)


def player_table(sessions: Sessions, names: list[str], logs: tuple[int, int], timezone: str) -> pa.Table:
    """A row for each of these sessions' players. `logs` is the first and the last moment, without strays."""
    opens = run_starts(sessions.player)
    first, number = np.flatnonzero(opens), np.cumsum(opens) - 1
    # A stray stamp counts only for a player who has no other.
    usual = (sessions.start >= logs[0]) & (sessions.start <= logs[1])
    usual |= ~np.logical_or.reduceat(usual, first)[number]
    first_seen = np.minimum.reduceat(np.where(usual, sessions.start, np.iinfo(np.int64).max), first)
    last = np.maximum.reduceat(np.arange(len(usual)) * usual, first)
    local = pc.local_timestamp(pa.array(sessions.start, pa.timestamp("us", timezone)))
    day = np.asarray(local.cast(pa.int64())) // _DAY

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(number, values, len(first))

    def hours(start: int, end: int) -> np.ndarray:
        return total(sessions.end.clip(start, end) - sessions.start.clip(start, end)) / _HOUR

    def days(among: np.ndarray) -> np.ndarray:
        keys = distinct(number[among] << 32 | (day[among] + (1 << 31)))
        return np.bincount(keys >> 32, minlength=len(first))

    period, end = min(_PERIOD, (logs[1] - logs[0]) // 4), logs[1]
    recent, earlier = end - period, end - 3 * period
    active, lengths = days(usual), sessions.end - sessions.start
    regular = days((sessions.start >= earlier) & (sessions.start < recent)) >= _REGULAR_DAYS
    trends = {
        "new": (first_seen > recent) & (first_seen <= end),
        "fading": regular & (hours(recent, end) < _FADED * hours(earlier, recent) / 2),
        "gone": (active >= _REGULAR_DAYS) & (sessions.end[last] < earlier),
    }
    trend = np.select([held & (period >= _DAY) for held in trends.values()], range(len(trends)), len(trends))
    return pa.table(
        {
            "player": pa.array(names, pa.string()).take(sessions.player[first]),
            "first_seen": pa.array(first_seen, TIME),
            "last_seen": pa.array(sessions.last_seen[last], TIME),
            "sessions": np.bincount(number),
            "hours": total(lengths) / _HOUR,
            "messages": total(sessions.messages).astype(np.int64),
            "estimated": 2 * total(lengths * sessions.estimated) > total(lengths),
            "days": active,
            "trend": pa.array([*trends, None], pa.string()).take(trend),
        }
    )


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
