"""Complementary roles, which friend suggestions swap."""

import numpy as np

from worldchat.roles.scheme import OTHER, Scheme


def complementary_pairs(scheme: Scheme, company: np.ndarray) -> list[tuple[str, str]]:
    """The taxonomy's pairs, and further roles of which each is mostly met with the other.

    `company` is roles by roles: the chance that another speaker has the column's role. A role is in one pair.
    """
    names = scheme.names["role"]
    listed = [(roles[0], roles[1]) for roles in scheme.taxonomy.values() if len(roles) == 2]
    others = company - np.diag(np.diag(company))
    mostly = others > 2 / 3 * others.sum(axis=1, keepdims=True)
    learned = [(names[a], names[b]) for a, b in np.argwhere(np.triu(mostly & mostly.T & (company > 0.25)))]
    pairs, taken = [], {OTHER}
    for pair in listed + learned:
        if taken.isdisjoint(pair):
            pairs.append(pair)
            taken.update(pair)
    return pairs
