"""The grouping error against freshness: figure 1 of Eickhoff and Lavrenko."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from worldchat.report.figures.canvas import COLOURS


def freshness_figure(sweep: Sequence[Mapping[str, float]], in_use: float) -> Figure:
    """`in_use` is the run's own freshness in seconds."""
    figure = Figure(figsize=(7.2, 3.2), layout="constrained")
    errors, overlap = figure.subplots(1, 2, sharex=True)
    seconds = [row["freshness_s"] for row in sweep]
    for column, label, marker in (
        ("p_miss", "misses", "o"),
        ("p_false_alarm", "false alarms", "s"),
        ("error", "weighted mean", "^"),
    ):
        errors.plot(seconds, [row[column] for row in sweep], marker=marker, markersize=4, label=label)
    overlap.plot(seconds, [row["one_to_one"] for row in sweep], "o-", markersize=4, color=COLOURS[3])
    errors.set_title("Grouping error (lower is better)")
    overlap.set_title("One-to-one overlap (higher is better)")
    for axes in (errors, overlap):
        if in_use <= max(seconds):
            axes.axvline(in_use, color=COLOURS[-1], linestyle=":", linewidth=1, label="in use")
        axes.set(xlabel="freshness (s)", ylim=(-0.02, 1.02), xlim=(0, max(seconds) + 10))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*errors.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
