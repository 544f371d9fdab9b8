"""Cuts Ward's tree into regions, describes each by its terms, and compares them with a known terrain."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.cluster.hierarchy import fcluster

from worldchat.config.tasks import Map
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import find
from worldchat.corpus.terms import tally
from worldchat.corpus.words import Vocabulary, Words
from worldchat.errors import WorldchatError
from worldchat.logs.side_tables import read_side_table, side_numbers
from worldchat.measures.grouping import Overlaps, pair_kappa
from worldchat.regions.segments import AROUND, Segments, counts_by_stretch, half_cells
from worldchat.regions.tree import WardTree, grow_tree
from worldchat.results.tables import table_of
from worldchat.wording import HANGUL, UNSPACED

SEGMENTS = pa.schema(
    {"x": pa.float64(), "y": pa.float64(), "cluster": pa.int64(), "region": pa.int64(), "words": pa.int64()}
)
TERMS = pa.schema({"region": pa.int64(), "rank": pa.int64(), "term": pa.string(), "clarity": pa.float64()})
_TERMS_A_REGION = 20
_SHORTEST = 5
# Most words of these scripts have one or two characters, and the tokeniser `chat` cuts them into pairs.
_DENSE_SCRIPT = re.compile(f"[{UNSPACED}{HANGUL}]")
# The tokenisers delete apostrophes, so "they're" arrives as "theyre".
_CONTRACTION = re.compile(
    r"(?:does|did|was|were|is|are|has|have|had|could|would|should|must)nt"
    r"|(?:that|there|here|what|where|who|they|you|she|could|would|should)(?:s|re|ve|ll|d)"
)
RECOVERY = ["terrain", "segments", "region", "recall", "precision", "adjusted_rand"]


@dataclass(frozen=True)
class WorldMap:
    square: float
    """The side of a segment, which is larger than the setting if the map was coarsened."""
    segments: pa.Table
    """x and y of the low corner, cluster, region, and the number of words said there."""
    terms: pa.Table
    """region, rank from 1, term and clarity."""


def map_world(
    messages: Messages, words: Words, settings: Map, smoothing: float = 0.9, noise: np.ndarray | None = None
) -> WorldMap:
    """Groups the places of a world into regions by what is said there."""
    tree = grow_tree(messages, words, settings.square, settings.max_segments, settings.worlds, smoothing)
    return cut_tree(tree, messages, words, settings, noise)


def cut_tree(
    tree: WardTree, messages: Messages, words: Words, settings: Map, noise: np.ndarray | None
) -> WorldMap:
    """`noise` marks messages, such as floods, that count for no term."""
    segments, merges = tree
    # Cut by height, so that segments with the same words stay together even when there are few.
    height = merges[-settings.clusters, 2] if settings.clusters <= len(merges) else 0
    cluster = by_size(fcluster(merges, height, "distance"))
    region = np.minimum(cluster, settings.regions)
    membership = segments.membership()
    regions = membership @ tally(np.arange(len(region)), region, (len(region), region.max() + 1))
    by_region = sparse.csr_array((len(words.vocabulary), regions.shape[1]))
    by_cell = np.zeros(len(segments.cells), np.int64)
    for counts in counts_by_stretch(messages, words, segments, settings.worlds):
        by_region += counts @ regions
        by_cell += counts.sum(axis=0, dtype=np.int64)
    if noise is not None and noise.any():
        for counts in counts_by_stretch(messages, words, segments, settings.worlds, noise):
            by_region -= counts @ regions
    terms = rank_terms(by_region.tocsc(), words.vocabulary, settings.filter_terms)
    lengths = (by_cell @ membership).astype(np.int64)
    table = pa.table([*segments.corners, cluster, region, lengths], schema=SEGMENTS)
    return WorldMap(segments.square, table, terms)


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


def is_content_word(word: str) -> bool:
    """The paper's filter. An adjective that is also a noun goes if it has a comparative: great, not giant."""
    from lemminflect import getAllInflections, getAllLemmas
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    if _DENSE_SCRIPT.search(word):
        return True
    if len(word) < _SHORTEST or word in ENGLISH_STOP_WORDS or _CONTRACTION.fullmatch(word):
        return False
    classes = set(getAllLemmas(word))
    if classes and classes <= {"ADJ", "ADV"}:
        return False
    return "JJR" not in getAllInflections(word, "ADJ") and word not in ("better", "worse", "worst")


def rank_terms(counts: sparse.csc_array, vocabulary: Vocabulary, filtered: bool) -> pa.Table:
    """Each region's best terms with their clarity, from words by regions. Ties go by the alphabet."""
    overall = counts.sum(axis=1) / max(counts.sum(), 1)
    spelling = vocabulary.words
    ranked = []
    for region in range(counts.shape[1]):
        said = slice(counts.indptr[region], counts.indptr[region + 1])
        words, share = counts.indices[said], counts.data[said] / max(counts.data[said].sum(), 1)
        clarity = (share * np.log(share / overall[words])).round(12)
        terms = zip((spelling[word] for word in words), clarity.tolist(), strict=True)
        ordered = sorted(terms, key=lambda term: (-term[1], term[0]))
        kept = (term for term in ordered if not filtered or is_content_word(term[0]))
        for rank, (term, value) in enumerate(islice(kept, _TERMS_A_REGION), 1):
            ranked.append({"region": region, "rank": rank, "term": term, "clarity": value})
    return pa.Table.from_pylist(ranked, TERMS)


def recovery(segments: Segments, region: np.ndarray, terrain: pa.Table) -> pa.Table:
    """A row for each terrain, with the region that holds most of it, and a last row `all`.

    `terrain` has x, y and terrain. A segment has the commonest terrain of the points inside it. In the last
    row, recall is the share of segments in their terrain's region, and precision the share of segments
    that have their region's commonest terrain.
    """
    names, kind = np.unique(terrain["terrain"].to_pylist(), return_inverse=True)
    windows = segments.windows
    squares = half_cells(terrain["x"].to_numpy(), terrain["y"].to_numpy(), segments.square)[:, None] + AROUND
    segment = find(windows, squares).ravel()
    votes = tally(np.repeat(kind, len(AROUND)), segment, (len(names), len(windows))).toarray().T
    known = votes.any(axis=1)
    if not known.any():
        return table_of([], RECOVERY)
    truth, found = votes[known].argmax(axis=1), region[known]
    both = tally(truth, found, (len(names), region.max() + 1)).toarray().astype(int)
    rows: list[tuple] = [
        (str(name), row.sum(), most, row[most] / row.sum(), row[most] / both[:, most].sum(), None)
        for name, row, most in zip(names, both, both.argmax(axis=1), strict=True)
        if row.any()
    ]
    recall, precision = (both.max(axis=axis).sum() / both.sum() for axis in (1, 0))
    # The adjusted Rand index is Cohen's kappa over all pairs.
    adjusted_rand = pair_kappa(Overlaps(truth, found), np.zeros(len(truth)))
    rows.append(("all", both.sum(), None, recall, precision, adjusted_rand))
    return table_of([dict(zip(RECOVERY, row, strict=True)) for row in rows], RECOVERY)
