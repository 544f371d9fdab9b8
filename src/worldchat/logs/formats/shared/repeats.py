"""Events of which a log tells in several lines."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import microseconds, whole
from worldchat.times import MICROSECONDS

REMOVALS = ({"kick": 10}, {"ban": 10})


def by_player(events: pa.Table, types: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of these types, each player's in time order; and each one's type and player as a number."""
    kind = pc.index_in(events["type"], pa.array(types)).fill_null(-1).to_numpy()
    rows = np.flatnonzero(kind >= 0)
    names = pc.binary_join(events["participants"].take(rows), "|")
    who = pc.binary_join_element_wise(events["world"].take(rows).fill_null(""), names, "|")
    player = whole(who).dictionary_encode().indices.to_numpy()
    order = np.argsort(player, kind="stable")
    return rows[order], kind[rows[order]], player[order]


def without_repeats(events: pa.Table, *groups: dict[str, int]) -> pa.Array:
    """The events' types, but null where the player's last event of the group was of the same type and at
    most so many seconds before."""
    repeated, time = np.zeros(len(events), bool), microseconds(events)
    for seconds in groups:
        rows, kind, player = by_player(events, list(seconds))
        soon = np.diff(time[rows]) <= np.array([*seconds.values()])[kind[1:]] * MICROSECONDS
        repeated[rows[1:][soon & (np.diff(player) == 0) & (np.diff(kind) == 0)]] = True
    return pc.if_else(repeated, None, whole(events["type"]))
