"""The conversations found, their lengths, and how well they match the labels."""

import numpy as np
from markupsafe import Markup

from worldchat.report.page.run import Row, Run, grouped
from worldchat.results.arrays import read_arrays
from worldchat.times import seconds

_LENGTHS = {"1": 1, "2": 2, "3–4": 3, "5–9": 5, "10–19": 10, "20–49": 20, "50+": 50}
_FIGURES = "p_miss p_false_alarm one_to_one vi_score exact_f messages conversations freshness_s"


def gather(run: Run, task: str) -> Row:
    found, methods = read_arrays(run.results / "conversations" / "found")
    sides = grouped(run.rows("grouping", _FIGURES), "side")
    side = next((side for side in ("test", "dev", "train") if side in sides), None)
    return {
        "models": {
            Markup(model): _lengths(found[model]) | {"method": methods[model]} for model in ("best", "paper")
        },
        "labels": [Markup(label) for label in _LENGTHS],
        "side": side,
        "judged": {row["model"]: row for row in sides.get(side, [])},
        "sweep": run.rows("freshness", _FIGURES),
        "freshness": seconds(run.settings.conversations.freshness),
    }


def _lengths(conversation: np.ndarray) -> Row:
    lengths = np.bincount(conversation)
    lengths = lengths[lengths > 0]
    counts, _ = np.histogram(lengths, [*_LENGTHS.values(), np.inf])
    return {"count": len(lengths), "mean": float(lengths.mean()), "lengths": counts.tolist()}
