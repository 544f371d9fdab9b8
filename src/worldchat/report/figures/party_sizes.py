"""Figure 1: how many events had each number of participants."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from worldchat.corpus.events import Events
from worldchat.report.figures.canvas import WIDTH, empty_figure
from worldchat.wording import short

_TYPES_SHOWN = 6


def party_sizes(events: Events) -> Figure:
    if not len(events):
        return empty_figure("The logs hold no events.")
    figure = Figure(figsize=(WIDTH, 2.5))
    figure.subplots_adjust(0.22, 0.19, 0.97, 0.9)
    axes = figure.add_subplot(yscale="log", xlabel="Participants", ylabel="Events (logarithmic scale)")
    common = np.argsort(-np.bincount(events.type), kind="stable")[:_TYPES_SHOWN]
    lines = [
        axes.plot(
            *np.unique(events.party[events.type == kind], return_counts=True),
            marker=marker,
            markersize=4,
            fillstyle="none",
        )[0]
        for kind, marker in zip(common, "os^Dv<", strict=False)
    ]
    axes.legend(lines, [short(events.types[kind], 20) for kind in common], loc="upper right")
    axes.set_title("Events by size of party", weight="bold", y=1.02)
    powers = 10 ** np.arange(len(str(len(events))) + 1)
    axes.set_yticks(powers, [f"{power:,}" for power in powers])
    axes.yaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure
