"""The players: listed, and one by one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from flask import redirect
from werkzeug import Response

from worldchat.explorer.addresses import Page, address, asked, asked_among, asked_period, player_named
from worldchat.explorer.site import Site, current, render, timeline
from worldchat.history.happenings import FLOOD
from worldchat.history.logbook import Row
from worldchat.history.people import role_leaders, shown_lines
from worldchat.history.search import find_messages
from worldchat.report.page.run import grouped
from worldchat.report.page.sections.players import role_keywords
from worldchat.results.tables import rows_of

_LISTED = 50
_LEADERS = 3
_FEW = 10
_SESSIONS = 15


def listing() -> str:
    site, period, typed = current(), asked_period(), asked("q").casefold()
    book, people = site.book, site.history.people
    # Results from before there was a ranking have the directory.
    ranking = book.table("player_roles" if book.has("player_roles") else "directory")
    roles = pc.unique(ranking["role"]).to_pylist() if len(ranking) else []
    if role := asked_among("role", roles):
        ranking = ranking.filter(pc.field("role") == role)
        page = Page.asked(len(ranking), _LISTED)
        return render("role.html", role=role, roles=roles, rows=rows_of(ranking[page.rows]), page=page)
    world = asked_among("world", book.worlds)
    attendance = people.attendance(period, world)
    orders = {
        "messages": attendance.present,
        "hours": attendance.present[np.argsort(-attendance.hours[attendance.present], kind="stable")],
        "events": attendance.present[np.argsort(-attendance.events[attendance.present], kind="stable")],
        "new": attendance.new,
    }
    order = asked_among("order", [*orders]) or "messages"
    numbers = orders[order]
    if typed:
        names = site.other_names | {name: name for name in book.players}
        sought = site.mask.text(asked("q")).casefold()
        fitting = [book.player_numbers[own] for name, own in names.items() if sought in name.casefold()]
        numbers = numbers[np.isin(numbers, fitting)]
    page, leads = Page.asked(len(numbers), _LISTED), book.rows("bots")[:_FEW]
    return render(
        "everyone.html",
        period=period,
        world=world,
        order=order,
        rows=people.rows(attendance, numbers[page.rows]),
        page=page,
        roles=[role for role in roles if typed in role_keywords(role, book.settings)],
        leaders=role_leaders(book, _LEADERS),
        fading=sorted(book.rows("players", trend="fading"), key=lambda row: -row["hours"])[:_FEW],
        leads=leads,
        lines=shown_lines(book, [lead["player"] for lead in leads]),
        estimated=people.estimated,
        lacking=None if len(book.table("players")) else site.lacking("players"),
    )


def one(name: str) -> str | Response:
    site = current()
    book, people, happenings = site.book, site.history.people, site.history.happenings
    if (player := player_named(name, "name")) != name:
        return redirect(address("player", name=player).unescape())
    number = book.player_numbers[player]
    said, involved = (
        find_messages(book, book.whole, player=player),
        happenings.within(book.whole, player=player),
    )
    times, types = book.messages.time[said], happenings.all.types
    floods = involved[happenings.all.type[involved] == (types.index(FLOOD) if FLOOD in types else -1)]
    clock = pc.hour(pa.array(times, pa.timestamp("us", book.whole.timezone)))
    sessions = people.sessions(player)
    return render(
        "player.html",
        player=player,
        other_names=[other for other, own in site.other_names.items() if own == player],
        first_seen=int(people.first_seen[number]),
        last_seen=int(people.last_seen[number]),
        messages=len(said),
        summary=next(iter(book.rows("players", player=player)), None),
        lacking=site.lacking("players"),
        sessions=sessions,
        page=Page.asked(len(sessions), _SESSIONS),
        timeline=timeline(book.whole, times),
        clock=np.bincount(np.asarray(clock), minlength=24).tolist(),
        companions=book.rows("companions", player=player),
        roles=_roles(site, player),
        lines=shown_lines(book, [player]),
        leads=book.rows("bots", player=player),
        friends=grouped(book.rows("friends", player=player), "kind"),
        types=happenings.counts(involved),
        top=happenings.top(np.setdiff1d(involved, floods), _FEW),
        floods=happenings.describe(floods[::-1][:_FEW]),
        all_floods=len(floods),
        latest=book.lines(said[-_FEW:]),
    )


def _roles(site: Site, player: str) -> list[Row]:
    """Those furthest above the server's average first."""
    rows = site.book.rows("player_roles" if site.book.has("player_roles") else "directory", player=player)
    return sorted(rows, key=lambda row: row["average"] - row["share"])
