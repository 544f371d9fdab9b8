"""Figure 5: regions in colour, landmarks as squares, events of large parties as circles, silence in white."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from worldchat.report.figures import canvas  # noqa: F401  (sets the shared look)
from worldchat.report.map_layout import Tiles, region_colour, region_name

_MOST_LISTED = 16
_MOST_NAMED = 40


def draw_map(segments: pa.Table, terms: pa.Table, about: Mapping[str, Any]) -> Figure:
    """`about` has the square, the setting `regions`, `min_party`, `landmarks` and the `events`' places."""
    x, y, region = (segments[column].to_numpy() for column in ("x", "y", "region"))
    tiles = Tiles.of(x, y, region, about["square"])
    figure = Figure(figsize=(10, 6.2))
    axes = figure.add_axes((0.08, 0.08, 0.55, 0.86), aspect="equal", xlabel="x", ylabel="y")
    outline = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * tiles.side
    for number in np.unique(tiles.region):
        corners = np.column_stack([tiles.x, tiles.y])[tiles.region == number]
        best = [row["term"][:12] for row in terms.to_pylist() if row["region"] == number][:3]
        name = region_name(number, about["regions"]) + (f": {', '.join(best)}" if best else "")
        listed = number < _MOST_LISTED or number == about["regions"]
        # The edge closes the seams between tiles, and keeps a tile of a vast world visible.
        edge = 0.3 if tiles.side * 200 > tiles.bounds[1] - tiles.bounds[0] else 2
        colour = region_colour(number, about["regions"])
        squares = list(corners[:, None] + outline)
        axes.add_collection(PolyCollection(squares, color=colour, lw=edge, label=name if listed else None))
    if len(events := np.reshape(about["events"], (-1, 2))):
        label = f"event of {about['min_party']} or more players"
        size = 18 if len(events) < 500 else 7
        axes.scatter(
            events[:, 0], events[:, 1], size, "none", edgecolors="black", lw=0.6, label=label, zorder=3
        )
    if landmarks := about["landmarks"]:
        places = np.array([[mark["x"], mark["y"]] for mark in landmarks])
        axes.scatter(
            places[:, 0],
            places[:, 1],
            36,
            "white",
            marker="s",
            edgecolors="black",
            label="landmark",
            zorder=4,
        )
    for mark in landmarks if len(landmarks) <= _MOST_NAMED else []:
        axes.annotate(
            " ".join(mark["name"].split())[:30],
            (mark["x"], mark["y"]),
            (0, 6),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
            in_layout=False,
            zorder=5,
        )
    axes.set(xlim=tiles.bounds[:2], ylim=tiles.bounds[2:])
    note = f"; {tiles.outliers} far outliers are not drawn" if tiles.outliers else ""
    axes.set_title(f"Regions by what is said there (segments of side {about['square']:g}{note})", loc="left")
    figure.legend(loc="upper left", bbox_to_anchor=(0.64, 0.95))
    return figure
