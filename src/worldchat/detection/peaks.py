"""The peaks of a ranking. One incident lifts many overlapping windows, and only the highest stands for it."""

import numpy as np

from worldchat.corpus.groups import Groups
from worldchat.corpus.ragged import find

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def highest_peaks(
    groups: Groups,
    scores: np.ndarray,
    count: int,
    among: np.ndarray | None = None,
    within: slice | np.ndarray = slice(None),
    first: int = 0,
) -> np.ndarray:
    """The `count` best groups that no overlapping group beats, the best first.

    `among` is true for the groups that may be returned; the others can still beat them. Groups that are
    not `within` play no part. `first` is the first group's number in its whole fold, by which ties are broken.
    """
    considered, looked_at = scores[within], 24 * count + 256
    while True:
        top = _highest(considered, looked_at)
        peaks = _unbeaten(groups, scores, top if isinstance(within, slice) else within[top], first)
        peaks = peaks if among is None else peaks[among[peaks]]
        if len(peaks) >= count or len(top) == len(considered):
            return peaks[np.lexsort((tie_breaks(first + peaks), scores[peaks]))[::-1][:count]]
        looked_at = 3 * max(looked_at, len(top))


def _highest(scores: np.ndarray, about: int) -> np.ndarray:
    """All the scores down to a threshold, which a sample places."""
    if about >= len(scores):
        return np.arange(len(scores))
    step = min(about // 8, 101)
    return np.flatnonzero(scores >= np.sort(scores[::step])[-(about // step)])


def _unbeaten(groups: Groups, scores: np.ndarray, top: np.ndarray, first: int) -> np.ndarray:
    keys, values, order = groups.keys[top], scores[top], tie_breaks(first + top)
    unbeaten = np.arange(len(top))
    for step in sorted(groups.lattice.steps((-1, 0, 1)), key=abs)[1:]:
        rival = find(keys, keys[unbeaten] + step)
        tied = (values[rival] == values[unbeaten]) & (order[rival] > order[unbeaten])
        unbeaten = unbeaten[(rival < 0) | ~(tied | (values[rival] > values[unbeaten]))]
    return top[unbeaten]


def tie_breaks(groups: np.ndarray) -> np.ndarray:
    """An order without a pattern. By position, a long run of equal scores would make a single peak."""
    return groups.astype(np.uint64) * _SCRAMBLE
