"""The conversations found, what they are about, the roles in them, and how well each matches the labels."""

from collections import Counter

import numpy as np
from markupsafe import Markup

from worldchat.corpus.messages import Messages
from worldchat.report.page.run import Row, Run, grouped
from worldchat.results.arrays import read_arrays, release
from worldchat.results.documents import read_document
from worldchat.times import seconds

_LENGTHS = {"1": 1, "2": 2, "3–4": 3, "5–9": 5, "10–19": 10, "20–49": 20, "50+": 50}
_MOST_LABELS = 14


def conversations(run: Run) -> Row:
    found, methods = read_arrays(run.results.found_conversations)
    sides = grouped(run.results.rows("grouping"), "side")
    side = next((side for side in ("test", "dev", "train") if side in sides), None)
    return {
        "models": {
            Markup(model): _lengths(found[model], run.book.messages) | {"method": methods[model]}
            for model in ("best", "paper")
        },
        "labels": [Markup(label) for label in _LENGTHS],
        "side": side,
        "judged": {row["model"]: row for row in sides.get(side, [])},
        "sweep": run.results.rows("freshness"),
        "freshness": seconds(run.settings.conversations.freshness),
    }


def _lengths(conversation: np.ndarray, messages: Messages) -> Row:
    # np.bincount would take 16 bytes a message.
    lengths = np.zeros(len(messages), np.int32)
    for rows in messages.stretches():
        np.add.at(lengths, conversation[rows], np.int32(1))
        release(conversation)
    lengths = lengths[lengths > 0]
    counts, _ = np.histogram(lengths, [*_LENGTHS.values(), np.inf])
    return {"count": len(lengths), "mean": float(lengths.mean()), "lengths": counts.tolist()}


def roles(run: Run) -> Row:
    shares = grouped([row for row in run.results.rows("label_shares") if row["found"]], "task")
    scores = run.results.rows("labelling")
    tested = grouped([row for row in scores if row["side"] == "test"], "task")
    tests = grouped(run.results.rows("labelling_tests"), "task")
    confusion = grouped(run.results.rows("confusion"), "task", "model")
    return {
        "role_basis": read_document(run.results.role_basis),
        "sheet": read_document(run.results.sheet_note)["path"],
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
