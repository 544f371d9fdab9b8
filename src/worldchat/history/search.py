"""Finds messages by their words, player, dates, world and region."""

import re

import numpy as np

from worldchat.errors import WorldchatError
from worldchat.history.logbook import Logbook
from worldchat.history.periods import Period

_TERM = re.compile(r'(?<!\S)"([^"]*[^"\s][^"]*)"(?!\S)|(\S+)')
_MOST_TERMS = 20
_HOLDS = "contains(lower(text), lower(?))"
_HOLDS_WHOLE = r"regexp_matches(lower(text), '(^|[^\pL\pN])' || regexp_escape(lower(?)) || '($|[^\pL\pN])')"


def terms_of(typed: str) -> list[tuple[str, bool]]:
    """Each word or quoted phrase, and whether it was quoted. A quoted one must stand as whole words."""
    terms = [(phrase.strip() or word, bool(phrase)) for phrase, word in _TERM.findall(typed)]
    return list(dict.fromkeys(terms))


def find_messages(
    book: Logbook, period: Period, words: str = "", player: str = "", world: str = ""
) -> np.ndarray:
    """The positions of the messages that hold all the words, in any letter case."""
    span = period.rows(book.messages.time)
    kept = np.ones(span.stop - span.start, bool)
    if player:
        kept &= book.messages.speaker[span] == book.player_numbers[player]
    if world:
        kept &= book.messages.world[span] == book.worlds.index(world)
    if terms := terms_of(words):
        holding = np.zeros_like(kept)
        holding[_holding(book, period, terms) - span.start] = True
        kept &= holding
    return span.start + np.flatnonzero(kept)


def find_message(book: Logbook, wanted: str, time: int | None = None) -> int | None:
    """The position of the message with this id. Its time, if known, spares a pass over all ids."""
    sql, rows = "SELECT row FROM chat WHERE id = ?", []
    if time is not None and book.whole.start <= time < book.whole.end:
        rows = book.query(f"{sql} AND time = make_timestamptz(?)", wanted, time)["row"].to_pylist()
    return next(iter(rows or book.query(sql, wanted)["row"].to_pylist()), None)


def context(book: Logbook, row: int, reach: int) -> np.ndarray:
    """A message with `reach` more of its world on each side."""
    rows = np.flatnonzero(book.messages.world == book.messages.world[row])
    at = int(np.searchsorted(rows, row))
    return rows[max(at - reach, 0) : at + reach + 1]


def _holding(book: Logbook, period: Period, terms: list[tuple[str, bool]]) -> np.ndarray:
    # The longest is likely the rarest, and spares the others most of their work.
    terms = sorted(terms, key=lambda term: -len(term[0]))
    if len(terms) > _MOST_TERMS:
        raise WorldchatError(f'A search takes {_MOST_TERMS} words at most. Put a long phrase "in quotes".')
    tests = [(_HOLDS, term) for term, _ in terms] + [(_HOLDS_WHOLE, term) for term, whole in terms if whole]
    sql = "SELECT row FROM chat WHERE time >= make_timestamptz(?) AND time < make_timestamptz(?) AND "
    sql += " AND ".join(test for test, _ in tests)
    return np.asarray(book.query(sql, period.start, period.end, *(term for _, term in tests))["row"])
