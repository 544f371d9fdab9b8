"""The map: where things go and in which colour, for figure 5 and the pages."""

import numpy as np

# Paul Tol's light colours, then darker ones of his. They stay apart under colour blindness.
_COLOURS = ["#44BB99", "#77AADD", "#EEDD88", "#EE8866", "#BBCC33", "#FFAABB", "#99DDFF", "#AA4499"]
_COLOURS += ["#117733", "#0077BB", "#882255"]
_REST = "#DDDDDD"
# Without this share of segments at each end, the map has a width. What lies so many widths beyond is an outlier.
_FENCES = ((0.04, 0.5), (0.1, 10))


class Tiles:
    """Segments overlap, so each is drawn as its middle, a square of half its side."""

    def __init__(self, x: np.ndarray, y: np.ndarray, region: np.ndarray, square: float) -> None:
        places, near = np.column_stack([x, y]), np.ones(len(x), bool)
        for tail, widths in _FENCES:
            low, high = np.quantile(places, [tail, 1 - tail], axis=0, method="nearest")
            reach = widths * (high - low).max() + 3 * square
            near &= ((places >= low - reach) & (places <= high + reach)).all(axis=1)
        self.x, self.y, self.region = x[near] + square / 4, y[near] + square / 4, region[near]
        self.side, self.outliers = square / 2, int((~near).sum())
        """Outliers are segments so far from the others that they are not drawn."""
        margin = max(self.side, 0.02 * max(np.ptp(self.x), np.ptp(self.y)))
        far = self.side + margin
        self.bounds = self.x.min() - margin, self.x.max() + far, self.y.min() - margin, self.y.max() + far
        """Left, right, bottom and top, with a margin."""

    def in_view(self, x: float, y: float) -> bool:
        left, right, bottom, top = self.bounds
        return left <= x <= right and bottom <= y <= top

    def outline(self, region: int) -> str:
        """An SVG path in units of tiles, with the neighbours in a column joined into one rectangle."""
        inside = self.region == region
        column, row = (np.rint((at[inside] - at.min()) / self.side).astype(int) for at in (self.x, self.y))
        starts = np.flatnonzero((np.diff(column, prepend=-1) != 0) | (np.diff(row, prepend=-2) != 1))
        runs = zip(column[starts], row[starts], np.diff(starts, append=len(row)), strict=True)
        return "".join(f"M{x} {y}h1v{length}h-1z" for x, y, length in runs)


def region_colour(region: int, regions: int) -> str:
    return _REST if region == regions else _COLOURS[region % len(_COLOURS)]
