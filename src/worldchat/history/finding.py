"""The lines that answer a question in the asker's own words, ranked by meaning and by words together."""

import re
from dataclasses import dataclass

import numpy as np

from worldchat.descriptions.meanings import Meanings
from worldchat.history.logbook import Logbook, terms_of
from worldchat.history.periods import Period
from worldchat.times import to_text
from worldchat.wording import word_pattern

# What a question is made of, besides what it asks for.
_FILLERS = re.compile(
    "a|about|all|an|and|any|anybody|anyone|anything|are|as|at|be|been|being|by|can|did|do|does|each|for|from|had"
    "|has|have|how|i|if|in|is|it|its|lines?|me|messages?|my|of|on|or|others?|our|people|players?|said|says?"
    "|somebody|someone|something|talk|talking|that|the|their|them|there|they|this|to|was|we|were|what|when"
    "|where|which|who|whom|whose|why|with|you|your"
)
_ENDING = re.compile(r"(?<=\w{3})(?:(?<=(\w))\1)?(?:ing|ed)$|(?<=\w\w[^s])s$")
# Added to a cosine: for holding all the words that matter, and for the share of them that a line holds.
_ALL_WORDS, _SOME_WORDS = 1.0, 0.3
_CLOSE, _MOST_CLOSE = 0.4, 200


@dataclass(frozen=True)
class Found:
    rows: np.ndarray
    """Best first: all that hold the words as typed, and those that are close."""
    scores: np.ndarray
    literal: np.ndarray
    """Whether each holds the words as typed."""
    marked: list[str]
    """The words that matter, and their stems."""
    note: str
    """Says so if some lines were searched by words alone."""


def find_lines(book: Logbook, meanings: Meanings | None, period: Period, asked: str, **filters: str) -> Found:
    """Words in quotes must stand in every line. `filters` are those of `Logbook.search`. Ties go to the newest."""
    terms = terms_of(asked)
    rows = book.search(period, " ".join(f'"{term}"' for term, quoted in terms if quoted), **filters)
    literal = np.isin(rows, book.search(period, asked, **filters))
    words = [word for term, quoted in terms if not quoted and (word := term.lower().strip(",.?!;:()"))]
    words = [word for word in words if not _FILLERS.fullmatch(word)] or words
    stems = [*dict.fromkeys(_ENDING.sub("", word) for word in words)]
    scores, held, weights, note = np.zeros(len(rows)), np.zeros(len(rows), np.int8), 0.0, ""
    for stem in stems:
        # At a word's start, so that "lag" finds "laggy" before "flag".
        holding = book.matching(period, word_pattern(stem, ends=False))
        idf = np.log((len(book.messages) + 2) / (len(holding) + 1)) * bool(len(holding))
        holds = np.isin(rows, holding)
        scores, held, weights = scores + idf * holds, held + holds, weights + idf
    scores = _SOME_WORDS * scores / (weights or 1) + _ALL_WORDS * (held == len(stems))
    cosines = meanings.cosines([asked, " ".join(words) or asked], rows) if meanings else np.nan
    if not meanings:
        note = "Only words are searched. One `worldchat find` on a machine with a network adds meaning."
    elif len(rows) and rows[0] < meanings.first:
        since = to_text(book.messages.time[meanings.first], period.timezone)[:16]
        note = f"Meaning is searched in the latest {len(meanings.vectors):,} messages, from {since}. "
        note += "Earlier ones are searched by their words alone."
    # A line whose meaning is unknown is close as far as it holds any of the words.
    scores += np.where(np.isnan(cosines), _CLOSE * (held > 0), cosines)
    order = np.flatnonzero(literal | (scores > _CLOSE))[::-1]
    order = order[np.argsort(-scores[order], kind="stable")]
    order = order[literal[order] | (np.cumsum(~literal[order]) <= _MOST_CLOSE)]
    return Found(rows[order], scores[order], literal[order], words + stems, note)
