"""`best` without labels: rules that follow names, turns and places."""

from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass
from math import isnan

import numpy as np

from worldchat.conversations.audience import LOCAL, NOBODY, PRIVATE, SAME_CHANNEL, Line, could_read, lines_of
from worldchat.conversations.blocks import alone, blocks
from worldchat.conversations.names import addressees, find_mentions
from worldchat.corpus.messages import Messages
from worldchat.times import MICROSECONDS

_BLOCK, _CONTEXT = 1 << 17, 1 << 11
# How long a player stays in a conversation without a word, and how late an answer by name may come.
_MEMORY, _NAME_MEMORY = 600 * MICROSECONDS, 3600 * MICROSECONDS
# A conversation is over once it has been silent for this long while so many other messages went by.
_LULL, _TALKED_OVER = 180 * MICROSECONDS, 8
# How late a newcomer may answer without a name, and among how many players that is still plain.
_TURN, _QUIET = 120 * MICROSECONDS, 2
_LOOK_BACK = 24


@dataclass(slots=True)
class _Talk:
    number: int
    time: int = 0
    count: int = 0
    """Like `time`, of its latest message: how many the room had heard by then."""


@dataclass(slots=True)
class _Turn:
    line: Line
    talk: _Talk
    addressee: int


class _Room:
    """What was lately said in one world. It goes through one world after the other."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._side = 2 * radius or 1
        self._enter(-1)

    def _enter(self, world: int) -> None:
        self._world, self._count = world, 0
        self._channels: dict[int, deque[_Turn]] = defaultdict(lambda: deque(maxlen=_LOOK_BACK))
        self._squares: OrderedDict[tuple[float, float], list[_Turn]] = OrderedDict()
        self._said: dict[int, _Turn] = {}
        self._called: dict[int, _Turn] = {}
        self._private: OrderedDict[frozenset[int], _Talk] = OrderedDict()

    def add(self, line: Line, addressee: int) -> int:
        if line.world != self._world:
            self._enter(line.world)
        if line.reach == PRIVATE:
            return self._in_private(line).number
        answered = self._by_name(line, addressee) if addressee != NOBODY else None
        placed = line.reach == LOCAL and not isnan(line.x)
        recent = self._channels[line.channel if line.reach == SAME_CHANNEL else -1 - line.reach]
        answered = answered or self._by_turn(line) or (self._by_place(line) if placed else None)
        if answered is None and not (placed and recent and not isnan(recent[0].line.x)):
            answered = self._by_channel(line, recent)
        talk = answered.talk if answered else _Talk(line.row)
        self._count += 1
        talk.time, talk.count = line.time, self._count
        turn = self._said[line.speaker] = _Turn(line, talk, addressee)
        recent.appendleft(turn)
        if placed:
            self._file(turn)
        if addressee != NOBODY:
            self._called[addressee] = turn
        return talk.number

    def _in_private(self, line: Line) -> _Talk:
        """Two players who write to each other have a conversation of their own."""
        while self._private and next(iter(self._private.values())).time < line.time - _MEMORY:
            self._private.popitem(last=False)
        pair = frozenset((line.speaker, line.recipient))
        talk = self._private[pair] = self._private.pop(pair, _Talk(line.row))
        talk.time = line.time
        return talk

    def _by_name(self, line: Line, addressee: int) -> _Turn | None:
        """The named player's words to all, else what these two said to each other, else the named one's last."""
        speaker, lately, long_ago = line.speaker, line.time - _MEMORY, line.time - _NAME_MEMORY
        theirs, last, call = self._said.get(addressee), self._said.get(speaker), self._called.get(speaker)
        if theirs and not could_read(line, theirs.line, self._radius):
            theirs = None
        if theirs and theirs.addressee == NOBODY and theirs.line.time >= long_ago:
            return theirs
        if call and call.line.speaker == addressee and call.line.time >= long_ago:
            return call
        if last and last.addressee == addressee and last.line.time >= lately:
            return last
        return theirs if theirs and theirs.line.time >= lately else None

    def _by_turn(self, line: Line) -> _Turn | None:
        """A player answers whoever just named them, or carries on where they were."""
        last, call = self._said.get(line.speaker), self._called.get(line.speaker)
        turn = call if call and (last is None or call.line.row > last.line.row) else last
        if turn is None or turn.line.time < line.time - _MEMORY or turn.line.reach != line.reach:
            return None
        if turn.talk.time < line.time - _LULL and self._count - turn.talk.count > _TALKED_OVER:
            return None
        return turn if could_read(line, turn.line, self._radius) else None

    def _by_place(self, line: Line) -> _Turn | None:
        """A newcomer joins the latest speaker in earshot."""
        nearest, oldest = None, line.time - _TURN
        # With squares of two radii, these four cover all that a speaker can hear.
        x, y = (line.x - self._side / 2) // self._side, (line.y - self._side / 2) // self._side
        for square in (x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1):
            for turn in reversed(self._squares.get(square, ())):
                if turn.line.time < oldest or (nearest and turn.line.row < nearest.line.row):
                    break
                if could_read(line, turn.line, self._radius):
                    nearest = turn
        return nearest

    def _by_channel(self, line: Line, recent: deque[_Turn]) -> _Turn | None:
        """Where no place tells, a newcomer joins the talk on the channel if only a few are at it."""
        if not recent or recent[0].line.time < line.time - _TURN:
            return None
        heard = set()
        for turn in recent:
            if turn.line.time < line.time - _MEMORY:
                break
            heard.add(turn.line.speaker)
            if len(heard) > _QUIET:
                return None
        return recent[0] if could_read(line, recent[0].line, self._radius) else None

    def _file(self, turn: _Turn) -> None:
        """Files a message under its square."""
        square = turn.line.x // self._side, turn.line.y // self._side
        here = self._squares.pop(square, [])
        self._squares[square] = [*here[-_LOOK_BACK:], turn]
        while next(iter(self._squares.values()))[-1].line.time < turn.line.time - _TURN:
            self._squares.popitem(last=False)


def follow_rules(messages: Messages, radius: float, addressee: np.ndarray) -> list[int]:
    """The conversations of a few messages that are sorted by world and hold no notices."""
    return list(map(_Room(radius).add, lines_of(messages, np.arange(len(messages))), addressee.tolist()))


def group_by_rules(messages: Messages, radius: float, order: np.ndarray | None = None) -> np.ndarray:
    """Each message's conversation. Rows not in `order` stand alone."""
    found, room = alone(messages), _Room(radius)
    for block in blocks(messages, order, _BLOCK, _CONTEXT):
        part = messages[block.rows]
        spoken = ~part.extra["notice"][block.core]
        rows = block.rows[block.core][spoken]
        addressee = addressees(part, find_mentions(part))[block.core][spoken]
        found[rows] = list(map(room.add, lines_of(messages, rows), addressee.tolist()))
    return found
