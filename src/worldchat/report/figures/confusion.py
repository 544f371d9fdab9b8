"""Confusion matrices of `paper` and `best`, one above the other."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from worldchat.report.figures.canvas import WIDTH, empty_figure

_MOST_LABELS = 19
_LONGEST_LABEL = 18
# Inches. A count is written in its cell if the cell has this much for each digit, and for one more.
_DIGIT = 0.042


def confusion_figure(rows: Sequence[dict[str, Any]], task: str, note: str = "") -> Figure:
    """`rows` are those of tables/confusion.csv. The colour is a cell's share of its row."""
    rows = [row for row in rows if row["task"] == task and row["model"] in ("paper", "best")]
    if not rows:
        return empty_figure(f"There are no {task} labels on the test side, so there is no confusion matrix.")
    uses: dict[str, float] = {}
    for row in rows:
        for name in (row["label"], row["predicted"]):
            uses[name] = uses.get(name, 0) + row["count"]
    names = sorted(sorted(uses, key=lambda name: -uses[name])[:_MOST_LABELS])
    ticks = [name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…" for name in names]
    ticks += ["(all rarer)"] if len(uses) > len(names) else []
    place = {name: number for number, name in enumerate(names)}
    models = list(dict.fromkeys(row["model"] for row in rows))
    margin, note = 0.062 * max(map(len, ticks)) + 0.1, textwrap.fill(note, 60)
    side = min(WIDTH - margin - 0.3, 0.4 * len(ticks) + 0.6)
    foot, head = margin + 0.35, 0.13 * len(note.splitlines()) + 0.3
    height = foot + len(models) * (side + 0.25) + head
    figure = Figure(figsize=(WIDTH, height))
    left = (WIDTH - side + margin + 0.2) / 2 / WIDTH
    panels = [
        figure.add_axes((left, (foot + place * (side + 0.25)) / height, side / WIDTH, side / height))
        for place in reversed(range(len(models)))
    ]
    written = side / len(ticks) >= _DIGIT * (len(str(round(max(row["count"] for row in rows)))) + 1)
    for model, axes in zip(models, panels, strict=True):
        counts = np.zeros((len(ticks), len(ticks)))
        for row in rows:
            if row["model"] == model:
                counts[place.get(row["label"], -1), place.get(row["predicted"], -1)] += row["count"]
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for true, guessed in np.argwhere(counts) if written else ():
            ink = "white" if shares[true, guessed] > 0.55 else "black"
            axes.text(
                guessed, true, f"{counts[true, guessed]:.0f}", ha="center", va="center", color=ink, size=6
            )
        axes.set_xticks(range(len(ticks)), ticks if axes is panels[-1] else [""] * len(ticks), rotation=90)
        axes.set_yticks(range(len(ticks)), ticks)
        axes.set(title=model, ylabel=f"labelled {task}")
        axes.spines[:].set_visible(True)
    panels[-1].set_xlabel(f"predicted {task}")
    figure.text(
        0.5,
        1 - 0.05 / height,
        f"{note}\nDarker is a larger share of the row.".strip(),
        size=7,
        ha="center",
        va="top",
    )
    return figure
