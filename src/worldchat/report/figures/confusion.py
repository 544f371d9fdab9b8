"""Confusion matrices of `paper` and `best`, side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from worldchat.report.figures.canvas import empty_figure

_MOST_LABELS = 30
_LONGEST_LABEL = 26
_CELL_INCHES = 0.27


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
    side, margin = max(2.4, _CELL_INCHES * len(ticks)), 0.06 * max(map(len, ticks))
    figure = Figure(
        figsize=(max(6, len(models) * side + margin + 1.6), side + margin + 1.1), layout="compressed"
    )
    panels = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
    for model, axes in zip(models, panels, strict=True):
        counts = np.zeros((len(ticks), len(ticks)))
        for row in rows:
            if row["model"] == model:
                counts[place.get(row["label"], -1), place.get(row["predicted"], -1)] += row["count"]
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for true, guessed in np.argwhere(counts):
            style = {"color": "white" if shares[true, guessed] > 0.55 else "black", "fontsize": 7}
            axes.text(guessed, true, f"{counts[true, guessed]:.0f}", ha="center", va="center", **style)
        axes.set_xticks(range(len(ticks)), ticks, rotation=55, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(ticks)), ticks)
        axes.set(title=model, xlabel=f"predicted {task}")
        axes.spines[:].set_visible(True)
    panels[0].set_ylabel(f"labelled {task}")
    figure.colorbar(image, ax=panels, shrink=0.7, label="share of the row")
    if note:
        figure.suptitle(note, fontsize=8, wrap=True)
    return figure
