"""Who leads, teaches and trades most, and the lines that show it."""

import numpy as np
import pyarrow as pa

from worldchat.conversations.blocks import by_speaker
from worldchat.corpus.messages import Messages
from worldchat.players.profiles import Profiles

# Everyone starts with as many average conversations as it takes to meet the role this often.
_PRIOR_COUNT = 5
_ROLE_LINES, _BOT_LINES = 3, 5


def rank_players(profiles: Profiles) -> pa.Table:
    """Under each role everyone who had it, by their share of conversations, shrunk towards the server's."""
    role, player = np.nonzero(profiles.conversations.T)
    count, total = profiles.conversations[player, role], profiles.attended[player]
    average = profiles.conversations.sum(axis=0)[role] / profiles.attended.sum()
    share = (count + _PRIOR_COUNT) / (total + _PRIOR_COUNT / average)
    table = pa.table(
        {
            "role": pa.array(profiles.roles, pa.string()).take(role),
            "player": pa.array(profiles.players, pa.string()).take(player),
            "conversations": count,
            "of_conversations": total,
            "share": share,
            "average": average,
        }
    )
    rank = np.arange(1, len(role) + 1) - np.searchsorted(role, role)
    return table.take(np.lexsort((-count, -share, role))).add_column(1, "rank", [rank])


def telling_rows(
    messages: Messages, role: np.ndarray, evidence: np.ndarray, leads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of the chat, and the role that each shows; -1 for lines that show how a bot lead writes.

    `role` is -1 where a message shows none. A lead's lines follow each other, so that the timing shows too.
    """
    pieces = []
    for batch in by_speaker(messages):
        speaker, rows = batch.messages.speaker.astype(np.int64), batch.rows
        shown = np.flatnonzero((role[rows] >= 0) & (evidence[rows] > 0))
        keys = speaker[shown] << 16 | role[rows[shown]]
        order = np.lexsort((-evidence[rows[shown]].astype(float), keys))
        place = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
        best = rows[shown[order[place < _ROLE_LINES]]]
        pieces.append((best, role[best]))
        for lead in leads[batch.holds(leads)]:
            own = rows[slice(*np.searchsorted(speaker, [lead, lead + 1]))]
            middle = own[len(own) // 2 :][:_BOT_LINES]
            pieces.append((middle, np.full(len(middle), -1)))
    rows, shows = map(np.concatenate, zip(*pieces, strict=True))
    return rows, shows
