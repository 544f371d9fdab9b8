"""What every page needs: the results, the templates, its address, and what its request asks for."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np
from flask import g, request, url_for
from markupsafe import Markup, escape
from werkzeug.exceptions import NotFound
from werkzeug.routing import BaseConverter

from worldchat.errors import WorldchatError
from worldchat.history.logbook import Logbook
from worldchat.history.periods import Period
from worldchat.logs.names import PlayerNames
from worldchat.report.templating import environment
from worldchat.results.tables import Row
from worldchat.wording import short

_LONGEST_TEXT = 4000
_MOST_BARS = 70


def current() -> Logbook:
    book: Logbook = g.book
    return book


def render(template: str, **values: Any) -> str:
    return _templates(current()).get_template(template).render(values)


@lru_cache(1)
def _templates(book: Logbook) -> jinja2.Environment:
    templates = environment(book, _LONGEST_TEXT, address=address, more=Path(__file__).parent / "templates")
    channel = book.query("SELECT mode(channel) FROM (SELECT channel FROM chat LIMIT 10000)")[0][0].as_py()
    templates.globals |= {"changed": changed, "whole": book.whole, "worlds": book.worlds}
    templates.globals |= {"request": request, "usual_channel": channel, "status": book.results.status}
    return templates


def timeline(period: Period, times: np.ndarray) -> Row:
    """Bars of how many of these sorted times fall in each part of a period."""
    edges, length = period.bars(_MOST_BARS)
    periods = [
        Period(*ends, period.timezone) for ends in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
    ]
    return {"length": length, "periods": periods, "counts": np.diff(np.searchsorted(times, edges)).tolist()}


_SUGGESTED = 8
_KEPT = {"from", "to", "q", "player", "world", "region", "type", "role", "order", "only"}
_KEPT |= {"task", "activity", "model", "setting"}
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


class Unknown(NotFound):
    """`instead` has the addresses of what may have been meant."""

    def __init__(self, description: str, instead: Mapping[str, Markup]) -> None:
        super().__init__(description)
        self.instead = instead


def address(view: str, period: Period | None = None, on: int | None = None, **values: Any) -> Markup:
    """`on` is a moment, and stands for its day. What is empty is left out."""
    whole = current().whole
    period = period if on is None else whole.days(on, on)
    if period is not None and period is not whole:
        values["from"], values["to"] = period.texts
    if view == "message":
        values["_anchor"] = "here"
    return escape(url_for(view, **{key: value for key, value in values.items() if value not in (None, "")}))


def changed(**values: Any) -> Markup:
    """This page's address with other values, and from its first page unless `page` is one of them."""
    kept: dict[str, Any] = {key: value for key, value in request.args.items() if key in _KEPT}
    return address(request.endpoint or "happened", **kept | (request.view_args or {}) | values)


def asked(key: str) -> str:
    return request.args.get(key, "").strip()


def asked_number(key: str, default: int) -> int:
    typed = asked(key)
    if typed and not (typed.isascii() and typed.isdecimal() and len(typed) < 10):
        raise WorldchatError(f"`{key}` should be a whole number (it is {short(typed)!r}).")
    return int(typed) if typed else default


def asked_period() -> Period:
    whole = current().whole
    return whole.typed(asked("from"), asked("to")) if asked("from") or asked("to") else whole


def asked_player() -> str:
    return player_named(request.args["player"], "player") if asked("player") else ""


def asked_among(key: str, known: Sequence[str]) -> str:
    """One of the known names in any letter case, or '' if none was asked for."""
    return _among(request.args[key], key, key, {name: name for name in known}) if asked(key) else ""


def player_named(typed: str, key: str) -> str:
    """The player who has or had this name. `key` is where the address holds it."""
    book = current()
    logged = PlayerNames(book.settings.input, book.results.chat.parent)
    for name in (typed, logged.of(typed), book.mask.text(typed.strip())):
        if name in book.player_numbers:
            return name
    return _among(typed, key, "player", known_names(book))


def known_names(book: Logbook) -> dict[str, str]:
    others = {other: player for other, player in book.other_names.items() if player in book.player_numbers}
    return others | {name: name for name in book.players}


def _among(typed: str, key: str, noun: str, known: Mapping[str, str]) -> str:
    if typed in known:
        return known[typed]
    folded, wanted = {name.casefold(): known[name] for name in known if name}, typed.strip().casefold()
    if wanted in folded:
        return folded[wanted]
    near = [name for name in folded if wanted in name][:_SUGGESTED]
    near = near or difflib.get_close_matches(wanted[:60], folded, _SUGGESTED)
    offered = [folded[name] for name in near or (folded if len(folded) <= 2 * _SUGGESTED else ())]
    instead = {name: changed(**{key: name}) for name in offered}
    raise Unknown(f"These results have no {noun} “{short(typed, 80)}”.", instead)


@dataclass(frozen=True)
class Page:
    """One page of a long list. A number past the end gives the last."""

    number: int
    pages: int
    total: int
    rows: slice

    @classmethod
    def asked(cls, total: int, size: int) -> "Page":
        pages = max(-(-total // size), 1)
        number = min(max(asked_number("page", 1), 1), pages)
        return cls(number, pages, total, slice((number - 1) * size, min(number * size, total)))
