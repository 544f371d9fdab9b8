"""The queue of flagged lines and of incidents, and the one place where the explorer writes: a verdict on them."""

import re

from flask import redirect, request
from werkzeug.exceptions import BadRequest
from werkzeug.wrappers import Response

from worldchat.descriptions.verdicts import record
from worldchat.errors import WorldchatError
from worldchat.explorer import pages
from worldchat.explorer.pages import asked, asked_among, current, render
from worldchat.history.flagged import flagged_items
from worldchat.history.gathering import Happening
from worldchat.results.tables import Row

_LISTED = 25
_VERDICTS = {"yes": True, "no": False, "undo": None}


def queue() -> str:
    book = current()
    period, world, player = pages.asked_filters()
    activities = [one.name for one in book.settings.activities if one.is_flagged or one.sounds_like]
    activity, shown = asked_among("activity", activities), asked_among("verdict", ["yes", "no"]) or None
    items = flagged_items(book, period, player, world, (shown,), activity)
    incidents = [
        one
        for one, verdict in book.happenings.verdicts()
        if verdict == shown and (verdict or (one.activity in activities and not one.weak))
        if period.start <= one.end and one.start < period.end and player in ("", *one.players)
        if activity in ("", one.activity) and world in ("", one.world)
    ]
    serious = {one.name for one in book.settings.activities if one.is_flagged}
    incidents.sort(key=lambda one: (one.activity not in serious, -one.start))
    if asked("order") == "newest":
        items.sort(key=lambda item: -item.end)
    elif asked("order") == "unsure":
        items.sort(key=lambda item: item.flags[0]["score"])
    listed = incidents if asked("only") == "incidents" else items
    page = pages.Page(len(listed), _LISTED)
    return render(
        "flagged.html",
        activity=activity,
        verdict=shown,
        activities=activities,
        counts={"lines": len(items), "incidents": len(incidents)},
        listed=listed[page.rows],
        lines_of=_telling_lines,
        page=page,
    )


def _telling_lines(one: Happening) -> list[Row]:
    book = current()
    then = book.messages.between(one.start, one.end + 1)
    return [line for line in book.lines(range(then.start, then.stop)) if line["id"] in one.telling]


def judge() -> Response:
    """The form names each line that its page showed, so a run in between adds none that nobody has read."""
    book = current()
    lines: dict[str, dict[str, None]] = {}
    for field in request.form.getlist("line"):
        activity, _, id_ = field.partition("/")
        lines.setdefault(activity, {})[id_] = None
    known = {one.name for one in book.settings.activities} | {"unusual"}
    if not lines or lines.keys() - known or request.form.get("verdict") not in _VERDICTS:
        raise BadRequest("A verdict is yes or no, on lines of an activity in the config. Reload the page.")
    try:
        record(book.labels, {name: [*ids] for name, ids in lines.items()}, _VERDICTS[request.form["verdict"]])
    except OSError as error:
        raise WorldchatError(
            f"The verdict was not saved: {book.labels}: {error.strerror}. "
            "Set `input.labels` to a folder that you may write."
        ) from None
    back = request.form.get("back", "")
    return redirect(back if re.fullmatch(r"/(?![/\\])[!-~]*", back) else "/flagged", 303)
