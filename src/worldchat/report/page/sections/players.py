"""The directory, friend suggestions and bot leads."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.report.page.run import Row, Run, grouped
from worldchat.results.documents import read_document

_MOST_LISTINGS = 2500
_MOST_BEFRIENDED = 1000
_FRIENDS = 3
_MOST_LEADS = 25


def players(run: Run) -> Row:
    directory = run.results.rows("directory")
    by_role = grouped(directory, "role")
    # Each role keeps its first listings, so that a long one does not crowd the others out.
    listed = [row for own in by_role.values() for row in own[: max(1, _MOST_LISTINGS // len(by_role))]]
    leads = run.results.rows("bots")
    return {
        "standing": read_document(run.results.role_standing),
        "notes": read_document(run.results.player_notes),
        "roles": Counter(row["role"] for row in directory).most_common(),
        "all_listings": len(directory),
        "all_leads": len(leads),
        "listed": listed if run.quotes else [],
        "leads": leads[:_MOST_LEADS] if run.quotes else [],
        "friends": _friends(run) if run.quotes else {},
    }


def _friends(run: Run) -> dict[str, dict[str, list[str]]]:
    """The suggestions for those who talk most."""
    talk = np.bincount(run.messages.speaker)
    talkers = [
        run.messages.speakers[player] for player in np.argsort(-talk, kind="stable")[:_MOST_BEFRIENDED]
    ]
    table = run.results.table("friends")
    rows = grouped(table.filter(pc.is_in(table["player"], pa.array(talkers))).to_pylist(), "player", "kind")
    suggested = {
        player: {
            kind: [row["friend"] for row in rows.get((player, kind), [])[:_FRIENDS]]
            for kind in ("similar", "complementary")
        }
        for player in talkers
    }
    return {player: kinds for player, kinds in suggested.items() if any(kinds.values())}
