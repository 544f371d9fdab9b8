"""The chat: searched, and around one message."""

import numpy as np
from flask import request

from worldchat.descriptions.meanings import Meanings
from worldchat.errors import WorldchatError
from worldchat.explorer import pages
from worldchat.explorer.pages import asked, asked_among, current, render
from worldchat.explorer.studies import located, mapped
from worldchat.history.finding import find_lines
from worldchat.history.happenings import each_once
from worldchat.history.logbook import Logbook, UnknownNameError, terms_of
from worldchat.history.overview import neighbours
from worldchat.history.periods import Period
from worldchat.results.tables import Row

_HITS = 50
_READ_ON = 200
_CONTEXT = 40
_MOST_EVENTS = 200


def search() -> str:
    book, words = current(), asked("q")
    period, world, player = pages.asked_filters()
    sought, channel = book.mask.text(words), asked_among("channel", book.messages.channels)
    # From a date one reads onward. Without one, the latest matters most.
    order = asked("order") or ("oldest" if asked("from") else "newest")
    filters, found = {"player": player, "world": world, "channel": channel}, None
    if words and asked("order") not in ("oldest", "newest"):
        # No page downloads or encodes, which may take minutes.
        meanings = Meanings.stored(book.results, book.settings.text.encoder)
        found, order = find_lines(book, meanings, period, sought, **filters), "best"
    rows = found.rows[::-1] if found else book.search(period, sought, **filters)
    if (region := pages.asked_number("region", -1)) >= 0:
        drawn, said_in = mapped(book)
        if not drawn:
            raise WorldchatError("There is no map, so there are no regions to search.")
        rows = rows[said_in[rows] == min(region, len(drawn["regions"]))]
    narrowed = words or player or channel or region >= 0
    page = pages.Page(len(rows), _HITS if narrowed else _READ_ON)
    entries = book.lines(listed := (rows if order == "oldest" else rows[::-1])[page.rows])
    if found:
        entries = [entries[place] for place in np.argsort(np.argsort(listed))[::-1]]
    if not narrowed:
        # A page's events reach to the next page's first message, so that none falls between two pages.
        times, (first, last) = book.messages.time, (page.rows.start, page.rows.stop)
        first, last = (first, last) if order == "oldest" else (len(rows) - last, len(rows) - first)
        start = int(times[rows[first]]) if first else period.start
        end = int(times[rows[last]]) if last < len(rows) else period.end
        entries = with_events(book, entries, book.period(start, end - 1), world or None)
    return render(
        "chat.html",
        words=words,
        region=region if region >= 0 else None,
        order=order,
        channel=channel,
        channels=sorted(filter(None, book.messages.channels)),
        found=found,
        literal=np.isin(rows, found.rows[found.literal]).sum() if found else 0,
        searched=[term for term, quoted in terms_of(sought) if quoted or not found]
        + (found.marked if found else []),
        entries=entries if order == "oldest" else entries[::-1],
        page=page,
        around=neighbours(book.whole, period, book.said_at(**filters)),
        timeline=period.timeline(book.messages.time[np.sort(rows) if found else rows]),
    )


def in_context(name: str) -> str:
    book = current()
    if (row := book.find_message(name, request.args.get("at", type=int))) is None:
        raise UnknownNameError("message with the id", name, [])
    lines = book.lines(book.context(row, _CONTEXT))
    [message] = (line for line in lines if line["row"] == row)
    period = book.period(lines[0]["time"], lines[-1]["time"])
    place = located(book).x[row], located(book).y[row]
    return render(
        "message.html",
        message=message,
        near=[*map(float, place)] if np.isfinite(place[0]) else None,
        entries=with_events(book, lines, period, message["world"] or ""),
        earlier=lines[0] if lines.index(message) == _CONTEXT else None,
        later=lines[-1] if len(lines) - lines.index(message) > _CONTEXT else None,
    )


def with_events(
    book: Logbook, lines: list[Row], period: Period, world: str | None, at: int | None = None
) -> list[Row]:
    """The lines in time order with the period's events between them: the most notable, and the happening `at`."""
    happenings = book.happenings
    rows = happenings.within(period)
    kept = happenings.is_event[rows]
    if world is not None:
        kept &= happenings.all.world[rows] == (book.worlds.index(world) if world in book.worlds else -1)
    rows, runs = happenings.folded(rows[kept])
    order = np.lexsort((-happenings.score[rows], happenings.routine[rows], happenings.is_lag[rows]))
    listed = each_once(happenings.describe(np.sort(rows[order[:_MOST_EVENTS]]), runs))
    listed += happenings.describe([] if at is None else [at])
    events = [{"time": one.start, "happening": one} for one in {one.id: one for one in listed}.values()]
    return sorted([*events, *lines], key=lambda entry: entry["time"])
