"""Friend suggestions: the nearest profiles, as they are and with the roles of each pair swapped."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.spatial import KDTree

from worldchat.players.profiles import Profiles

KINDS = ("similar", "complementary")
_CHUNK = 1 << 10


def friends(profiles: Profiles, players: np.ndarray, pairs: Sequence[Sequence[str]], count: int) -> pa.Table:
    """`count` suggestions of each kind for each of `players`, among them. `pairs` are complementary roles."""
    own = profiles.shares[players]
    swap = np.arange(len(profiles.roles))
    for pair in pairs:
        one, other = map(profiles.roles.index, pair)
        swap[one], swap[other] = other, one
    # A player who takes no role with a counterpart has no complement.
    seekers = np.arange(len(players)), np.flatnonzero(own[:, swap != np.arange(len(swap))].any(axis=1))
    found = [
        _nearest(own, wanted[rows], rows, count)
        for wanted, rows in zip((own, own[:, swap]), seekers, strict=True)
    ]
    kind = np.repeat([0, 1], [len(seeker) for seeker, _, _ in found])
    seeker, friend, distance = map(np.concatenate, zip(*found, strict=True))
    player, friend = players[seeker], players[friend]
    shared, met = _partners_shared(profiles.partners, player, friend)
    names = pa.array(profiles.players, pa.string())
    columns = {"player": names.take(player), "friend": names.take(friend), "kind": pa.array(KINDS).take(kind)}
    columns |= {"distance": distance, "shared_partners": shared, "have_talked": met}
    return pa.table(columns).take(np.lexsort((kind, player)))


def _nearest(
    profiles: np.ndarray, wanted: np.ndarray, seekers: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Seeker, friend and Euclidean distance, nearest first. Nobody is their own friend."""
    if not len(seekers):
        return seekers, seekers, np.zeros(0)
    ranks = list(range(1, min(count + 1, len(profiles)) + 1))
    distance, friend = KDTree(profiles, leafsize=64).query(wanted, ranks)
    other = friend != seekers[:, None]
    kept = other & (np.cumsum(other, axis=1) <= count)
    return seekers[np.nonzero(kept)[0]], friend[kept], distance[kept]


def _partners_shared(
    partners: sparse.csr_array, one: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, how many third players both have talked with, and whether they have with each other."""
    partners.sort_indices()
    shared, met = np.zeros(len(one), np.int64), np.zeros(len(one), bool)
    for start in range(0, len(one), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        shared[chunk] = (partners[one[chunk]] * partners[other[chunk]]).sum(axis=1)
        met[chunk] = partners[one[chunk], other[chunk]]
    # Each is their own partner here, so two who have met would count as two shared ones.
    return shared - 2 * met, met
