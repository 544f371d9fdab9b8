"""The grouping error against freshness: figure 1 of Eickhoff and Lavrenko."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from worldchat.report.figures.canvas import COLOURS, WIDTH


def freshness_figure(sweep: Sequence[Mapping[str, float]], in_use: float) -> Figure:
    """`in_use` is the run's own freshness in seconds."""
    figure = Figure(figsize=(WIDTH, 3.9))
    figure.subplots_adjust(0.16, 0.13, 0.97, 0.94, hspace=0.25)
    errors, overlap = figure.subplots(2, 1, sharex=True, height_ratios=[3, 2])
    seconds = [row["freshness_s"] for row in sweep]
    for column, label, marker in (
        ("p_miss", "misses", "o"),
        ("p_false_alarm", "false alarms", "s"),
        ("error", "weighted mean", "^"),
    ):
        errors.plot(seconds, [row[column] for row in sweep], marker=marker, markersize=3, label=label)
    overlap.plot(seconds, [row["one_to_one"] for row in sweep], "o-", markersize=3, color=COLOURS[3])
    errors.set_title("Grouping error (lower is better)")
    overlap.set_title("One-to-one overlap (higher is better)")
    for axes in (errors, overlap):
        if in_use <= max(seconds):
            axes.axvline(in_use, color=COLOURS[-1], linestyle=":", linewidth=1, label="in use")
        axes.set(ylim=(-0.02, 1.02), xlim=(0, max(seconds) + 10))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    overlap.set_xlabel("freshness (s)")
    errors.legend(loc="upper right", ncols=2, frameon=True, framealpha=1, edgecolor="none")
    return figure
