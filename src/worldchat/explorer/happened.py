"""What happened in a period, the list of events and incidents, and one of them with the chat around it."""

from dataclasses import replace

import numpy as np

from worldchat.explorer.addresses import (
    Page,
    Unknown,
    address,
    asked,
    asked_among,
    asked_number,
    asked_period,
    asked_player,
)
from worldchat.explorer.chat import with_events
from worldchat.explorer.site import Site, current, render, timeline
from worldchat.history.happenings import Happening
from worldchat.history.logbook import Row
from worldchat.history.quotes import cues_in, rows_around
from worldchat.history.ranking import TALK_WINDOW
from worldchat.logs.freshness import why_outdated
from worldchat.report.page.run import grouped
from worldchat.stories.query import Query
from worldchat.stories.story import tell
from worldchat.wording import short

_RANKED = 10
_MOST_PAGES = 10
_LISTED = 50
_MOST_LINES = 1000
_MOST_LIKELY = 15


def overview() -> str:
    site, period = current(), asked_period()
    book, whole = site.book, site.book.whole
    world, page = asked_among("world", book.worlds), min(max(asked_number("page", 1), 1), _MOST_PAGES)
    said = book.messages[period.rows(book.messages.time)]
    recent = {
        label: whole.days(whole.shifted(whole.end - 1, 1 - days), whole.end - 1)
        for label, days in (("Last day", 1), ("Last 7 days", 7), ("Last 30 days", 30))
        if days < whole.whole_days
    }
    found = site.history.overview(period, world, _RANKED, skip=(page - 1) * _RANKED)
    return render(
        "overview.html",
        overview=found,
        period=period,
        world=world,
        page=page,
        more=page < _MOST_PAGES and len(found.top) == _RANKED,
        recent=recent,
        timeline=timeline(period, said.time[said.world == book.worlds.index(world)] if world else said.time),
        estimated=site.history.people.estimated,
        unmade=site.history.unmade,
        outdated=why_outdated(book.results, book.settings.input, book.results.table_file("incidents")),
    )


def listing() -> str:
    site, period = current(), asked_period()
    happenings, player = site.history.happenings, asked_player()
    world, kind = asked_among("world", site.book.worlds), asked_among("type", happenings.all.types)
    rows = happenings.within(period, world, player, kind)
    rows = rows[::-1] if kind else rows[~happenings.routine[rows]][::-1]
    if asked("order") == "notable":
        rows = rows[np.argsort(-happenings.score[rows], kind="stable")]
    page = Page.asked(len(rows), _LISTED)
    chosen = {"period": period, "player": player, "world": world, "kind": kind}
    listed = happenings.describe(rows[page.rows])
    return render("events.html", **chosen, types=sorted(happenings.all.types), listed=listed, page=page)


def one(name: str) -> str:
    site = current()
    happenings = site.history.happenings
    if (at := happenings.find(name)) is None:
        problem = f"These results have no event or incident with the id “{short(name, 80)}”."
        raise Unknown(problem, {"All events and incidents": address("events")})
    [happening] = happenings.describe([at])
    query = Query(
        happening.start,
        happening.world,
        happening.place,
        (*happening.players,),
        happening.type,
        happening.name,
    )
    before, after = query.before if happening.source == "event" else 2 * TALK_WINDOW, query.after
    around = rows_around(site.book, happening, before, after)
    story = _story(site, query) if happening.source == "event" else {}
    nearest = np.argsort(abs(site.book.messages.time[around] - happening.start), kind="stable")[:_MOST_LINES]
    lines = site.book.lines(np.union1d(around[nearest], np.array([*story], np.int64)))
    for line in lines:
        line["score"], line["reason"] = story.get(line["row"]) or _part_in(line, happening)
    period = replace(site.book.whole, start=happening.start - before, end=happening.end + after + 1)
    told = [line for line in lines if line["reason"]]
    return render(
        "happening.html",
        one=happening,
        period=period,
        run=replace(period, start=happening.run[0] - TALK_WINDOW, end=happening.run[1] + TALK_WINDOW),
        around=len(around),
        shown=len(lines),
        told=len(told),
        entries=with_events(site, told if asked("only") else lines, period, happening.world, at),
        likely=_likely(happening, lines),
    )


def _story(site: Site, query: Query) -> dict[int, tuple[float, str]]:
    """The score and the reason of each of its messages, under the message's position."""
    [excerpt] = site.archive.around([query])
    rows = dict(zip(excerpt.table["id"].to_pylist(), excerpt.rows.tolist(), strict=True))
    story = tell(excerpt, site.archive.languages.of(excerpt.query)).select(["id", "score", "reason"])
    return {rows[line["id"]]: (line["score"], line["reason"]) for line in story.to_pylist()}


def _part_in(line: Row, one: Happening) -> tuple[float | None, str]:
    """Why a message belongs to what was found in the chat itself, if it does."""
    if one.source == "event" or not one.start <= line["time"] <= one.end:
        return None, ""
    own = line["speaker"] in one.players
    if one.source == "flood":
        return None, "by the flooder" if own else ""
    if line["id"] in one.telling:
        return None, "among its most telling lines"
    return None, "has its words" if own and cues_in(line, one) else ""


def _likely(one: Happening, lines: list[Row]) -> list[Row]:
    """Its own players, then those with the most of its story."""
    said = grouped(lines, "speaker")
    told = grouped([line for line in lines if line["reason"]], "speaker")
    weight = {speaker: sum(line["score"] or 1 for line in own) for speaker, own in told.items()}
    others = sorted(weight.keys() - set(one.players), key=lambda speaker: (-weight[speaker], speaker))
    return [
        {
            "player": name,
            "own": name in one.players,
            "told": len(told.get(name, [])),
            "said": len(said.get(name, [])),
        }
        for name in [*one.players, *others[:_MOST_LIKELY]]
    ]
