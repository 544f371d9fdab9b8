"""What every page needs: the results, the templates, its address, and what its request asks for."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from flask import g, request, url_for
from markupsafe import Markup, escape
from werkzeug.routing import BaseConverter

from worldchat.errors import WorldchatError
from worldchat.history.logbook import Logbook, as_logged
from worldchat.history.periods import Period
from worldchat.report.templating import environment
from worldchat.wording import short

_LONGEST_TEXT = 4000


def current() -> Logbook:
    return g.book


def render(template: str, **values: Any) -> str:
    """The template also gets the filters that `asked_filters` has read, for its form and its links."""
    return _templates(current()).get_template(template).render(g.get("filters", {}) | values)


@lru_cache(1)
def _templates(book: Logbook) -> jinja2.Environment:
    templates = environment(book, _LONGEST_TEXT, address=address, more=Path(__file__).parent / "templates")
    channel = book.query("SELECT mode(channel) FROM (SELECT channel FROM chat LIMIT 10000)")[0][0].as_py()
    templates.globals |= {"changed": changed, "g": g, "zip": zip, "request": request}
    templates.globals |= {"whole": book.whole, "usual_channel": channel}
    # The tabs that have nothing to show.
    tables = {"flagged": "flagged", "newcomers": "retention", "map": "map_segments", "models": "detection"}
    empty = {tab: not len(book.results.table(name)) for tab, name in tables.items()}
    empty["flagged"] &= not book.happenings.verdicts()
    empty["models"] &= not len(book.results.table("forensics"))
    templates.globals["empty"] = empty | {"events": not len(book.happenings.all)}
    return templates


KEPT = {"from", "to", "q", "player", "world", "region", "type", "role", "order", "only", "who", "weak"}
KEPT |= {"task", "activity", "model", "setting", "channel", "verdict"}
# A browser would take these for steps through folders, even when they are escaped, so they gain a ~.
_DOTS = re.compile(r"~*\.\.?")


class AnyText(BaseConverter):
    """A name or an id, whatever characters it has."""

    regex = r"[\s\S]+"
    part_isolating = False

    def to_url(self, value: str) -> str:
        return quote("~" + value if _DOTS.fullmatch(value) else value, safe="")

    def to_python(self, value: str) -> str:
        return value.removeprefix("~") if _DOTS.fullmatch(value) else value


def address(view: str, period: Period | None = None, on: int | None = None, **values: Any) -> Markup:
    """`on` is a moment, and stands for its day. What is empty is left out."""
    whole = current().whole
    period = period if on is None else whole.days(on, on)
    # Without dates the first page shows the latest chat, and every other page all of it.
    if period is not None and (period is not whole or view == "happened"):
        values["from"], values["to"] = period.texts
    if view == "message":
        values["_anchor"] = "here"
    return escape(url_for(view, **{key: value for key, value in values.items() if value not in (None, "")}))


def changed(**values: Any) -> Markup:
    """This page's address with other values, and from its first page unless `page` is one of them."""
    kept: dict[str, Any] = {key: value for key, value in request.args.items() if key in KEPT}
    return address(request.endpoint or "happened", **kept | (request.view_args or {}) | values)


def asked(key: str) -> str:
    return request.args.get(key, "").strip()


def asked_number(key: str, default: int) -> int:
    typed = asked(key)
    if typed and not (typed.isascii() and typed.isdecimal() and len(typed) < 10):
        raise WorldchatError(f"`{key}` should be a whole number (it is {short(typed)!r}).")
    return int(typed) if typed else default


def asked_dates() -> Period | None:
    return current().whole.typed(asked("from"), asked("to")) if asked("from") or asked("to") else None


def asked_filters() -> tuple[Period, str, str]:
    """The period, the world and the player to which a list is narrowed."""
    book = current()
    period, world = asked_dates() or book.whole, asked_among("world", book.worlds)
    player = book.player(request.args["player"]) if asked("player") else ""
    g.filters = {"period": period, "world": world, "player": player}
    return period, world, player


def asked_among(key: str, known: Sequence[str]) -> str:
    """One of the known names in any letter case, or '' if none was asked for."""
    return as_logged(request.args[key], known, key) if asked(key) else ""


class Page:
    """The page that was asked for of a long list. A number past the end gives the last."""

    def __init__(self, total: int, size: int) -> None:
        self.total, self.pages = total, max(-(-total // size), 1)
        self.number = min(max(asked_number("page", 1), 1), self.pages)
        self.rows = slice((self.number - 1) * size, min(self.number * size, total))
