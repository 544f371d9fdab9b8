"""The look that all figures share, and how they are saved."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#555555"]
# Nothing is told by colour alone, so that a figure can be read in grey.
DASHES = ["-", "--", ":", "-.", (0, (6, 1.5)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3)), (0, (4, 4))]
WIDTH = 3.3
"""Inches. Every figure is drawn at the width of a column, so its text prints at its own size."""

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a name such as $x^{ stays text
        "font.size": 8,
        "axes.titlesize": 8,
        "xtick.labelsize": 7,
        "ytick.labelsize": 7,
        "legend.fontsize": 7,
        "hatch.linewidth": 0.4,
        "pdf.fonttype": 42,  # publishers refuse the default, Type 3
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=COLOURS, linestyle=DASHES),
        "legend.frameon": False,
        "savefig.dpi": 300,
        "svg.hashsalt": "worldchat",
    }
)


def empty_figure(reason: str) -> Figure:
    figure = Figure(figsize=(WIDTH, 1.2))
    figure.text(0.5, 0.5, reason, ha="center", va="center", wrap=True)
    return figure


def save_figure(figure: Figure, paths: Iterable[Path], simulated: bool) -> None:
    if simulated:
        style = {"color": "#B00020", "weight": "bold", "size": 7}
        figure.text(0.995, 0.005, "Simulated data", style, ha="right", va="bottom")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for path in paths:
            # No date, so that two runs give the same bytes.
            undated = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(path.suffix)
            figure.savefig(path, metadata=undated)
