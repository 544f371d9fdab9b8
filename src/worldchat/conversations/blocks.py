"""Walks through the chat by world, by speaker or by conversation, a bounded number of messages at a time.

The stored arrays `paper` and `best` give each row of the chat its conversation's number, which is the row
of that conversation's first message. Its name is that message's id, so it survives when logs are added.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, run_starts
from worldchat.results.arrays import narrow, release
from worldchat.results.parquet import read_parts, take_rows

_BLOCK = 1 << 20
_SPEAKERS_ROWS = 1 << 21
_STRETCH = 1 << 17


@dataclass(frozen=True)
class RowBlock:
    rows: np.ndarray
    """Rows of the chat, by world and then by time."""
    core: slice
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
                part.start + np.flatnonzero(chosen[messages.speaker[part]] & ~messages.extra["notice"][part])
                for part in messages.stretches()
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
        opens.append(np.append(True, (np.diff(time) > silence) | (np.diff(world) != 0))[block.core])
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


def conversation_names(chat: Path, numbers: np.ndarray) -> pa.ChunkedArray:
    """The name in tables of each of these conversations. `chat` is the normalised chat table."""
    return take_rows(chat, numbers, ["id"])["id"]


def conversation_rows(chat: Path, found: Mapping[str, np.ndarray]) -> Iterator[pa.Table]:
    """The table of model, id and conversation, one part of the chat at a time."""
    for model, numbers in found.items():
        start = 0
        for part in read_parts(chat, ["id"]):
            names = conversation_names(chat, numbers[start : start + len(part)])
            yield pa.table({"model": pa.repeat(model, len(part)), "id": part["id"], "conversation": names})
            start += len(part)
            release(numbers)


def whole_conversations(messages: Messages, found: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Those that begin in one stretch after the other: their rows, conversation by conversation, and offsets."""
    reached: dict[int, list[slice]] = defaultdict(list)
    for stretch in messages.stretches(_STRETCH):
        for home in distinct(found[stretch] // np.int32(_STRETCH)).tolist():
            reached[home].append(stretch)
        release(found)
    for home, stretches in sorted(reached.items()):
        rows = np.concatenate(
            [at.start + np.flatnonzero(found[at] // np.int32(_STRETCH) == home) for at in stretches]
        )
        order, offsets = members(found[rows])
        yield rows[order], offsets
        messages.release()
        release(found)


def members(conversation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each message's conversation: the rows of one conversation after the other, and offsets."""
    order = np.argsort(conversation, kind="stable")
    return order, np.append(np.flatnonzero(run_starts(conversation[order])), len(order))
