"""The top incidents and events with their lines, and each activity's incidents."""

from dataclasses import replace

from worldchat.history.happenings import Happening
from worldchat.history.quotes import quotes
from worldchat.report.page.run import Row, Run, grouped
from worldchat.results.documents import read_document

_MOST_ACTIVITIES = 12
_INCIDENTS = 10
_LINES = 6


def happened(run: Run) -> Row:
    def shareable(one: Happening) -> Happening:
        return replace(one, words=[word for word in one.words if run.allows(word)])

    # What the logs have anyway comes last, and before it what has only weak matches.
    logged = {activity["name"] for activity in run.settings.logged_activities}
    rows = sorted(
        run.book.rows("incidents"), key=lambda row: (row["activity"] in logged, row["match"] == "weak")
    )
    incidents = {}
    for activity in list(grouped(rows, "activity"))[:_MOST_ACTIVITIES]:
        found = run.history.happenings.incidents(activity)[:_INCIDENTS]
        lines = quotes(run.book, found, _LINES if run.quotes else 0)
        incidents[activity] = list(zip(map(shareable, found), lines, strict=True))
    return {
        "top": [(shareable(one), lines) for one, lines in run.overview.top],
        "standouts": run.standouts,
        "role_basis": read_document(run.results.role_basis) if run.results.role_basis.exists() else None,
        "has_players": "players" in run.tasks and not (run.results.status("players") or {}).get("reason"),
        "incidents": incidents,
    }
