"""How notable each happening is: a sum of surprises, in bits, at its rarity, its size and the talk around it."""

from typing import NamedTuple

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import narrow
from worldchat.times import microseconds

TALK_WINDOW = microseconds("2min")
SAME_EPISODE = microseconds("5min")
# Two rivals need time to find each other again.
_SAME_FEUD = microseconds("15min")
_SAME_LAG = microseconds("30min")
SANCTIONS = ("ban", "mute", "kick", "pardon", "unban")
# In bits. What a moderator acts on gains some, and the everyday comes only after all else.
URGENT, EVERYDAY = 6, -100
URGENCY = dict.fromkeys(SANCTIONS, 2 * URGENT) | {"ban": 3 * URGENT, "flood": URGENT}
URGENCY |= dict.fromkeys(["advancement", "death", "break", "build", "container", "trade"], EVERYDAY)
URGENCY |= dict.fromkeys(["talk like trades", "talk like deaths"], EVERYDAY) | {"lag": 2 * EVERYDAY}
LagRuns = dict[int, np.ndarray]


class Runs(NamedTuple):
    """For each event the positions at which its run begins and ends, and how many that run has."""

    first: np.ndarray
    last: np.ndarray
    length: np.ndarray


def find_runs(events: Events, joinable: np.ndarray) -> Runs:
    """Runs of `joinable` events of one type, world and set of players, each within minutes of the last."""
    # The sum of a random number for each player tells sets of players apart, in any order.
    players = events.participants.max(initial=0) + 1
    marks = np.random.default_rng(0).integers(1 << 63, size=players, dtype=np.uint64)
    totals = np.append(np.uint64(0), np.cumsum(marks[events.participants]))
    keys = (np.diff(totals[events.offsets]), events.world, events.type, np.cumsum(~joinable) * ~joinable)
    order = np.lexsort(keys)
    opens = np.ones(len(events), bool)
    opens[1:] = np.diff(events.time[order]) > np.where(events.party[order[1:]] == 2, _SAME_FEUD, SAME_EPISODE)
    for key in keys:
        opens[1:] |= np.diff(key[order]) != 0
    of = np.empty(len(events), np.int64)
    of[order] = np.cumsum(opens) - 1
    return Runs(*(narrow(own[of]) for own in (order[opens], order[np.roll(opens, -1)], np.bincount(of))))


def lag_runs(events: Events, rows: np.ndarray, is_lag: np.ndarray, only_near: bool) -> LagRuns:
    """The lag among `rows` under the first of each run: what is near in time, or has no other row between."""
    places = np.flatnonzero(is_lag[rows])
    order = np.argsort(events.world[rows[places]], kind="stable")
    lag, others = rows[places[order]], (places - np.arange(len(places)))[order]
    apart = (np.diff(events.time[lag]) > _SAME_LAG) & (only_near | (np.diff(others) > 0))
    runs = np.split(lag, np.flatnonzero(apart | (np.diff(events.world[lag]) != 0)) + 1)
    return {int(run[0]): run for run in runs if len(run)}


def talk_around(events: Events, end: np.ndarray, messages: Messages) -> tuple[np.ndarray, np.ndarray]:
    """The messages around each event: all those of its world, and those of its own players."""
    talk, by_players = np.zeros((2, len(events)), np.int32)
    longest = (end - events.time).max(initial=0)
    for stretch in messages.stretches() if len(messages) else ():
        said = messages[stretch]
        reach = [said.time[0] - TALK_WINDOW - longest, said.time[-1] + TALK_WINDOW + 1]
        rows = np.arange(*np.searchsorted(events.time, reach))
        near = events[rows]
        first = np.searchsorted(said.time, near.time - TALK_WINDOW)
        last = np.searchsorted(said.time, end[rows] + TALK_WINDOW, "right")
        talk[rows] += count_between(said.world, near.world, first, last)
        owner = np.repeat(np.arange(len(rows)), near.party)
        each = count_between(said.speaker, near.participants, first[owner], last[owner])
        by_players[rows] += np.bincount(owner, each, len(rows)).astype(np.int32)
    return talk, by_players


def surprise(values: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """In bits, how seldom the counts at the positions `pool` match or pass each of them."""
    return np.log2(max(len(pool), 1) / at_least(values, values[pool]).clip(1), dtype=np.float32)


def at_least(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each count, how many of `among` match or pass it."""
    return np.bincount(among, minlength=values.max(initial=0) + 1)[::-1].cumsum()[::-1][values]


def count_between(codes: np.ndarray, wanted: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """How often each wanted code occurs in codes[first:last]."""
    order, step = np.argsort(codes, kind="stable"), len(codes) + 1
    keys, base = codes[order].astype(np.int64) * step + order, wanted.astype(np.int64) * step
    return np.searchsorted(keys, base + last) - np.searchsorted(keys, base + first)
