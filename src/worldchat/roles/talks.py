"""Conversations laid end to end, and their participants: one speaker in one conversation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages


@dataclass(frozen=True)
class Talks:
    """Participants are numbered in the order in which they first speak, so nothing depends on a name."""

    messages: Messages
    offsets: np.ndarray
    """Conversation i has messages[offsets[i]:offsets[i + 1]], in time order, and at least one."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, chosen: np.ndarray) -> "Talks":
        rows, offsets = ragged.take(np.arange(len(self.messages)), self.offsets, chosen)
        return Talks(self.messages[rows], offsets)

    @cached_property
    def conversation(self) -> np.ndarray:
        """Of each message."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    @cached_property
    def _participants(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self.conversation * max(len(self.messages.speakers), 1) + self.messages.speaker
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(first)
        number = np.empty_like(order)
        number[order] = np.arange(len(order))
        return number[inverse], first[order]

    @property
    def participant(self) -> np.ndarray:
        """Of each message."""
        return self._participants[0]

    @property
    def first_message(self) -> np.ndarray:
        """Of each participant."""
        return self._participants[1]

    @cached_property
    def home(self) -> np.ndarray:
        """Each participant's conversation."""
        return self.conversation[self.first_message]

    @cached_property
    def cast_offsets(self) -> np.ndarray:
        """Conversation i has the participants from cast_offsets[i] up to cast_offsets[i + 1]."""
        return np.searchsorted(self.home, np.arange(len(self) + 1))

    def over_cast(self, values: np.ndarray) -> np.ndarray:
        """For each conversation, the sum of its participants' rows."""
        count = len(self.home)
        return csr_array((np.ones(count), np.arange(count), self.cast_offsets), (len(self), count)) @ values

    def items(self, task: str) -> tuple[np.ndarray, np.ndarray]:
        """What a task labels: each message's item, and each item's conversation."""
        return (self.participant, self.home) if task == "role" else (self.conversation, np.arange(len(self)))


def members(conversation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each message's conversation number: the rows of one conversation after the other, and offsets."""
    sizes = np.bincount(conversation)
    return np.argsort(conversation, kind="stable"), ragged.offsets_of(sizes[sizes > 0])


def in_parts(
    messages: Messages, rows: np.ndarray, offsets: np.ndarray, size: int = 1 << 17
) -> Iterator[tuple[np.ndarray, Talks]]:
    """Whole conversations, about `size` messages at a time, each part with its rows."""
    cuts = np.unique(np.append(np.searchsorted(offsets, np.arange(0, offsets[-1], size)), len(offsets) - 1))
    for first, last in pairwise(cuts):
        part = rows[offsets[first] : offsets[last]]
        yield part, Talks(messages[part], offsets[first : last + 1] - offsets[first])
