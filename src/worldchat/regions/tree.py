"""Ward's tree over the segments: the costly part of the map, and all that is cached of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage

from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.regions.distances import distances
from worldchat.regions.segments import Segments, count_words, find_segments


@dataclass(frozen=True)
class WardTree:
    segments: Segments
    merges: np.ndarray
    """SciPy's linkage matrix."""


def grow_tree(
    messages: Messages,
    words: Words,
    square: float,
    max_segments: int,
    worlds: Sequence[str],
    smoothing: float,
    threads: int = 1,
) -> WardTree:
    segments = find_segments(messages, square, max_segments, worlds)
    apart = distances(
        count_words(messages, words, segments, worlds), segments.membership(), smoothing, threads
    )
    # Ward's method works on squared distances, and SciPy squares what it is given.
    return WardTree(segments, linkage(np.sqrt(apart, out=apart), "ward"))
