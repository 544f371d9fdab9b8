"""What conversations are about, the roles in them, and what those guesses rest on."""

from collections import Counter

from markupsafe import Markup

from worldchat.report.page.run import Row, Run, grouped

_MOST_LABELS = 14


def gather(run: Run, task: str) -> Row:
    shares = grouped([row for row in run.rows("label_shares", "found found_share") if row["found"]], "task")
    scores = run.rows("labelling", "accuracy accuracy_found_best conversations")
    tested = grouped([row for row in scores if row["side"] == "test"], "task")
    tests = grouped(run.rows("labelling_tests", "difference p"), "task")
    confusion = grouped(run.rows("confusion", "count"), "task", "model")
    return {
        "standing": run.document("roles/standing.json"),
        "sheet": run.document("roles/sheet.json")["path"],
        "tasks": [
            {
                "name": Markup(name),
                "shares": sorted(shares.get(name, []), key=lambda row: -row["found"])[:_MOST_LABELS],
                "tested": {row["model"]: row for row in tested.get(name, [])},
                "tests": tests.get(name, []),
                "confusion": _confusion(confusion.get((name, "best"), [])),
            }
            for name in ("activity", "role")
        ],
    }


def _confusion(cells: list[Row]) -> Row:
    """The commonest labels, each with its guesses' counts and their shares of its row."""
    totals: Counter[str] = Counter()
    for cell in cells:
        totals[cell["label"]] += cell["count"]
    labels = [label for label, _ in totals.most_common(_MOST_LABELS)]
    counts = {(cell["label"], cell["predicted"]): cell["count"] for cell in cells}
    return {
        label: [(count := counts.get((label, guess), 0), count / totals[label]) for guess in labels]
        for label in labels
    }
