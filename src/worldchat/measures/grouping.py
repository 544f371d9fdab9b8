"""How well found conversations match reference ones. Both are given as one label for each message."""

import numpy as np

MEASURES = ("p_miss", "p_false_alarm", "one_to_one", "vi_score", "exact_f", "kappa")


class Overlaps:
    """Each pair of a reference group R and a found group H that share a message."""

    def __init__(self, reference: np.ndarray, found: np.ndarray) -> None:
        """Groups are numbered in the order of their labels."""
        _, r, self.reference_sizes = np.unique(reference, return_inverse=True, return_counts=True)
        self.found_labels, h, self.found_sizes = np.unique(found, return_inverse=True, return_counts=True)
        pairs, self.shared = np.unique(r.astype(np.int64) * len(self.found_labels) + h, return_counts=True)
        self.reference, self.found = np.divmod(pairs, len(self.found_labels))
        self.messages = len(reference)


def grouping_measures(
    reference: np.ndarray, found: np.ndarray, world: np.ndarray, miss_cost: float = 0.5
) -> dict[str, float]:
    overlaps = Overlaps(reference, found)
    _, miss, false_alarm = _nearest(overlaps, miss_cost)
    weights = overlaps.reference_sizes / overlaps.messages
    values = [miss @ weights, false_alarm @ weights, one_to_one(overlaps), vi_score(overlaps)]
    values += [exact_f(overlaps), pair_kappa(overlaps, world)]
    return dict(zip(MEASURES, map(float, values), strict=True))


def nearest_found(reference: np.ndarray, found: np.ndarray, miss_cost: float = 0.5) -> np.ndarray:
    """The paper's mapping H(R): a found label for each distinct reference label, in sorted order."""
    overlaps = Overlaps(reference, found)
    return overlaps.found_labels[_nearest(overlaps, miss_cost)[0]]


def _nearest(overlaps: Overlaps, miss_cost: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each R the H with the least c |R - H| / |R| + (1 - c) |H - R| / (M - |R|), and those two rates."""
    # Of the found groups that share nothing with R, only the smallest can be the nearest.
    every = np.arange(len(overlaps.reference_sizes))
    r = np.append(overlaps.reference, every)
    h = np.append(overlaps.found, np.full(len(every), overlaps.found_sizes.argmin()))
    shared = np.append(overlaps.shared, np.zeros(len(every)))
    size = overlaps.reference_sizes[r]
    miss = 1 - shared / size
    false_alarm = (overlaps.found_sizes[h] - shared) / np.maximum(overlaps.messages - size, 1)
    ranked = np.lexsort((miss, np.round(miss_cost * miss + (1 - miss_cost) * false_alarm, 12), r))
    nearest = ranked[np.searchsorted(r[ranked], every)]
    return h[nearest], miss[nearest], false_alarm[nearest]


def one_to_one(overlaps: Overlaps) -> float:
    """The share of messages matched under the best pairing of reference with found groups."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Of the R that lie wholly in one H, only the largest can be matched. That leaves a far smaller problem.
    whole = overlaps.shared == overlaps.reference_sizes[overlaps.reference]
    inside = np.flatnonzero(whole)[np.argsort(-overlaps.shared[whole], kind="stable")]
    kept = np.append(np.flatnonzero(~whole), inside[np.unique(overlaps.found[inside], return_index=True)[1]])
    groups, reference = np.unique(overlaps.reference[kept], return_inverse=True)
    # Each R gets a stand-in of its own, so that a full matching exists, and no weight may be 0.
    every = np.arange(len(groups))
    rows = np.append(reference, every).astype(np.int32)
    columns = np.append(overlaps.found[kept], len(overlaps.found_sizes) + every).astype(np.int32)
    weights = csr_array((np.append(overlaps.shared[kept] + 1.0, np.ones(len(every))), (rows, columns)))
    matched = weights[min_weight_full_bipartite_matching(weights, maximize=True)].sum() - len(every)
    return matched / overlaps.messages


def vi_score(overlaps: Overlaps) -> float:
    """1 - (H(R|H) + H(H|R)) / log2 M: one minus the scaled variation of information."""
    sizes = overlaps.reference_sizes[overlaps.reference] * overlaps.found_sizes[overlaps.found]
    variation = overlaps.shared @ np.log2(sizes / overlaps.shared**2) / overlaps.messages
    return 1 - variation / np.log2(max(overlaps.messages, 2))


def exact_f(overlaps: Overlaps) -> float:
    """The F score of conversations found exactly, without those of one message."""
    whole = overlaps.shared == overlaps.reference_sizes[overlaps.reference]
    pure = overlaps.shared == overlaps.found_sizes[overlaps.found]
    groups = (overlaps.reference_sizes > 1).sum() + (overlaps.found_sizes > 1).sum()
    return 2 * (whole & pure & (overlaps.shared > 1)).sum() / groups if groups else np.nan


def pair_kappa(overlaps: Overlaps, world: np.ndarray) -> float:
    """Cohen's kappa over the pairs of messages within a world: are the two in one conversation?"""
    sizes = np.unique(world, return_counts=True)[1], overlaps.reference_sizes, overlaps.found_sizes
    pairs, reference, found, both = (int(n @ (n - 1)) // 2 for n in (*sizes, overlaps.shared))
    by_chance = reference * (pairs - found) + found * (pairs - reference)
    return 1 - (reference + found - 2 * both) * pairs / by_chance if by_chance else np.nan
