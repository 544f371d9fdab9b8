"""Grouping by connectivity and freshness: Eickhoff and Lavrenko, section 5.1."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from math import isnan

import numpy as np

from worldchat.conversations.audience import (
    CHANNEL,
    LOCAL,
    PRIVATE,
    REACH,
    ROW,
    SAME_CHANNEL,
    SPEAKER,
    TIME,
    WORLD,
    Line,
    X,
    Y,
    could_read,
    lines_of,
    squares_in_earshot,
)
from worldchat.conversations.blocks import alone, blocks
from worldchat.corpus.messages import Messages

_BLOCK = 1 << 15
# With more open conversations than this, looking through them all is slower than keeping them by place.
_CROWD = 24


class _Open:
    """The latest message of each open conversation, the freshest last."""

    def __init__(self, radius: float) -> None:
        self.latest: OrderedDict[int, Line] = OrderedDict()
        self._radius = radius
        self._side = 2.001 * radius or 1
        self._shelves: dict[Hashable, dict[int, Line]] = {}
        self._shelf_of: dict[int, Hashable] = {}
        self._shelved_until = -1

    def freshest_readable(self, line: Line, oldest: int) -> int:
        """That conversation, or else a new one."""
        latest = self.latest
        while latest and next(iter(latest.values()))[TIME] < oldest:
            self._unshelve(latest.popitem(last=False)[0])
        shelves = [latest] if len(latest) <= _CROWD or isnan(line[X]) else self._shelves_for(line)
        found, row = line[ROW], -1
        for shelf in shelves:
            for conversation, other in reversed(shelf.items()):
                if other[ROW] < row:
                    break
                if could_read(line, other, self._radius):
                    found, row = conversation, other[ROW]
                    break
        return found

    def _shelves_for(self, line: Line) -> Iterable[dict[int, Line]]:
        self._shelve_new()
        keys = (None, line[CHANNEL], *squares_in_earshot(line, self._side), "private")
        return filter(None, map(self._shelves.get, keys))

    def _shelve_new(self) -> None:
        new = []
        for entry in reversed(self.latest.items()):
            if entry[1][ROW] <= self._shelved_until:
                break
            new.append(entry)
        for conversation, line in reversed(new):
            self._unshelve(conversation)
            key: Hashable = "private" if line[REACH] == PRIVATE else None
            if line[REACH] == SAME_CHANNEL:
                key = line[CHANNEL]
            elif line[REACH] == LOCAL and not isnan(line[X]):
                key = line[X] // self._side, line[Y] // self._side
            self._shelves.setdefault(key, {})[conversation] = line
            self._shelf_of[conversation], self._shelved_until = key, line[ROW]

    def _unshelve(self, conversation: int) -> None:
        if conversation in self._shelf_of:
            key = self._shelf_of.pop(conversation)
            del self._shelves[key][conversation]
            if not self._shelves[key]:
                del self._shelves[key]


def group_by_freshness(
    messages: Messages, freshness: int, radius: float, order: np.ndarray | None = None
) -> np.ndarray:
    """Each message's conversation. `freshness` is in microseconds; rows not in `order` stand alone."""
    found = alone(messages)
    spoke_in: dict[int, int] = {}
    world = None
    for block in blocks(messages, order, _BLOCK):
        chosen = []
        for line in lines_of(messages, block.rows):
            if line[WORLD] != world:
                world = line[WORLD]
                talks = _Open(radius)
                latest = talks.latest
            oldest = line[TIME] - freshness
            conversation = spoke_in.get(line[SPEAKER], -1)
            own = latest.get(conversation)
            if own is None or own[TIME] < oldest or not could_read(line, own, radius):
                conversation = spoke_in[line[SPEAKER]] = talks.freshest_readable(line, oldest)
            latest[conversation] = line
            latest.move_to_end(conversation)
            chosen.append(conversation)
        found[block.rows] = chosen
    return found
