"""Messages as plain tuples, which is what the loops that see every message can afford."""

from typing import Final

import numpy as np

from worldchat.conversations.audience import LOCAL, PRIVATE, SAME_CHANNEL
from worldchat.corpus.messages import Messages

ROW: Final = 0
WORLD: Final = 1
TIME: Final = 2
SPEAKER: Final = 3
X: Final = 4
Y: Final = 5
CHANNEL: Final = 6
REACH: Final = 7
RECIPIENT: Final = 8
Line = tuple[int, int, int, int, float, float, int, int, int]


def lines_of(messages: Messages, rows: np.ndarray) -> list[Line]:
    columns = [messages.world, messages.time, messages.speaker, messages.x, messages.y]
    columns += [messages.extra[name] for name in ("channel", "reach", "recipient")]
    return list(zip(rows.tolist(), *(column[rows].tolist() for column in columns), strict=True))


def could_read(reader: Line, earlier: Line, radius: float) -> bool:
    """Connectivity: whether the speaker of one message was within the reach of an earlier one."""
    reach = earlier[REACH]
    if reach == LOCAL:
        dx, dy = reader[X] - earlier[X], reader[Y] - earlier[Y]
        # An unknown place gives NaN, which is never too far.
        return not dx * dx + dy * dy > radius * radius
    if reach == SAME_CHANNEL:
        return reader[CHANNEL] == earlier[CHANNEL]
    return reach != PRIVATE or reader[SPEAKER] == earlier[SPEAKER] or reader[SPEAKER] == earlier[RECIPIENT]
