"""Who takes a role significantly more than the average player: Eickhoff and Lavrenko, section 7.2."""

import numpy as np
import pyarrow as pa
from scipy.special import betainc, betaln, softmax

from worldchat.players.profiles import Profiles

# The concentrations of the beta distributions from which players' true shares may come. The first is a point.
_CONCENTRATIONS = np.array([1e7, 300, 100, 30, 10, 3, 1])
_EM_STEPS = 200


def directory(profiles: Profiles, players: np.ndarray, false_discovery_rate: float) -> pa.Table:
    """The listings among `players`, by role and strongest first. `example` is a conversation's number."""
    roles = np.flatnonzero(profiles.average > 0)
    player, role = np.repeat(players, len(roles)), np.tile(roles, len(players))
    share, average = profiles.shares[player, role], profiles.average[role]
    p_value = chance_of_at_least(share, average, profiles.effective[player])
    doubt = np.zeros((len(players), len(roles)))
    for column, own in enumerate(roles):
        doubt[:, column] = _doubt(
            profiles.shares[players, own], profiles.average[own], profiles.effective[players]
        )
    q_value = _running_mean(doubt.ravel())
    listed = np.flatnonzero((q_value <= false_discovery_rate) & (share > average))
    listed = listed[np.lexsort((-share[listed], role[listed]))]
    player, role = player[listed], role[listed]
    return pa.table(
        {
            "role": pa.array(profiles.roles, pa.string()).take(role),
            "player": pa.array(profiles.players, pa.string()).take(player),
            "share": share[listed],
            "average": average[listed],
            "conversations": profiles.conversations[player, role],
            "of_conversations": profiles.conversations[player].sum(axis=1),
            "seconds": profiles.seconds[player, role],
            "p_value": p_value[listed],
            "q_value": q_value[listed],
            "example": profiles.example[player, role],
        }
    )


def chance_of_at_least(share: np.ndarray, average: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The binomial upper tail, continued to counts that are not whole numbers."""
    hits = share * trials
    return np.where(hits > 0, betainc(np.maximum(hits, 1e-12), trials - hits + 1, average), 1.0)


def _doubt(share: np.ndarray, average: float, trials: np.ndarray) -> np.ndarray:
    """The posterior chance that each player's true share of a role is no more than the average.

    The prior is a mixture around the average, fitted to all these players, as in Stephens's adaptive shrinkage.
    Tests one by one, adjusted by Benjamini and Hochberg, find nobody among players with a few conversations each.
    """
    if average >= 1:
        return np.ones(len(share))
    prior = average * _CONCENTRATIONS, (1 - average) * _CONCENTRATIONS
    posterior = prior[0] + (share * trials)[:, None], prior[1] + ((1 - share) * trials)[:, None]
    likelihood = softmax(betaln(*posterior) - betaln(*prior), axis=1)
    weights = np.ones(len(_CONCENTRATIONS))
    for _ in range(_EM_STEPS):
        member = likelihood * weights
        member /= member.sum(axis=1, keepdims=True)
        # One more player who is exactly average keeps a handful of them from proving that nobody is.
        weights = member.sum(axis=0) + (np.arange(len(weights)) == 0)
    return member[:, 0] + (member * betainc(*posterior, average))[:, 1:].sum(axis=1)


def _running_mean(doubt: np.ndarray) -> np.ndarray:
    """For each listing, the expected share of false ones among all that are at least as sure."""
    ordered = np.sort(doubt)
    count = np.searchsorted(ordered, doubt, "right")
    return np.cumsum(ordered)[count - 1] / count
