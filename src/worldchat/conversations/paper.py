"""Grouping by connectivity and freshness: Eickhoff and Lavrenko, section 5.1."""

from collections import OrderedDict

import numpy as np

from worldchat.conversations.blocks import blocks, by_world
from worldchat.conversations.lines import ROW, SPEAKER, TIME, WORLD, Line, could_read, lines_of
from worldchat.corpus.messages import Messages

_BLOCK = 1 << 15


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
            if line[WORLD] != world:
                world = line[WORLD]
                latest.clear()
            oldest = line[TIME] - freshness
            conversation = spoke_in.get(line[SPEAKER], -1)
            own = latest.get(conversation)
            if own is None or own[TIME] < oldest or not could_read(line, own, radius):
                while latest and next(iter(latest.values()))[TIME] < oldest:
                    latest.popitem(last=False)
                for conversation, other in reversed(latest.items()):  # noqa: B007
                    if could_read(line, other, radius):
                        break
                else:
                    conversation = line[ROW]
                spoke_in[line[SPEAKER]] = conversation
            latest[conversation] = line
            latest.move_to_end(conversation)
            chosen.append(conversation)
        found[block.rows] = chosen
    return found
