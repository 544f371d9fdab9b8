"""The templates that the report and the explorer share, and the one door through which values reach them."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from worldchat import __version__
from worldchat.history.logbook import Logbook
from worldchat.report.page import wording
from worldchat.report.page.privacy import Privacy
from worldchat.wording import short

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
        finalize=partial(_finish, longest, privacy),
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    zone = book.settings.input.timezone
    templates.filters |= wording.FILTERS | {"moment": partial(wording.moment, timezone=zone)}
    templates.globals |= {
        "quotes": privacy is None,
        "simulated": book.settings.simulated,
        "version": Markup(__version__),
        "timezone": Markup.escape(zone),
        "style": Markup((TEMPLATES / "page.css").read_text("utf-8")),
        "several_worlds": len(book.worlds) > 1,
        "address": address,
        "longest": longest,
    }
    return templates


def _finish(longest: int, privacy: Privacy | None, value: Any) -> Any:
    """Every value passes here before it is escaped, so no template can forget to shorten or redact it."""
    if value is None:
        return ""
    if isinstance(value, int | float) or hasattr(value, "__html__"):
        return value
    text = _UNSEEN.sub("", str(value))
    return short(privacy.redact(text[: 2 * longest]) if privacy else text, longest)
