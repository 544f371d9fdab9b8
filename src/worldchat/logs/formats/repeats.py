"""What logs tell more than once: in several lines of one log, or in two whose stamps and spellings differ."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs import ids
from worldchat.logs.cells import Column, flags, microseconds, whole, with_columns
from worldchat.logs.formats.matching import among
from worldchat.times import MICROSECONDS

ORDERS = ("kick", "ban", "pardon", "mute")
# The lines that tell of one kick or ban come within so many seconds.
_ONE_ORDER = 10


def wording(text: Column) -> np.ndarray:
    """A hash of each text's letters and digits, without case and colour codes. Without any, of all of it."""
    text = pc.utf8_lower(whole(text))
    letters = pc.replace_substring_regex(text, r"[§&][0-9a-fk-orx]|[^\pL\pN]", "")
    return ids.hash_text(pc.if_else(pc.equal(letters, ""), pc.utf8_trim_whitespace(text), letters))


def nearest(key: np.ndarray, time: np.ndarray, others: np.ndarray, reach: int) -> np.ndarray:
    """For each row, the one of the `others` (a mask) with its key that is nearest in time and in reach, or -1."""
    order = np.lexsort((~others, time, key))
    if not len(candidates := order[others[order]]):
        return np.full(len(key), -1)
    passed = np.cumsum(others[order])[np.argsort(order)]
    beside = candidates[np.clip([passed - 1, passed], 0, len(candidates) - 1)]
    apart = np.where(key[beside] == key, np.abs(time[beside] - time), reach + 1)
    return np.where(apart.min(axis=0) <= reach, np.choose(apart.argmin(axis=0), beside), -1)


def parties(events: pa.Table) -> np.ndarray:
    """A number for each event's world and participants."""
    names = pc.binary_join(events["participants"], "|")
    who = pc.binary_join_element_wise(events["world"].fill_null(""), names, "|")
    return whole(who).dictionary_encode().indices.to_numpy()


def in_turn(key: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each of the chosen rows that another with the same key follows, and that one."""
    rows = np.flatnonzero(chosen)[np.argsort(key[chosen], kind="stable")]
    same = np.diff(key[rows]) == 0
    return rows[:-1][same], rows[1:][same]


def without_repeats(events: pa.Table, seconds: dict[str, float]) -> pa.Table:
    """Takes the type off each event that repeats one so many seconds before it, and off the kick that a ban
    brings. Of the lines about one event the first stays, with who, why and where from whichever says so."""
    party, time, types, rows = parties(events), microseconds(events), events["type"], np.arange(len(events))
    ban = nearest(party, time, among(types, "ban"), _ONE_ORDER * MICROSECONDS)
    first = np.where(among(types, "kick") & (ban >= 0), ban, rows)
    for kind, reach in (dict.fromkeys(ORDERS, _ONE_ORDER) | seconds).items():
        # A join after a leave is no repeat, however soon it comes, nor is a ban after a pardon.
        pair = next((pair for pair in (("join", "leave"), ("ban", "pardon")) if kind in pair), (kind,))
        (before, after), is_kind = in_turn(party, among(types, *pair)), among(types, kind)
        again = is_kind[before] & is_kind[after] & (time[after] - time[before] <= reach * MICROSECONDS)
        again &= first[after] == after
        first[after[again]] = before[again]
    while (first[first] != first).any():
        first = first[first]
    columns = {"type": pc.if_else(first == rows, whole(types), None)}
    # The game's words to the player count less than the moderator's own line, and a kick's less than a ban's.
    order = np.lexsort((-rows, flags(pc.equal(types, types.take(first))), flags(events["by"].is_valid())))
    for name in ("by", "reason", "x", "y"):
        source, given = rows.copy(), order[flags(events[name].is_valid())[order]]
        source[first[given]] = given
        columns[name] = whole(events[name]).take(source)
    return with_columns(events, **columns)
