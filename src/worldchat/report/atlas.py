"""The map: where things go and in which colour, for figure 5 and the pages, and its outlines for the pages."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from worldchat.history.logbook import Logbook
from worldchat.report.privacy import Privacy, shown
from worldchat.results.documents import read_document
from worldchat.results.tables import Row, grouped

# Paul Tol's light colours, then darker ones of his. They stay apart under colour blindness.
_COLOURS = ["#44BB99", "#77AADD", "#EEDD88", "#EE8866", "#BBCC33", "#FFAABB", "#99DDFF", "#AA4499"]
_COLOURS += ["#117733", "#0077BB", "#882255"]
_REST = "#DDDDDD"
# Without this share of segments at each end, the map has a width. What lies so many widths beyond is an outlier.
_FENCES = ((0.04, 0.5), (0.1, 10))


@dataclass(frozen=True)
class Tiles:
    """Segments overlap, so each is drawn as its middle, a square of half its side."""

    x: np.ndarray
    y: np.ndarray
    region: np.ndarray
    side: float
    outliers: int
    """Segments so far from the others that they are not drawn."""

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray, region: np.ndarray, square: float) -> "Tiles":
        places, near = np.column_stack([x, y]), np.ones(len(x), bool)
        for tail, widths in _FENCES:
            low, high = np.quantile(places, [tail, 1 - tail], axis=0, method="nearest")
            reach = widths * (high - low).max() + 3 * square
            near &= ((places >= low - reach) & (places <= high + reach)).all(axis=1)
        return cls(x[near] + square / 4, y[near] + square / 4, region[near], square / 2, int((~near).sum()))

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top, with a margin."""
        margin = max(self.side, 0.02 * max(np.ptp(self.x), np.ptp(self.y)))
        far = self.side + margin
        return self.x.min() - margin, self.x.max() + far, self.y.min() - margin, self.y.max() + far

    def in_view(self, x: float, y: float) -> bool:
        left, right, bottom, top = self.bounds
        return left <= x <= right and bottom <= y <= top


def region_colour(region: int, regions: int) -> str:
    return _REST if region == regions else _COLOURS[region % len(_COLOURS)]


_SIDE = 500
_MOST_REGIONS = 60
_MOST_LANDMARKS = 200
_WORDS = 12


def world_map(book: Logbook, privacy: Privacy | None) -> Row:
    """Each region is one outline, so that it can be pointed at."""
    about = read_document(book.results.map_about)
    segments = book.results.table("map_segments")
    x, y, region = (segments[name].to_numpy() for name in ("x", "y", "region"))
    rest = min(about["regions"], _MOST_REGIONS)
    region = np.minimum(region.astype(int), rest)
    tiles = Tiles.of(x, y, region, about["square"])
    left, right, bottom, top = tiles.bounds
    scale = _SIDE / max(right - left, top - bottom)

    def place(east: float, north: float) -> Row:
        return {"x": round(float((east - left) * scale), 1), "y": round(float((top - north) * scale), 1)}

    terms = grouped(shown(book.results.rows("map_terms"), "term", privacy), "region")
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
        "asked_square": book.settings.map.square,
        "segments": len(region),
        "outliers": tiles.outliers,
        "bounds": tiles.bounds,
        "size": place(right, bottom),
        "tile": float(tiles.side * scale),
        "origin": place(tiles.x.min(), tiles.y.min()),
        "regions": regions,
        "landmarks": [mark | place(mark["x"], mark["y"]) for mark in landmarks[:_MOST_LANDMARKS]],
        "events": [place(*event) for event in about["events"] if tiles.in_view(*event)],
        "terrain": book.results.rows("map_terrain") if book.settings.simulated else [],
    }


def _outline(tiles: Tiles, region: int) -> Markup:
    """An SVG path in units of tiles, with the neighbours in a column joined into one rectangle."""
    inside = tiles.region == region
    column, row = (np.rint((at[inside] - at.min()) / tiles.side).astype(int) for at in (tiles.x, tiles.y))
    starts = np.flatnonzero((np.diff(column, prepend=-1) != 0) | (np.diff(row, prepend=-2) != 1))
    lengths = np.diff(starts, append=len(row))
    runs = zip(column[starts], row[starts], lengths, strict=True)
    return Markup("".join(f"M{x} {y}h1v{length}h-1z" for x, y, length in runs))
