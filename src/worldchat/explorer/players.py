"""The players: listed, and one by one."""

import io
import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from flask import redirect, send_file
from werkzeug import Response

from worldchat.explorer import pages
from worldchat.explorer.pages import address, asked, asked_among, current, render
from worldchat.history.flagged import flagged_items
from worldchat.history.gathering import FLOOD
from worldchat.history.logbook import Logbook
from worldchat.history.periods import Period
from worldchat.players.yellow_pages import rank_players
from worldchat.report.record import FORMATS, Record
from worldchat.report.sections import newcomers, role_keywords
from worldchat.results.tables import Row, grouped

_LISTED = 50
_LEADERS = 3
_FEW = 10
_SESSIONS = 15


def listing() -> str:
    book, people, typed = current(), current().people, asked("q").casefold()
    period, world, _ = pages.asked_filters()
    by_role = grouped(ranking := _ranking(book, period, world), "role")
    if role := asked_among("role", [*grouped(book.results.rows("player_roles"), "role")]):
        page = pages.Page(len(rows := by_role.get(role, [])), _LISTED)
        return render("role.html", role=role, roles=by_role, rows=rows[page.rows], page=page)
    trends = people.trends(present := people.present(period, world), period)
    who = asked_among("who", [*trends])
    order, rows = asked_among("order", ["messages", "hours", "events", "new"]), trends.get(who, present)
    if order:
        rows = sorted(rows, key=lambda row: -row["first_seen" if order == "new" else order])
    if typed:
        sought = book.mask.text(asked("q")).casefold()
        fitting = {player for name, player in book.known_names.items() if sought in name.casefold()}
        rows = [row for row in rows if row["player"] in fitting]
    page = pages.Page(len(rows), _FEW if who == "gone" else _LISTED)
    there = {row["player"] for row in present}
    leads = [lead for lead in book.results.rows("bots") if lead["player"] in there][:_FEW]
    return render(
        "everyone.html",
        order=order,
        who=who,
        rows=rows[page.rows],
        page=page,
        last_lines=people.last_lines(rows[page.rows] if who == "gone" else []),
        roles=[role for role in by_role if typed in role_keywords(role, book.settings)],
        leaders=people.role_leaders(_LEADERS, ranking),
        trends=trends,
        leads=leads,
        lines=people.shown_lines([lead["player"] for lead in leads]),
    )


def _ranking(book: Logbook, period: Period, world: str) -> list[Row]:
    if period == book.whole and not world:
        return book.results.rows("player_roles")
    parts = book.results.player_roles
    return rank_players(parts, period.start, period.end, world).to_pylist() if parts.exists() else []


def staying() -> str:
    return render("staying.html", **newcomers(current(), None))


def record(name: str) -> Response:
    book, kind = current(), asked_among("format", FORMATS) or "html"
    found = Record(book, book.player(name), pages.asked_dates())
    file_name = re.sub(r"\W+", "-", f"record {found.player[:60]}") + f".{kind}"
    return send_file(io.BytesIO(found.file(kind)), as_attachment=True, download_name=file_name)


def one(name: str) -> str | Response:
    book = current()
    if (player := book.player(name)) != name:
        return redirect(address("player", name=player, token=asked("token")).unescape())
    happenings, theirs = book.happenings, partial(book.results.rows, player=player)
    said, involved = book.search(book.whole, player=player), happenings.within(book.whole, player=player)
    times, floods = book.messages.time[said], involved[happenings.of_type(FLOOD)[involved]]
    clock = pc.hour(pa.array(times, pa.timestamp("us", book.whole.timezone)))
    return render(
        "player.html",
        **book.people.seen[player],
        other_names=[other for other in book.other_names if book.other_names[other] == player],
        messages=len(said),
        summary=next(iter(theirs("players")), None),
        sessions=(sessions := book.people.sessions(player)),
        page=pages.Page(len(sessions), _SESSIONS),
        timeline=book.whole.timeline(times),
        clock=np.bincount(np.asarray(clock), minlength=24).tolist(),
        companions=theirs("companions"),
        # Those furthest above the server's average first.
        roles=sorted(theirs("player_roles"), key=lambda row: row["average"] - row["share"]),
        lines=book.people.shown_lines([player]),
        flagged=len(flagged_items(book, book.whole, player)),
        leads=theirs("bots"),
        friends=grouped(theirs("friends"), "kind"),
        types=happenings.counts(involved),
        top=happenings.top(np.setdiff1d(involved, floods), _FEW),
        floods=happenings.describe(floods[::-1][:_FEW]),
        all_floods=len(floods),
        latest=book.lines(said[-_FEW:]),
    )
