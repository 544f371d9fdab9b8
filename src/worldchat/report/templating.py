"""The templates that the report and the explorer share: their filters, and the one door for their values."""

import re
from collections.abc import Callable, Collection
from functools import cache, lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from worldchat import __version__
from worldchat.corpus.tokenisers import TOKENISERS
from worldchat.history.logbook import Logbook
from worldchat.logs.redaction import mask_contacts
from worldchat.report.privacy import Privacy
from worldchat.report.prose import lasting, reason, sentence
from worldchat.results.files import read_document
from worldchat.times import spell, to_text
from worldchat.wording import counted, readable, short

TEMPLATES = Path(__file__).parent / "templates"
# Control characters, and those that would turn the direction of the text after them.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def environment(
    book: Logbook,
    longest: int,
    privacy: Privacy | None = None,
    address: Callable[..., Markup] | None = None,
    more: Path | None = None,
) -> jinja2.Environment:
    """`longest` bounds any text. With `address`, names and times become links. `more` holds further templates."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([TEMPLATES, *([more] if more else [])]),
        autoescape=True,
        auto_reload=False,
        finalize=partial(_finish, longest, cache(privacy.redact) if privacy else None),
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
        optimized=False,  # folding constants takes longer than it saves
    )
    zone, mask = book.settings.input.timezone, mask_contacts if privacy else str
    filters = (count, span, marked, found, lasting, readable, reason, sentence)
    templates.filters |= {function.__name__: function for function in filters}
    for name, form in {"decimal": ("f", 3), "percent": ("%", 0), "plain": ("g", 7)}.items():
        templates.filters[name] = partial(_number, *form)
    # Half of a phone number would not be known for one.
    templates.filters["short"] = lambda text, *length: short(mask(text), *length)
    templates.filters["typed"] = book.as_typed
    templates.filters["moment"] = partial(moment, timezone=zone)
    templates.globals |= {
        "book": book,
        "quotes": not privacy or privacy.quotes,
        "simulated": book.settings.simulated,
        "version": Markup(__version__),
        "timezone": Markup.escape(zone),
        "style": Markup((TEMPLATES / "page.css").read_text("utf-8")),
        "several_worlds": len(book.worlds) > 1,
        "role_basis": read_document(basis) if (basis := book.results.role_basis).exists() else None,
        "withheld": privacy.withheld if privacy else (),
        "address": address,
        "longest": longest,
    }
    return templates


def _finish(longest: int, redact: Callable[[str], str] | None, value: Any) -> Any:
    """Every value passes here before it is escaped, so no template can forget to shorten or redact it."""
    if value is None:
        return ""
    if isinstance(value, int | float) or hasattr(value, "__html__"):
        return value
    text = _UNSEEN.sub("", str(value))
    return short(redact(text[: 2 * longest]) if redact else text, longest)


_DASH = Markup("–")


def count(value: float | None, noun: str = "") -> Markup:
    """1,234, or with a noun 1 event and 2 events."""
    if value is None:
        return _DASH
    return Markup(counted(value, noun) if noun else f"{value:z,.0f}")


def _number(kind: str, usual: int, value: float | None, places: int | None = None) -> Markup:
    return _DASH if value is None else Markup(f"{value:.{usual if places is None else places}{kind}}")


def span(seconds: float) -> Markup:
    return Markup(spell(seconds, "\N{NO-BREAK SPACE}"))


def moment(time: int, length: int = 19, *, timezone: str) -> Markup:
    """Microseconds on the logs' clock. A length of 10 gives the date alone."""
    return Markup(to_text(time, timezone)[:length])


# The same few words make up most of a chat.
_TOKENISERS = [lru_cache(10_000)(split) for split in TOKENISERS.values()]


def marked(text: str, terms: Collection[str]) -> list[tuple[str, bool]]:
    """A message in pieces, each with whether it is part of a term: a word, or two with a space between."""
    if not terms:
        return [(text, False)]
    pieces = re.split(r"(\s+)", text)
    hits = set()
    for split in _TOKENISERS:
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
