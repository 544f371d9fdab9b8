"""The players: listed, and one by one."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from flask import redirect
from werkzeug import Response

from worldchat.explorer import pages
from worldchat.explorer.pages import address, asked, asked_among, current, render
from worldchat.history.happenings import FLOOD
from worldchat.history.people import newcomers
from worldchat.report.sections import role_keywords
from worldchat.results.tables import grouped

_LISTED = 50
_LEADERS = 3
_FEW = 10
_SESSIONS = 15


def listing() -> str:
    book, period, typed = current(), pages.asked_period(), asked("q").casefold()
    ranking = book.results.rows("player_roles")
    roles = [*grouped(ranking, "role")]
    if role := asked_among("role", roles):
        page = pages.Page.asked(len(rows := grouped(ranking, "role")[role]), _LISTED)
        return render("role.html", role=role, roles=roles, rows=rows[page.rows], page=page)
    world = asked_among("world", book.worlds)
    order = asked_among("order", ["messages", "hours", "events", "new"]) or "messages"
    rows = book.people.present(period, world)
    rows = newcomers(rows, period) if order == "new" else sorted(rows, key=lambda row: -row[order])
    if typed:
        sought = book.mask.text(asked("q")).casefold()
        fitting = {player for name, player in book.known_names.items() if sought in name.casefold()}
        rows = [row for row in rows if row["player"] in fitting]
    page, leads = pages.Page.asked(len(rows), _LISTED), book.results.rows("bots")[:_FEW]
    return render(
        "everyone.html",
        period=period,
        world=world,
        order=order,
        rows=rows[page.rows],
        page=page,
        roles=[role for role in roles if typed in role_keywords(role, book.settings)],
        leaders=book.people.role_leaders(_LEADERS),
        fading=book.results.rows("players", trend="fading")[:_FEW],
        leads=leads,
        lines=book.people.shown_lines([lead["player"] for lead in leads]),
        estimated=book.people.estimated,
        lacking=not len(book.results.table("players")),
    )


def one(name: str) -> str | Response:
    book = current()
    if (player := book.player(name)) != name:
        return redirect(address("player", name=player, token=asked("token")).unescape())
    happenings, theirs = book.happenings, partial(book.results.rows, player=player)
    said, involved = book.search(book.whole, player=player), happenings.within(book.whole, player=player)
    times, types = book.messages.time[said], happenings.all.types
    floods = involved[happenings.all.type[involved] == (types.index(FLOOD) if FLOOD in types else -1)]
    clock = pc.hour(pa.array(times, pa.timestamp("us", book.whole.timezone)))
    return render(
        "player.html",
        **book.people.seen[player],
        other_names=[other for other in book.other_names if book.other_names[other] == player],
        messages=len(said),
        summary=next(iter(theirs("players")), None),
        sessions=(sessions := book.people.sessions(player)),
        page=pages.Page.asked(len(sessions), _SESSIONS),
        timeline=pages.timeline(book.whole, times),
        clock=np.bincount(np.asarray(clock), minlength=24).tolist(),
        companions=theirs("companions"),
        # Those furthest above the server's average first.
        roles=sorted(theirs("player_roles"), key=lambda row: row["average"] - row["share"]),
        lines=book.people.shown_lines([player]),
        leads=theirs("bots"),
        friends=grouped(theirs("friends"), "kind"),
        types=happenings.counts(involved),
        top=happenings.top(np.setdiff1d(involved, floods), _FEW),
        floods=happenings.describe(floods[::-1][:_FEW]),
        all_floods=len(floods),
        latest=book.lines(said[-_FEW:]),
    )
