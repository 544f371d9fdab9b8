"""Walks through the chat by world or by speaker, a bounded number of messages at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import narrow

_BLOCK = 1 << 20
_SPEAKERS_ROWS = 1 << 21


@dataclass(frozen=True)
class RowBlock:
    rows: np.ndarray
    """Rows of the chat, by world and then by time."""
    own: slice
    """The part of `rows` that this block answers for. The rest is context, which other blocks own."""


@dataclass(frozen=True)
class SpeakerBatch:
    """All that some players said, without notices, by speaker and then by time."""

    rows: np.ndarray
    messages: Messages
    number: int
    batches: int

    def holds(self, players: np.ndarray) -> np.ndarray:
        return players % self.batches == self.number


def by_speaker(messages: Messages) -> Iterator[SpeakerBatch]:
    batches = len(messages) // _SPEAKERS_ROWS + 1
    for number in range(batches):
        chosen = np.arange(len(messages.speakers)) % batches == number
        rows = np.concatenate(
            [
                own.start + np.flatnonzero(chosen[messages.speaker[own]] & ~messages.extra["notice"][own])
                for own in messages.stretches()
            ]
        )
        said = messages.gather(rows)
        order = np.argsort(said.speaker, kind="stable")
        yield SpeakerBatch(rows[order], said[order], number, batches)


def alone(messages: Messages) -> np.ndarray:
    """Each message's own row: the grouping in which all stand alone."""
    return np.arange(len(messages), dtype=np.int32 if len(messages) < 2**31 else np.int64)


def by_world(messages: Messages) -> np.ndarray:
    if len(messages.worlds) < 2:
        return alone(messages)
    return narrow(np.argsort(messages.world, kind="stable"))


def blocks(
    messages: Messages, order: np.ndarray | None, size: int, before: int = 0, after: int = 0
) -> Iterator[RowBlock]:
    """The rows in `order`, by default all. Of stored messages, only the block in hand takes memory."""
    order = by_world(messages) if order is None else order
    for start in range(0, len(order), size):
        first, end = max(start - before, 0), min(start + size, len(order))
        yield RowBlock(order[first : end + after].astype(np.int64), slice(start - first, end - first))
        messages.release()


def stretches_around(messages: Messages, rows: np.ndarray, silence: int) -> np.ndarray:
    """The rows, by world, of every stretch of talk that holds one of `rows`. A longer silence ends one."""
    order = by_world(messages)
    opens = []
    for block in blocks(messages, order, _BLOCK, before=1):
        time, world = messages.time[block.rows], messages.world[block.rows]
        opens.append(np.append(True, (np.diff(time) > silence) | (np.diff(world) != 0))[block.own])
    bounds = np.flatnonzero(np.concatenate([*opens, [True]]))
    ends = np.unique(np.searchsorted(bounds, _places(order, rows), "right"))
    return order[ragged.ranges(bounds[ends - 1], bounds[ends])]


def surroundings(messages: Messages, rows: np.ndarray, before: int, after: int) -> np.ndarray:
    """These rows with so many messages before and after each, by world."""
    order = by_world(messages)
    places, world = _places(order, rows), messages.world[order]
    starts = np.maximum(places - before, np.searchsorted(world, world[places]))
    ends = np.minimum(places + after + 1, np.searchsorted(world, world[places], "right"))
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    return order[ragged.ranges(starts, ends)]


def _places(order: np.ndarray, rows: np.ndarray) -> np.ndarray:
    given = np.zeros(len(order), bool)
    given[rows] = True
    return np.flatnonzero(given[order])
