"""Who takes a role significantly more than the average player: Eickhoff and Lavrenko, section 7.2."""

import numpy as np
import pyarrow as pa
from scipy.special import betainc

from worldchat.measures.significance import benjamini_hochberg
from worldchat.players.profiles import Profiles


def directory(profiles: Profiles, players: np.ndarray, false_discovery_rate: float) -> pa.Table:
    """The listings among `players`, by role and strongest first. `example` is a conversation's number."""
    roles = np.flatnonzero(profiles.average > 0)
    player, role = np.repeat(players, len(roles)), np.tile(roles, len(players))
    share, average = profiles.shares[player, role], profiles.average[role]
    p_value = chance_of_at_least(share, average, profiles.effective[player])
    q_value = benjamini_hochberg(p_value)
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
