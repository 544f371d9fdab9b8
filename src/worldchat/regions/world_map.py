"""Cuts Ward's tree into regions, and describes each by its terms."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.cluster.hierarchy import fcluster

from worldchat.config.regions import Map
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.errors import WorldchatError
from worldchat.logs.side_tables import read_side_table, side_numbers
from worldchat.regions.segments import counts_by_stretch
from worldchat.regions.terms import rank_terms
from worldchat.regions.tree import WardTree, grow_tree

SEGMENTS = pa.schema(
    {"x": pa.float64(), "y": pa.float64(), "cluster": pa.int64(), "region": pa.int64(), "words": pa.int64()}
)
TERMS = pa.schema({"region": pa.int64(), "rank": pa.int64(), "term": pa.string(), "clarity": pa.float64()})


@dataclass(frozen=True)
class WorldMap:
    square: float
    """The side of a segment, which is larger than the setting if the map was coarsened."""
    segments: pa.Table
    """x and y of the low corner, cluster, region, and the number of words said there."""
    terms: pa.Table
    """region, rank from 1, term and clarity."""


def map_world(
    messages: Messages,
    words: Words,
    settings: Map | None = None,
    smoothing: float = 0.9,
    threads: int = 1,
    noise: np.ndarray | None = None,
) -> WorldMap:
    """Groups the places of a world into regions by what is said there."""
    settings = settings or Map()
    tree = grow_tree(
        messages, words, settings.square, settings.max_segments, settings.worlds, smoothing, threads
    )
    return cut_tree(tree, messages, words, settings, noise)


def cut_tree(
    tree: WardTree, messages: Messages, words: Words, settings: Map, noise: np.ndarray | None = None
) -> WorldMap:
    """`noise` marks messages, such as floods, that count for no term."""
    # Cut by height, so that segments with the same words stay together even when there are few.
    height = tree.merges[-settings.clusters, 2] if settings.clusters <= len(tree.merges) else 0
    cluster = by_size(fcluster(tree.merges, height, "distance"))
    region = np.minimum(cluster, settings.regions)
    membership = tree.segments.membership()
    regions = sparse.csr_array((np.ones(len(region)), (np.arange(len(region)), region)))
    by_region = sparse.csr_array((len(words.vocabulary), regions.shape[1]))
    by_cell = np.zeros(len(tree.segments.cells), np.int64)
    for counts in counts_by_stretch(messages, words, tree.segments, settings.worlds):
        by_region += counts @ (membership @ regions)
        by_cell += counts.sum(axis=0, dtype=np.int64)
    if noise is not None and noise.any():
        for counts in counts_by_stretch(messages, words, tree.segments, settings.worlds, noise):
            by_region -= counts @ (membership @ regions)
    ranked = rank_terms(by_region.tocsc(), words.vocabulary, settings.filter_terms)
    terms = [
        {"region": number, "rank": rank, "term": term, "clarity": clarity}
        for number, best in enumerate(ranked)
        for rank, (term, clarity) in enumerate(best, 1)
    ]
    lengths = (by_cell @ membership).astype(np.int64)
    segments = pa.table([*tree.segments.corners, cluster, region, lengths], schema=SEGMENTS)
    return WorldMap(tree.segments.square, segments, pa.Table.from_pylist(terms, TERMS))


def by_size(labels: np.ndarray) -> np.ndarray:
    """Renumbers clusters from 0, largest first. Of two of one size, the first to appear comes first."""
    _, first, cluster, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[cluster]


def read_landmarks(path: Path) -> list[dict[str, Any]]:
    """The user's table of named places."""
    table = read_side_table(path, ["name", "x", "y"])
    x, y = side_numbers(table, ["x", "y"], path)
    if (unplaced := ~np.isfinite(x + y)).any():
        line = table["line"][int(unplaced.argmax())]
        raise WorldchatError(f"{path}, line {line}: a landmark needs both x and y. Mend or remove the row.")
    places = list(zip(table["name"].to_pylist(), x.tolist(), y.tolist(), strict=True))
    # A spreadsheet's AutoSum leaves the name empty.
    if len(places) > 2 and not places[-1][0] and np.allclose(places[-1][1:], [x[:-1].sum(), y[:-1].sum()]):
        places.pop()
    return [{"name": name or "", "x": east, "y": north} for name, east, north in places]
