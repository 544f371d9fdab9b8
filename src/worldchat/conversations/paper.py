"""Grouping by connectivity and freshness: Eickhoff and Lavrenko, section 5.1."""

from collections import OrderedDict

import numpy as np

from worldchat.conversations.audience import CHANNEL, LOCAL, PRIVATE
from worldchat.conversations.blocks import blocks, by_world
from worldchat.corpus.messages import Messages

_BLOCK = 1 << 15

# row, world, time, speaker, x, y, channel, reach, recipient: plain tuples, since this loop sees every message.
Line = tuple[int, int, int, int, float, float, int, int, int]


def lines_of(messages: Messages, rows: np.ndarray) -> list[Line]:
    columns = [messages.world, messages.time, messages.speaker, messages.x, messages.y]
    columns += [messages.extra[name] for name in ("channel", "reach", "recipient")]
    return list(zip(rows.tolist(), *(column[rows].tolist() for column in columns), strict=True))


def could_read(reader: Line, earlier: Line, radius: float) -> bool:
    """Connectivity: whether the speaker of one message was within the reach of an earlier one."""
    reach = earlier[7]
    if reach == LOCAL:
        dx, dy = reader[4] - earlier[4], reader[5] - earlier[5]
        # An unknown place gives NaN, which is never too far.
        return not dx * dx + dy * dy > radius * radius
    if reach == CHANNEL:
        return reader[6] == earlier[6]
    return reach != PRIVATE or reader[3] == earlier[3] or reader[3] == earlier[8]


def group_by_freshness(
    messages: Messages, freshness: int, radius: float, order: np.ndarray | None = None
) -> np.ndarray:
    """Each message's conversation. `freshness` is in microseconds; rows not in `order` stand alone."""
    found = np.arange(len(messages))
    latest: OrderedDict[int, Line] = OrderedDict()  # of each open conversation, the freshest last
    spoke_in: dict[int, int] = {}
    world = None
    for block in blocks(by_world(messages) if order is None else order, _BLOCK):
        chosen = []
        for line in lines_of(messages, block.rows):
            if line[1] != world:
                world = line[1]
                latest.clear()
            oldest = line[2] - freshness
            conversation = spoke_in.get(line[3], -1)
            own = latest.get(conversation)
            if own is None or own[2] < oldest or not could_read(line, own, radius):
                while latest and next(iter(latest.values()))[2] < oldest:
                    latest.popitem(last=False)
                for conversation, other in reversed(latest.items()):  # noqa: B007
                    if could_read(line, other, radius):
                        break
                else:
                    conversation = line[0]
                spoke_in[line[3]] = conversation
            latest[conversation] = line
            latest.move_to_end(conversation)
            chosen.append(conversation)
        found[block.rows] = chosen
    return found
