"""Figure 5: patterned regions, landmarks as squares, events of large parties as circles, silence in white."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from worldchat.report.figures.canvas import WIDTH
from worldchat.report.map_layout import Tiles, region_colour, region_name
from worldchat.wording import readable

_MOST_LISTED = 11
_MOST_NAMED = 20
_HATCHES = ["/////", "....", "-----", "\\" * 5, "xxxx", "|||||", "++++", "oo", "//", "**", "\\" * 2]
# In inches.
_SIDE, _LEGEND_LINE = 2.4, 0.155


def draw_map(segments: pa.Table, terms: pa.Table, about: Mapping[str, Any]) -> Figure:
    """`about` has the square, the setting `regions`, `min_party`, `landmarks` and the `events`' places."""
    x, y, region = (segments[column].to_numpy() for column in ("x", "y", "region"))
    tiles = Tiles.of(x, y, region, about["square"])
    drawn = np.unique(tiles.region).tolist()
    listed = [number for number in drawn if number < _MOST_LISTED or number == about["regions"]]
    left, right, bottom, top = tiles.bounds
    ground = _SIDE * np.clip((top - bottom) / (right - left), 0.3, 1.2)
    foot = 0.55 + _LEGEND_LINE * (len(listed) + bool(about["events"]) + bool(about["landmarks"]))
    height = foot + ground + 0.4
    figure = Figure(figsize=(WIDTH, height))
    box = ((WIDTH - _SIDE - 0.2) / WIDTH, foot / height, _SIDE / WIDTH, ground / height)
    axes = figure.add_axes(box, aspect="equal", xlabel="x", ylabel="y")
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * tiles.side
    for number in drawn:
        corners = np.column_stack([tiles.x, tiles.y])[tiles.region == number]
        outline = Path.make_compound_path_from_polys(corners[:, None] + square)
        best = [readable(row["term"])[:12] for row in terms.to_pylist() if row["region"] == number][:3]
        name = region_name(number, about["regions"]) + (f": {', '.join(best)}" if best else "")
        colour = region_colour(number, about["regions"])
        if tiles.side * 200 < right - left:
            # An edge keeps a tile of a vast world visible.
            axes.add_artist(PathPatch(outline, color=colour, lw=1.5))
        hatch = None if number == about["regions"] else _HATCHES[number % len(_HATCHES)]
        style = {"facecolor": colour, "edgecolor": "0.25", "lw": 0, "hatch": hatch}
        axes.add_artist(PathPatch(outline, **style, label=name if number in listed else None))
    if len(events := np.reshape(about["events"], (-1, 2))):
        label = f"event of {about['min_party']} or more players"
        size = 8 if len(events) < 500 else 3
        axes.scatter(
            events[:, 0], events[:, 1], size, "white", edgecolors="black", lw=0.5, label=label, zorder=3
        )
    if landmarks := about["landmarks"]:
        places = np.array([[mark["x"], mark["y"]] for mark in landmarks])
        axes.scatter(
            places[:, 0],
            places[:, 1],
            18,
            "white",
            marker="s",
            edgecolors="black",
            label="landmark",
            zorder=4,
        )
    for mark in landmarks if len(landmarks) <= _MOST_NAMED else []:
        axes.annotate(
            " ".join(mark["name"].split())[:20],
            (mark["x"], mark["y"]),
            (0, 4),
            textcoords="offset points",
            ha="center",
            fontsize=7,
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
            in_layout=False,
            zorder=5,
        )
    axes.set(xlim=tiles.bounds[:2], ylim=tiles.bounds[2:])
    note = f"; {tiles.outliers} outliers left out" if tiles.outliers else ""
    axes.set_title(f"Regions by what is said there\n(segments of side {about['square']:g}{note})")
    figure.legend(
        loc="upper left", bbox_to_anchor=(0.02, (foot - 0.35) / height), handleheight=1.2, labelspacing=0.3
    )
    return figure
