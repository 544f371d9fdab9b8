"""How well the regions match a known terrain, such as the simulated world's."""

import numpy as np
import pyarrow as pa
from sklearn.metrics import adjusted_rand_score

from worldchat.corpus.ordered import find
from worldchat.regions.segments import HOLDERS, Segments, half_cells
from worldchat.results.tables import table_of

COLUMNS = ["terrain", "segments", "region", "recall", "precision", "adjusted_rand"]


def recovery(segments: Segments, region: np.ndarray, terrain: pa.Table) -> pa.Table:
    """A row for each terrain, with the region that holds most of it, and a last row `all`.

    `terrain` has x, y and terrain. A segment has the commonest terrain of the points inside it. In the last
    row, recall is the share of segments in their terrain's region, and precision the share of segments
    that have their region's commonest terrain.
    """
    names, kind = np.unique(terrain["terrain"].to_pylist(), return_inverse=True)
    windows = segments.windows
    holders = half_cells(terrain["x"].to_numpy(), terrain["y"].to_numpy(), segments.square)[:, None] + HOLDERS
    segment = find(windows, holders)
    point, holder = np.nonzero(segment >= 0)
    votes = np.zeros((len(windows), len(names)))
    np.add.at(votes, (segment[point, holder], kind[point]), 1)
    known = votes.any(axis=1)
    if not known.any():
        return table_of([], COLUMNS)
    truth, found = votes[known].argmax(axis=1), region[known]
    both = np.zeros((len(names), region.max() + 1), int)
    np.add.at(both, (truth, found), 1)
    rows = [
        {
            "terrain": str(name),
            "segments": row.sum(),
            "region": row.argmax(),
            "recall": row.max() / row.sum(),
            "precision": row.max() / both[:, row.argmax()].sum(),
        }
        for name, row in zip(names, both, strict=True)
        if row.any()
    ]
    overall = {
        "terrain": "all",
        "segments": both.sum(),
        "recall": both.max(axis=1).sum() / both.sum(),
        "precision": both.max(axis=0).sum() / both.sum(),
        "adjusted_rand": adjusted_rand_score(truth, found),
    }
    return table_of([*rows, overall], COLUMNS)
