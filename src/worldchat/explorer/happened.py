"""What happened in a period, the list of events and incidents, and one of them with the chat around it."""

from functools import lru_cache

import numpy as np

from worldchat.explorer import pages
from worldchat.explorer.chat import with_events
from worldchat.explorer.pages import asked, asked_among, current, render
from worldchat.history.gathering import Happening
from worldchat.history.logbook import Logbook, UnknownNameError
from worldchat.history.overview import Overview, cues_in, latest_chat, neighbours, rows_around
from worldchat.history.ranking import TALK_WINDOW
from worldchat.results.tables import Row, grouped
from worldchat.stories.query import Query
from worldchat.stories.storyteller import Storyteller

_RANKED = 10
_MOST_PAGES = 10
_LISTED = 50
_MOST_LINES = 1000
_MOST_LIKELY = 15
_storyteller = lru_cache(1)(Storyteller.of)


def overview() -> str:
    book, whole = current(), current().whole
    world, page = asked_among("world", book.worlds), min(max(pages.asked_number("page", 1), 1), _MOST_PAGES)
    period = pages.asked_dates() or latest_chat(book, world)
    recent = {
        label: whole.days(whole.shifted(whole.end - 1, 1 - days), whole.end - 1)
        for label, days in (("Last day", 1), ("7 days", 7), ("30 days", 30))
        if days < whole.whole_days
    }
    found = Overview(book, period, world, _RANKED, skip=(page - 1) * _RANKED)
    said = book.said_at(world=world)
    return render(
        "overview.html",
        overview=found,
        period=period,
        world=world,
        page=page,
        more=page < _MOST_PAGES and len(found.top) == _RANKED,
        recent=recent | {"All": whole},
        around=neighbours(whole, period, said, book.happenings.times(world)),
        timeline=period.timeline(said),
    )


def listing() -> str:
    happenings = current().happenings
    period, world, player = pages.asked_filters()
    kind = asked_among("type", happenings.all.types)
    strong, all_ = (happenings.within(period, world, player, kind, weak) for weak in (False, True))
    rows, weak = (all_, 0) if asked("weak") else (strong, len(all_) - len(strong))
    rows = rows if kind else rows[~happenings.routine[rows]]
    lines, runs = happenings.folded(rows, only_near=bool(kind))
    lines = lines[::-1]
    if asked("order") == "notable":
        lines = lines[np.argsort(-happenings.score[lines], kind="stable")]
    page = pages.Page(len(lines), _LISTED)
    listed, types = happenings.describe(lines[page.rows], runs), sorted(happenings.all.types)
    return render("events.html", kind=kind, weak=weak, page=page, types=types, listed=listed, total=len(rows))


def happening(name: str) -> str:
    book = current()
    happenings = book.happenings
    if (at := happenings.find(name)) is None:
        raise UnknownNameError("event or incident with the id", name, [])
    [one] = happenings.describe([at])
    query = Query(one.start, one.world, one.place, (*one.players,), one.type, one.name)
    before, after = query.before if one.source == "event" else 2 * TALK_WINDOW, query.after
    around = rows_around(book, one, before, after)
    story = _story(book, query) if one.source == "event" else {}
    nearest = np.argsort(abs(book.messages.time[around] - one.start), kind="stable")[:_MOST_LINES]
    lines = book.lines(np.union1d(around[nearest], np.array([*story], np.int64)))
    for line in lines:
        line["score"], line["reason"] = story.get(line["row"]) or _part_in(line, one)
    period = book.period(one.start - before, one.end + after)
    told = [line for line in lines if line["reason"]]
    return render(
        "happening.html",
        one=one,
        verdict=next((verdict for other, verdict in happenings.verdicts() if other.id == one.id), None),
        period=period,
        run=book.period(one.run[0] - TALK_WINDOW, one.run[1] + TALK_WINDOW - 1),
        around=len(around),
        shown=len(lines),
        told=len(told),
        entries=with_events(book, told if asked("only") else lines, period, one.world, at),
        likely=_likely(one, lines),
    )


def _story(book: Logbook, query: Query) -> dict[int, tuple[float, str]]:
    """The score and the reason of each of its messages, under the message's position."""
    teller = _storyteller(book)
    [excerpt] = teller.around([query])
    rows = dict(zip(excerpt.table["id"].to_pylist(), excerpt.rows.tolist(), strict=True))
    story = teller.tell(excerpt).select(["id", "score", "reason"])
    return {rows[line["id"]]: (line["score"], line["reason"]) for line in story.to_pylist()}


def _part_in(line: Row, one: Happening) -> tuple[float | None, str]:
    """Why a message belongs to what was found in the chat itself, if it does."""
    if one.source == "event" or not one.start <= line["time"] <= one.end:
        return None, ""
    by_them = line["speaker"] in one.players
    if one.source == "flood":
        return None, "by the flooder" if by_them else ""
    if line["id"] in one.telling:
        return None, "among its most telling lines"
    return None, "has its words" if by_them and cues_in(line, one) else ""


def _likely(one: Happening, lines: list[Row]) -> list[Row]:
    """Its own players, then those with the most of its story."""
    said = grouped(lines, "speaker")
    told = grouped([line for line in lines if line["reason"]], "speaker")
    weight = {speaker: sum(line["score"] or 1 for line in told[speaker]) for speaker in told}
    others = sorted(weight.keys() - set(one.players), key=lambda speaker: (-weight[speaker], speaker))
    return [
        {"player": name, "told": len(told.get(name, [])), "said": len(said.get(name, []))}
        for name in [*one.players, *others[:_MOST_LIKELY]]
    ]
