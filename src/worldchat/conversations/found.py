"""The found conversations as they are stored, and their names in tables.

The stored arrays `paper` and `best` give each row of the chat its conversation's number, which is the row
of that conversation's first message. Its name is that message's id, so it survives when logs are added.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, run_starts
from worldchat.results.arrays import release
from worldchat.results.parquet import read_parts, take_rows

MODELS = ("paper", "best")
_STRETCH = 1 << 17


def conversation_names(chat: Path, numbers: np.ndarray) -> pa.ChunkedArray:
    """The name in tables of each of these conversations. `chat` is the normalised chat table."""
    return take_rows(chat, numbers, ["id"])["id"]


def conversation_rows(chat: Path, found: Mapping[str, np.ndarray]) -> Iterator[pa.Table]:
    """The table of model, id and conversation, one part of the chat at a time."""
    for model, numbers in found.items():
        start = 0
        for part in read_parts(chat, ["id"]):
            first = numbers[start : start + len(part)].astype(np.int64) - start
            earlier = np.flatnonzero(first < 0)
            names = pa.chunked_array(
                [*part["id"].chunks, *conversation_names(chat, first[earlier] + start).chunks], pa.string()
            )
            first[earlier] = len(part) + np.arange(len(earlier))
            yield pa.table(
                {"model": pa.repeat(model, len(part)), "id": part["id"], "conversation": names.take(first)}
            )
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
            [own.start + np.flatnonzero(found[own] // np.int32(_STRETCH) == home) for own in stretches]
        )
        order, offsets = members(found[rows])
        yield rows[order], offsets
        messages.release()
        release(found)


def members(conversation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each message's conversation: the rows of one conversation after the other, and offsets."""
    order = np.argsort(conversation, kind="stable")
    return order, np.append(np.flatnonzero(run_starts(conversation[order])), len(order))
