"""The map, drawn as one outline a region so that each can be pointed at."""

import numpy as np
from markupsafe import Markup

from worldchat.report.map_layout import Tiles, region_colour
from worldchat.report.page.run import Row, Run, grouped
from worldchat.results.documents import read_document

_SIDE = 500
_MOST_REGIONS = 60
_MOST_LANDMARKS = 200
_WORDS = 12


def world_map(run: Run) -> Row:
    about = read_document(run.results.map_about)
    segments = run.results.table("map_segments")
    x, y, region = (segments[name].to_numpy() for name in ("x", "y", "region"))
    rest = min(about["regions"], _MOST_REGIONS)
    region = np.minimum(region.astype(int), rest)
    tiles = Tiles.of(x, y, region, about["square"])
    left, right, bottom, top = tiles.bounds
    scale = _SIDE / max(right - left, top - bottom)

    def place(east: float, north: float) -> Row:
        return {"x": round(float((east - left) * scale), 1), "y": round(float((top - north) * scale), 1)}

    terms = grouped(run.shown(run.results.rows("map_terms"), "term"), "region")
    regions = [
        {
            "number": number,
            "rest": number == rest,
            "share": size / len(region),
            "colour": Markup(region_colour(number, rest)),
            "terms": [row["term"] for row in terms.get(number, [])[:_WORDS] if number < _MOST_REGIONS],
            "outline": _outline(tiles, number),
        }
        for number, size in enumerate(np.bincount(region).tolist())
    ]
    landmarks = [mark for mark in about["landmarks"] if tiles.in_view(mark["x"], mark["y"])]
    return {
        "about": about,
        "asked_square": run.settings.map.square,
        "segments": len(region),
        "outliers": tiles.outliers,
        "bounds": tiles.bounds,
        "size": place(right, bottom),
        "tile": float(tiles.side * scale),
        "origin": place(tiles.x.min(), tiles.y.min()),
        "regions": regions,
        "landmarks": [mark | place(mark["x"], mark["y"]) for mark in landmarks[:_MOST_LANDMARKS]],
        "events": [place(*event) for event in about["events"] if tiles.in_view(*event)],
        "terrain": run.results.rows("map_terrain") if run.settings.simulated else [],
    }


def _outline(tiles: Tiles, region: int) -> Markup:
    """An SVG path in units of tiles, with the neighbours in a column joined into one rectangle."""
    own = tiles.region == region
    column, row = (np.rint((axis[own] - axis.min()) / tiles.side).astype(int) for axis in (tiles.x, tiles.y))
    starts = np.flatnonzero((np.diff(column, prepend=-1) != 0) | (np.diff(row, prepend=-2) != 1))
    lengths = np.diff(starts, append=len(row))
    runs = zip(column[starts], row[starts], lengths, strict=True)
    return Markup("".join(f"M{x} {y}h1v{length}h-1z" for x, y, length in runs))
