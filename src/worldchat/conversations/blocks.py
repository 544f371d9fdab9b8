"""Walks through the chat one world after the other, a bounded number of messages at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages


@dataclass(frozen=True)
class Block:
    rows: np.ndarray
    """Rows of the chat, by world and then by time."""
    own: slice
    """The part of `rows` that this block answers for. The rest is context, which other blocks own."""


def by_world(messages: Messages) -> np.ndarray:
    return np.argsort(messages.world, kind="stable")


def blocks(order: np.ndarray, size: int, before: int = 0, after: int = 0) -> Iterator[Block]:
    for start in range(0, len(order), size):
        first, end = max(start - before, 0), min(start + size, len(order))
        yield Block(order[first : end + after], slice(start - first, end - first))


def stretches_around(messages: Messages, rows: np.ndarray, silence: int) -> np.ndarray:
    """The rows, by world, of every stretch of talk that holds one of `rows`. A longer silence ends one."""
    order = by_world(messages)
    opens = np.ones(len(order), bool)
    opens[1:] = (np.diff(messages.time[order]) > silence) | (np.diff(messages.world[order]) != 0)
    stretch = np.cumsum(opens, dtype=np.int32)
    given = np.zeros(len(order), bool)
    given[rows] = True
    wanted = np.zeros(len(order) + 1, bool)
    wanted[stretch[given[order]]] = True
    return order[wanted[stretch]]


def surroundings(messages: Messages, rows: np.ndarray, before: int, after: int) -> np.ndarray:
    """These rows with so many messages before and after each, by world."""
    order = by_world(messages)
    given = np.zeros(len(order), bool)
    given[rows] = True
    places = np.flatnonzero(given[order])
    world = messages.world[order]
    starts = np.maximum(places - before, np.searchsorted(world, world[places]))
    ends = np.minimum(places + after + 1, np.searchsorted(world, world[places], "right"))
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    return order[ragged.ranges(starts, ends)]
