"""The look that all figures share, how they are saved, and those of the papers that are not about an AUC.

None has a title, since an article gives it a caption. The captions are in workflow/report/.
"""

import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from matplotlib.patheffects import withStroke
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from worldchat.corpus.events import Events
from worldchat.report.atlas import Tiles, region_colour
from worldchat.results.files import atomic_path
from worldchat.results.tables import Row, grouped
from worldchat.wording import readable, short

# Okabe and Ito's colours, with a wine for their pale yellow. They stay apart under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#555555"]
# Nothing is told by colour alone, so that a figure can be read in grey.
DASHES = ["-", "--", ":", "-.", (0, (6, 1.5)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3)), (0, (4, 4))]
WIDTH = 3.3
"""Inches. Every figure is drawn at the width of a column, so its text prints at its own size."""
LEGEND_LINE = 0.155

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a name such as $x^{ stays text
        "font.size": 8,
        "axes.titlesize": 8,
        "xtick.labelsize": 7,
        "ytick.labelsize": 7,
        "legend.fontsize": 7,
        "legend.title_fontsize": 7,
        "hatch.linewidth": 0.4,
        "pdf.fonttype": 42,  # publishers refuse the default, Type 3
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=COLOURS, linestyle=DASHES),
        "legend.frameon": False,
        "savefig.dpi": 300,
    }
)


def new_figure(height: float) -> Figure:
    """A strip at the top stays free for the mark of simulated data."""
    layout = ConstrainedLayoutEngine(compress=True, rect=(0.01, 0, 0.98, 1 - 0.1 / height))
    return Figure(figsize=(WIDTH, height), layout=layout)


def save_figure(figure: Figure | None, paths: Iterable[Path], simulated: bool) -> None:
    """Without a figure, an earlier one is deleted."""
    if figure is None:
        for path in paths:
            path.unlink(missing_ok=True)
        return
    if simulated:
        style = {"color": "#B00020", "weight": "bold", "size": 7}
        figure.text(0.995, 0.995, "Simulated data", style, ha="right", va="top")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for path in paths:
            # No date, so that two runs give the same bytes.
            undated = {"CreationDate": None} if path.suffix == ".pdf" else None
            with atomic_path(path) as partial:
                figure.savefig(partial, metadata=undated)
            # Laying it out again would take longer than drawing it.
            figure.set_layout_engine(None)


_TYPES_SHOWN = 6


def party_sizes(events: Events) -> Figure | None:
    """Figure 1: how many events had each number of participants. It takes three sizes to make a shape."""
    if np.count_nonzero(np.bincount(events.party)) < 3:
        return None
    figure = new_figure(2.2)
    axes = figure.add_subplot(yscale="log", xlabel="Participants", ylabel="Events (logarithmic scale)")
    common = np.argsort(-np.bincount(events.type), kind="stable")[:_TYPES_SHOWN]
    for kind, marker in zip(common, "os^Dv<", strict=False):
        sizes, counts = np.unique(events.party[events.type == kind], return_counts=True)
        axes.plot(sizes, counts, marker=marker, markersize=4, fillstyle="none")
    axes.legend(axes.lines, [short(events.types[kind], 20) for kind in common], loc="upper right")
    powers = 10 ** np.arange(len(str(len(events))) + 1)
    axes.set_yticks(powers, [f"{power:,}" for power in powers])
    axes.yaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


_MOST_LISTED = 11
_MOST_NAMED = 20
_HATCHES = ["/////", "....", "-----", "\\" * 5, "xxxx", "|||||", "++++", "oo", "//", "**", "\\" * 2]
# In inches.
_SIDE = 2.4


def draw_map(segments: pa.Table, terms: pa.Table, about: Mapping[str, Any]) -> Figure:
    """Figure 5: patterned regions, landmarks as squares, events of large parties as circles, silence in white.

    `about` has the square, the setting `regions`, `min_party`, `landmarks` and the `events`' places.
    """
    x, y, region = (segments[column].to_numpy() for column in ("x", "y", "region"))
    tiles = Tiles(x, y, region, about["square"])
    drawn = np.unique(tiles.region).tolist()
    listed = [number for number in drawn if number < _MOST_LISTED or number == about["regions"]]
    left, right, bottom, top = tiles.bounds
    ground = _SIDE * np.clip((top - bottom) / (right - left), 0.3, 1.2)
    foot = 0.55 + LEGEND_LINE * (len(listed) + bool(about["events"]) + bool(about["landmarks"]))
    figure = new_figure(foot + ground + 0.1)
    axes = figure.add_subplot(aspect="equal", ylabel="y")
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * tiles.side
    for number in drawn:
        corners = np.column_stack([tiles.x, tiles.y])[tiles.region == number]
        outline = Outline.make_compound_path_from_polys(corners[:, None] + square)
        best = [readable(row["term"])[:12] for row in terms.to_pylist() if row["region"] == number][:3]
        rest, colour = number == about["regions"], region_colour(number, about["regions"])
        name = str(number) + " (the rest)" * rest + (f": {', '.join(best)}" if best else "")
        if tiles.side * 200 < right - left:
            # An edge keeps a tile of a vast world visible.
            axes.add_artist(PathPatch(outline, color=colour, lw=1.5))
        hatch = None if rest else _HATCHES[number % len(_HATCHES)]
        style: Row = {"facecolor": colour, "edgecolor": "0.25", "lw": 0, "hatch": hatch}
        axes.add_artist(PathPatch(outline, **style, label=name if number in listed else None))
    marks: Row = {"c": "white", "edgecolors": "black"}
    if len(events := np.reshape(about["events"], (-1, 2))):
        label = f"event of {about['min_party']} or more players"
        axes.scatter(*events.T, sizes=[8 if len(events) < 500 else 3], lw=0.5, label=label, zorder=3, **marks)
    if places := [(mark["x"], mark["y"]) for mark in about["landmarks"]]:
        axes.scatter(*np.transpose(places), sizes=[18], marker="s", label="landmark", zorder=4, **marks)
    style = {"textcoords": "offset points", "ha": "center", "size": 7, "in_layout": False, "zorder": 5}
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for mark, place in zip(about["landmarks"], places, strict=True) if len(places) <= _MOST_NAMED else []:
        axes.annotate(" ".join(mark["name"].split())[:20], place, (0, 4), path_effects=halo, **style)
    axes.set(xlim=tiles.bounds[:2], ylim=tiles.bounds[2:])
    note = f"; {tiles.outliers} outliers left out" if tiles.outliers else ""
    note += f";\n{about['inferred']:.0%} of places inferred from events" if about.get("inferred") else ""
    axes.set_xlabel(f"x (segments of side {about['square']:g}{note})")
    figure.legend(loc="outside lower left", handleheight=1.2, labelspacing=0.3)
    return figure


def freshness_figure(sweep: Sequence[Mapping[str, float]], in_use: float) -> Figure:
    """Figure 1 of Eickhoff and Lavrenko: the grouping error against freshness. The run's is `in_use`."""
    figure = new_figure(3.9)
    errors, overlap = figure.subplots(2, 1, sharex=True, height_ratios=[3, 2])
    seconds = [row["freshness_s"] for row in sweep]
    labels = {"p_miss": "misses", "p_false_alarm": "false alarms", "error": "weighted mean"}
    for (column, label), marker in zip(labels.items(), "os^", strict=True):
        errors.plot(seconds, [row[column] for row in sweep], marker=marker, markersize=3, label=label)
    overlap.plot(seconds, [row["one_to_one"] for row in sweep], "o-", markersize=3, color=COLOURS[3])
    errors.set_ylabel("Grouping error")
    overlap.set_ylabel("One-to-one overlap")
    for axes in (errors, overlap):
        if in_use <= max(seconds):
            axes.axvline(in_use, color=COLOURS[-1], linestyle=":", linewidth=1, label="in use")
        axes.set(ylim=(-0.02, 1.02), xlim=(0, max(seconds) + 10))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    overlap.set_xlabel("Freshness (s)")
    errors.legend(loc="upper right", ncols=2, frameon=True, framealpha=1, edgecolor="none")
    return figure


_MOST_LABELS = 19
_LONGEST_LABEL = 17
# Inches. A count is written in its cell if the cell has this much for each digit, and for one more.
_DIGIT = 0.042


def confusion_figure(rows: Sequence[Row], task: str, note: str = "") -> Figure | None:
    """`paper` above `best`, from the rows of tables/confusion.csv. The colour is a cell's share of its row."""
    rows = [row for row in rows if row["task"] == task and row["model"] in ("paper", "best")]
    if not rows:
        return None
    uses: Counter[str] = Counter()
    for row in rows:
        uses[row["label"]] += row["count"]
        uses[row["predicted"]] += row["count"]
    names, models = sorted(name for name, _ in uses.most_common(_MOST_LABELS)), grouped(rows, "model")
    ticks = [short(name, _LONGEST_LABEL) for name in names] + ["(all rarer)"] * (len(uses) > len(names))
    place = {name: number for number, name in enumerate(names)}
    margin, note = 0.062 * max(map(len, ticks)) + 0.1, textwrap.fill(note, 60)
    side = min(WIDTH - margin - 0.3, 0.4 * len(ticks) + 0.6)
    figure = new_figure(margin + 0.5 + len(models) * (side + 0.25) + 0.13 * len(note.splitlines()))
    figure.supxlabel(note, size=7)
    written = side / len(ticks) >= _DIGIT * (len(str(round(max(row["count"] for row in rows)))) + 1)
    for number, (model, cells) in enumerate(models.items(), 1):
        axes, counts = figure.add_subplot(len(models), 1, number), np.zeros((len(ticks), len(ticks)))
        for row in cells:
            counts[place.get(row["label"], -1), place.get(row["predicted"], -1)] += row["count"]
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for y, x in np.argwhere(counts) if written else ():
            ink = "white" if shares[y, x] > 0.55 else "black"
            axes.text(
                x, y, f"{counts[y, x]:.0f}", ha="center", va="center", color=ink, size=6, in_layout=False
            )
        axes.set_xticks(range(len(ticks)), ticks, rotation=90)
        axes.set_yticks(range(len(ticks)), ticks)
        axes.set(title=model, xlabel=f"predicted {task}", ylabel=f"labelled {task}")
        axes.label_outer()
        axes.spines[:].set_visible(True)
    return figure
