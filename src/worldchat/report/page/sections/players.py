"""Who plays most, who leads, teaches and trades, the directory, friends, floods and bot leads."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.settings import Settings
from worldchat.history.people import role_leaders, shown_lines
from worldchat.report.page.run import Row, Run, grouped
from worldchat.results.documents import read_document
from worldchat.results.tables import rows_of

_MOST_LISTINGS = 2500
_MOST_BEFRIENDED = 1000
_FRIENDS = 3
_MOST_LEADS = 25
_MOST_LISTED = 10
_LEADERS = 5
_ENDINGS = ("e", "es", "s", "er", "ers", "ing")


def players(run: Run) -> Row:
    directory, leads, floods = (run.book.rows(table) for table in ("directory", "bots", "floods"))
    by_role = grouped(directory, "role")
    # Each role keeps its first listings, so that a long one does not crowd the others out.
    listed = [row for own in by_role.values() for row in own[: max(1, _MOST_LISTINGS // len(by_role))]]
    trends = grouped(run.book.rows("players"), "trend")
    named = {
        "listed": listed,
        "leads": leads[:_MOST_LEADS],
        "lines": shown_lines(run.book, [lead["player"] for lead in leads[:_MOST_LEADS]]),
        "friends": _friends(run),
        "active": run.overview.present,
        "leaders": role_leaders(run.book, _LEADERS),
        "trends": {trend: _largest(trends.get(trend, []), "hours") for trend in ("new", "fading")},
        "floods": _largest(floods, "messages"),
    }
    return {name: value if run.quotes else type(value)() for name, value in named.items()} | {
        "role_basis": read_document(run.results.role_basis),
        "notes": read_document(run.results.player_notes),
        "roles": Counter(row["role"] for row in directory).most_common(),
        "keywords": {role: role_keywords(role, run.settings) for role in by_role},
        "estimated": run.history.people.estimated,
        "all_listings": len(directory),
        "all_leads": len(leads),
        "all_floods": len(floods),
    }


def role_keywords(role: str, settings: Settings) -> str:
    """What a search for this role may type: the forms of its name and its activity's, so trader finds seller."""
    names = [role, *(entry.activity for entry in settings.roles.taxonomy if role in entry.roles)]
    words = " ".join(names).lower().split()
    stems = [word.removesuffix("ing").removesuffix("er") for word in words]
    return " ".join(dict.fromkeys([*words, *(stem + ending for stem in stems for ending in _ENDINGS)]))


def _largest(rows: list[Row], column: str) -> list[Row]:
    return sorted(rows, key=lambda row: -row[column])[:_MOST_LISTED]


def _friends(run: Run) -> dict[str, dict[str, list[str]]]:
    """The suggestions for those who talk most."""
    talk = run.history.people.attendance(run.book.whole).messages
    talkers = [run.book.players[player] for player in np.argsort(-talk, kind="stable")[:_MOST_BEFRIENDED]]
    table = run.book.table("friends")
    own = table.filter(pc.is_in(table["player"], pa.array(talkers, pa.string())))
    rows = grouped(rows_of(own), "player", "kind")
    suggested = {
        player: {
            kind: [row["friend"] for row in rows.get((player, kind), [])[:_FRIENDS]]
            for kind in ("similar", "complementary")
        }
        for player in talkers
    }
    return {player: kinds for player, kinds in suggested.items() if any(kinds.values())}
