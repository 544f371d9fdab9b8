"""`best` without labels: rules that follow names, turns and places."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from worldchat.conversations.audience import LOCAL, NOBODY, PRIVATE
from worldchat.conversations.blocks import blocks, by_world
from worldchat.conversations.names import addressees, find_mentions
from worldchat.conversations.paper import Line, could_read, lines_of
from worldchat.corpus.messages import Messages
from worldchat.durations import MICROSECONDS

_BLOCK, _CONTEXT = 1 << 17, 1 << 11
_MEMORY = 600 * MICROSECONDS
"""How long a player stays in a conversation without a word."""
_NAME_MEMORY = 3600 * MICROSECONDS
"""How late an answer by name may come."""
_TURN = 120 * MICROSECONDS
"""How late a newcomer's answer may come when it names nobody."""
_QUIET = 2
"""With more players than this in earshot, a newcomer who names nobody has a topic of their own."""
_LOOK_BACK = 48


@dataclass(slots=True)
class _Turn:
    line: Line
    conversation: int
    addressee: int


class _Room:
    """What was lately said in one world."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._recent: deque[_Turn] = deque(maxlen=_LOOK_BACK)
        self._said: dict[int, _Turn] = {}
        self._called: dict[int, _Turn] = {}

    def add(self, line: Line, addressee: int) -> int:
        turn = _Turn(line, line[0], addressee)
        answered = self._by_name(line, addressee) if addressee != NOBODY else None
        if answered is None and line[7] != PRIVATE:
            answered = self._by_turn(line) or self._by_place(line)
        if answered is not None:
            turn.conversation = answered.conversation
        self._recent.appendleft(turn)
        self._said[line[3]] = turn
        if addressee != NOBODY:
            self._called[addressee] = turn
        return turn.conversation

    def _by_name(self, line: Line, addressee: int) -> _Turn | None:
        """What these two last said to each other, else what the one who is named last said."""
        theirs, own, call = self._said.get(addressee), self._said.get(line[3]), self._called.get(line[3])
        oldest = line[2] - _MEMORY
        if theirs and theirs.addressee == NOBODY and line[7] != PRIVATE:
            if theirs.line[2] >= line[2] - _NAME_MEMORY:
                return theirs
        if call and call.line[3] == addressee and call.line[2] >= line[2] - _NAME_MEMORY:
            return call
        if own and own.addressee == addressee and own.line[2] >= oldest:
            return own
        if theirs and theirs.line[2] >= oldest and could_read(line, theirs.line, self._radius):
            return theirs
        return None

    def _by_turn(self, line: Line) -> _Turn | None:
        """A player answers whoever just named them, or carries on where they were."""
        own, call = self._said.get(line[3]), self._called.get(line[3])
        turn = call if call and (own is None or call.line[0] > own.line[0]) else own
        if turn is None or turn.line[2] < line[2] - _MEMORY:
            return None
        return turn if could_read(line, turn.line, self._radius) else None

    def _by_place(self, line: Line) -> _Turn | None:
        """A newcomer joins those who stand near, or the few who are talking on the same channel."""
        freshest, heard = None, set()
        for turn in self._recent:
            other = turn.line
            if other[2] < line[2] - (_MEMORY if freshest else _TURN):
                break
            if other[7] != line[7] or other[7] == PRIVATE or not could_read(line, other, self._radius):
                continue
            if other[7] == LOCAL and other[4] == other[4] and line[4] == line[4]:
                return turn
            freshest = freshest or turn
            heard.add(other[3])
            if len(heard) > _QUIET:
                return None
        return freshest


class _Rooms:
    """Goes through one world after the other."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._room, self._world = _Room(radius), -1

    def add(self, lines: list[Line], addressees: np.ndarray) -> list[int]:
        chosen = []
        for line, addressee in zip(lines, addressees.tolist(), strict=True):
            if line[1] != self._world:
                self._room, self._world = _Room(self._radius), line[1]
            chosen.append(self._room.add(line, addressee))
        return chosen


def follow_rules(messages: Messages, radius: float, addressee: np.ndarray) -> list[int]:
    """The conversations of a few messages that are sorted by world and hold no notices."""
    return _Rooms(radius).add(lines_of(messages, np.arange(len(messages))), addressee)


def group_by_rules(messages: Messages, radius: float, order: np.ndarray | None = None) -> np.ndarray:
    """Each message's conversation. Rows not in `order` stand alone."""
    found, rooms = np.arange(len(messages)), _Rooms(radius)
    for block in blocks(by_world(messages) if order is None else order, _BLOCK, _CONTEXT):
        part = messages[block.rows]
        spoken = ~part.extra["notice"][block.own]
        rows = block.rows[block.own][spoken]
        addressee = addressees(part, find_mentions(part))[block.own][spoken]
        found[rows] = rooms.add(lines_of(messages, rows), addressee)
    return found
