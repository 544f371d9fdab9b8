"""What logs tell more than once: in several lines of one log, or in two whose stamps and spellings differ."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs import ids
from worldchat.logs.cells import Column, flags, microseconds, whole, with_columns
from worldchat.times import MICROSECONDS

ORDERS = ("kick", "ban", "pardon", "mute")
# The lines that tell of one kick or ban come within so many seconds.
_ONE_ORDER = 10


def row_keys(rows: pa.Table) -> np.ndarray:
    """What names a row of a file in `Settled`. It is the same before and after settling."""
    return ids.with_time(rows["digest"].to_numpy(), rows["line"].to_numpy())


def wording(text: Column) -> np.ndarray:
    """A hash of each text's letters and digits, without case and colour codes. Without any, of all of it."""
    text = pc.utf8_lower(whole(text))
    letters = pc.replace_substring_regex(text, r"[§&][0-9a-fk-orx]|[^\pL\pN]", "")
    return ids.hash_text(pc.if_else(pc.equal(letters, ""), pc.utf8_trim_whitespace(text), letters))


def nearest(
    key: np.ndarray, time: np.ndarray, rows: np.ndarray, others: np.ndarray, reach: int
) -> np.ndarray:
    """For each of the `rows`, the one of the `others` with its key that is nearest in time and in reach, or -1."""
    found, both = np.full(len(rows), -1), np.concatenate([others, rows])
    order = np.lexsort((time[both], key[both]))
    if len(others):
        is_other = order < len(others)
        own, passed = both[order[~is_other]], np.cumsum(is_other)[~is_other]
        beside = both[order[is_other]][np.clip([passed - 1, passed], 0, len(others) - 1)]
        apart = np.where(key[beside] == key[own], np.abs(time[beside] - time[own]), reach + 1)
        best = np.take_along_axis(beside, apart.argmin(axis=0)[None], axis=0)[0]
        found[order[~is_other] - len(others)] = np.where(apart.min(axis=0) <= reach, best, -1)
    return found


def parties(events: pa.Table) -> np.ndarray:
    """A number for each event's world and participants."""
    names = pc.binary_join(events["participants"], "|")
    who = pc.binary_join_element_wise(events["world"].fill_null(""), names, "|")
    return whole(who).dictionary_encode().indices.to_numpy()


def of_type(events: pa.Table, *types: str) -> np.ndarray:
    return np.flatnonzero(flags(pc.is_in(events["type"], pa.array(types))))


def in_turn(party: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each of the rows that another of the same party follows, and that one."""
    rows = rows[np.argsort(party[rows], kind="stable")]
    same = np.diff(party[rows]) == 0
    return rows[:-1][same], rows[1:][same]


def without_repeats(events: pa.Table, seconds: dict[str, float]) -> pa.Table:
    """Takes the type off each event that repeats one so many seconds before it, and off the kick that a ban
    brings. Of the lines about one event the first stays, with who, why and where from whichever says so."""
    party, time = parties(events), microseconds(events)
    types = whole(events["type"]).dictionary_encode().indices.to_numpy()
    first = np.arange(len(events))
    for kind, reach in (dict.fromkeys(ORDERS, _ONE_ORDER) | seconds).items():
        # A join after a leave is no repeat, however soon it comes, nor is a ban after a pardon.
        pair = next((pair for pair in (("join", "leave"), ("ban", "pardon")) if kind in pair), (kind,))
        before, after = in_turn(party, of_type(events, *pair))
        again = (types[before] == types[after]) & np.isin(after, of_type(events, kind))
        again &= time[after] - time[before] <= reach * MICROSECONDS
        first[after[again]] = before[again]
    kicks = of_type(events, "kick")
    bans = nearest(party, time, kicks, of_type(events, "ban"), _ONE_ORDER * MICROSECONDS)
    first[kicks[bans >= 0]] = bans[bans >= 0]
    while (first[first] != first).any():
        first = first[first]
    columns = {"type": pc.if_else(first == np.arange(len(events)), whole(events["type"]), None)}
    # The game's words to the player count less than the moderator's own line, and a kick's less than a ban's.
    order = np.lexsort((-np.arange(len(events)), types == types[first], flags(events["by"].is_valid())))
    for name in ("by", "reason", "x", "y"):
        source, given = np.arange(len(events)), order[flags(events[name].is_valid())[order]]
        source[first[given]] = given
        columns[name] = whole(events[name]).take(source)
    return with_columns(events, **columns)
