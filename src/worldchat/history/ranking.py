"""How notable each happening is: a sum of surprises, in bits, at its rarity, its size and the talk around it."""

from dataclasses import dataclass

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.times import microseconds

TALK_WINDOW = microseconds("2min")
SAME_EPISODE = microseconds("5min")
# Talk near an event is often about something else, so it counts for less than what the log states.
_TALK_WEIGHT = 0.5


@dataclass(frozen=True)
class Runs:
    """Events of one type, world and set of players, each within minutes of the last, as in a feud."""

    of: np.ndarray
    """Each event's run."""
    length: np.ndarray
    first: np.ndarray
    """The position of each run's first event."""
    last: np.ndarray


def find_runs(events: Events, joinable: np.ndarray) -> Runs:
    """`events` are in time order. Those that are not `joinable` stand alone."""
    # The sum of a random number for each player tells sets of players apart, in any order.
    marks = np.random.default_rng(0).integers(
        1 << 63, size=events.participants.max(initial=0) + 1, dtype=np.uint64
    )
    totals = np.append(np.uint64(0), np.cumsum(marks[events.participants]))
    keys = (np.diff(totals[events.offsets]), events.world, events.type, np.cumsum(~joinable) * ~joinable)
    order = np.lexsort(keys)
    opens = np.ones(len(events), bool)
    opens[1:] = np.diff(events.time[order]) > SAME_EPISODE
    for key in keys:
        opens[1:] |= np.diff(key[order]) != 0
    of = np.empty(len(events), np.int64)
    of[order] = np.cumsum(opens) - 1
    return Runs(of, np.bincount(of), order[opens], order[np.roll(opens, -1)])


def talk_around(events: Events, end: np.ndarray, messages: Messages) -> tuple[np.ndarray, np.ndarray]:
    """The messages around each event: all those of its world, and those of its own players."""
    owner = np.repeat(np.arange(len(events)), events.party)
    talk, own = np.zeros(len(events), np.int64), np.zeros(len(owner), np.int64)
    for stretch in messages.stretches():
        time = messages.time[stretch]
        first = np.searchsorted(time, events.time - TALK_WINDOW)
        last = np.searchsorted(time, end + TALK_WINDOW, "right")
        near = np.flatnonzero(first < last)
        talk[near] += count_between(messages.world[stretch], events.world[near], first[near], last[near])
        seats = np.flatnonzero((first < last)[owner])
        near = owner[seats]
        own[seats] += count_between(
            messages.speaker[stretch], events.participants[seats], first[near], last[near]
        )
    return talk, np.bincount(owner, own, len(events))


def notability(
    as_rare: np.ndarray,
    party: np.ndarray,
    repeats: np.ndarray,
    talks: tuple[np.ndarray, ...],
    pool: np.ndarray,
) -> np.ndarray:
    """`pool` are the positions to compare with, and `as_rare` says how many of those are of each one's kind."""
    total = max(len(pool), 1)

    def surprise(values: np.ndarray) -> np.ndarray:
        return np.log2(total / at_least(values, values[pool]).clip(1))

    talk = np.mean([surprise(talk) for talk in talks], axis=0)
    return np.log2(total / as_rare.clip(1)) + surprise(party) + np.log2(repeats) + _TALK_WEIGHT * talk


def at_least(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each value, how many of `among` match or pass it."""
    return len(among) - np.searchsorted(np.sort(among), values)


def count_between(codes: np.ndarray, wanted: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """How often each wanted code occurs in codes[first:last]."""
    order, step = np.argsort(codes, kind="stable"), len(codes) + 1
    keys, base = codes[order].astype(np.int64) * step + order, wanted.astype(np.int64) * step
    return np.searchsorted(keys, base + last) - np.searchsorted(keys, base + first)
