"""The labelled conversations, as rows of the chat, each with its side and its group."""

import hashlib
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from worldchat.corpus.messages import Messages
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.times import microseconds

SIDES = ("train", "dev", "test")
_TEST_SHARE = 0.1
_WORLDS_FOR_GROUPS = 10


@dataclass(frozen=True)
class Reference:
    row: np.ndarray
    """For each labelled message its row in the chat, or -1 where the chat does not have it."""
    conversation: np.ndarray
    """For each labelled message, an index into `names`, `side` and `group`."""
    names: list[str]
    side: np.ndarray
    """For each conversation, one of `SIDES`."""
    group: np.ndarray
    """For each conversation a number. Conversations that share one stay in one fold."""
    replies: np.ndarray
    """Pairs of rows: a message and the one that it answers, which is itself where it opens."""

    def __len__(self) -> int:
        return len(self.row)

    @classmethod
    def empty(cls) -> "Reference":
        none = np.zeros(0, np.int64)
        return cls(none, none, [], none.astype(str), none, none.reshape(0, 2))

    def on(self, *sides: str) -> np.ndarray:
        """Which labelled messages lie on these sides."""
        return np.isin(self.side, sides)[self.conversation]

    def found(self, conversations: np.ndarray) -> np.ndarray:
        """Each labelled message's found conversation. One that the chat does not have stands alone."""
        return np.where(self.row >= 0, conversations[self.row], -1 - np.arange(len(self)))

    def worlds(self, messages: Messages) -> np.ndarray:
        """Each conversation's world, or -1 where the chat has none of its messages."""
        world = np.full(len(self.names), -1)
        world[self.conversation[self.row >= 0]] = messages.world[self.row[self.row >= 0]]
        return world

    def save(self, folder: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "names"}
        write_arrays(folder, arrays, {"names": self.names})

    @classmethod
    def load(cls, folder: Path) -> "Reference":
        arrays, about = read_arrays(folder)
        return cls(**arrays, names=about["names"])


def default_groups(messages: Messages, rows: np.ndarray) -> list[str]:
    """The group of conversations that start at these rows: their world, or day where worlds are few."""
    worlds = messages.world[rows]
    if len(np.unique(worlds)) >= _WORLDS_FOR_GROUPS:
        return [messages.worlds[world] for world in worlds]
    return [f"day {day}" for day in messages.time[rows] // microseconds("1d")]


def seeded_sides(groups: list[str], seed: int) -> np.ndarray:
    """Puts whole groups on the test side until it has about a tenth of the conversations.

    Groups are drawn by a hash of their name, so that new labels move few of the old ones.
    """
    names, group, sizes = np.unique(np.array(groups, str), return_inverse=True, return_counts=True)
    draws = [hashlib.sha256(f"{seed} {name}".encode()).digest() for name in names]
    order = sorted(range(len(names)), key=draws.__getitem__)
    test, held, wanted = [], 0, _TEST_SHARE * len(groups)
    for number in order:
        if held + sizes[number] / 2 <= wanted:
            test.append(number)
            held += sizes[number]
    if not test and len(names) > 1:
        test = [min(order, key=sizes.__getitem__)]
    return np.where(np.isin(group, test), "test", "train")
