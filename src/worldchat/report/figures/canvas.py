"""The look that all figures share, and how they are saved."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#555555"]

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a name such as $x^{ stays text
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "legend.frameon": False,
        "savefig.dpi": 150,
        "svg.hashsalt": "worldchat",
    }
)


def empty_figure(reason: str) -> Figure:
    figure = Figure(figsize=(6.4, 1.2))
    figure.text(0.5, 0.5, reason, ha="center", va="center", wrap=True)
    return figure


def save_figure(figure: Figure, paths: Iterable[Path], simulated: bool) -> None:
    if simulated:
        figure.text(0.995, 0.005, "Simulated data", ha="right", va="bottom", color="#B00020", weight="bold")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for path in paths:
            # No date, so that two runs give the same bytes.
            undated = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(path.suffix)
            figure.savefig(path, metadata=undated)
