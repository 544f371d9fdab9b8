"""How the page spells numbers, times and marked words. These are the templates' filters."""

import re
from collections.abc import Collection
from itertools import pairwise

from markupsafe import Markup

from worldchat.corpus.tokenisers import TOKENISERS
from worldchat.report.prose import lasting, reason, sentence
from worldchat.times import spell, to_text
from worldchat.wording import counted, readable, short

_DASH = Markup("–")


def count(value: float | None, noun: str = "") -> Markup:
    """1,234, or with a noun 1 event and 2 events."""
    if value is None:
        return _DASH
    return Markup(counted(value, noun) if noun else f"{value:z,.0f}")


def decimal(value: float | None, places: int = 3) -> Markup:
    return _DASH if value is None else Markup(f"{value:.{places}f}")


def percent(share: float | None, places: int = 0) -> Markup:
    return _DASH if share is None else Markup(f"{share:.{places}%}")


def plain(value: float | None) -> Markup:
    return _DASH if value is None else Markup(f"{value:.7g}")


def span(seconds: float) -> Markup:
    return Markup(spell(seconds, "\N{NO-BREAK SPACE}"))


def moment(time: int, length: int = 19, *, timezone: str) -> Markup:
    """Microseconds on the logs' clock. A length of 10 gives the date alone."""
    return Markup(to_text(time, timezone)[:length])


def marked(text: str, terms: Collection[str]) -> list[tuple[str, bool]]:
    """A message in pieces, each with whether it is part of a term: a word, or two with a space between."""
    if not terms:
        return [(text, False)]
    pieces = re.split(r"(\s+)", text)
    hits = set()
    for split in TOKENISERS.values():
        said = [(number, word) for number, piece in enumerate(pieces) for word in split(piece)]
        hits |= {number for number, word in said if word in terms}
        for (start, first), (end, second) in pairwise(said):
            if f"{first} {second}" in terms:
                hits.update(range(start, end + 1))
    return [(piece, number in hits) for number, piece in enumerate(pieces)]


def found(text: str, searched: Collection[str]) -> list[tuple[str, bool]]:
    """The same for a search, whose terms may be any part of the text."""
    longest_first = sorted(searched, key=len, reverse=True)
    pieces = re.split(f"({'|'.join(map(re.escape, longest_first))})", text, flags=re.IGNORECASE)
    return [(piece, bool(number % 2)) for number, piece in enumerate(pieces)]


_FILTERS = (count, decimal, percent, plain, span, short, marked, found, lasting, readable, reason, sentence)
FILTERS = {function.__name__: function for function in _FILTERS}
