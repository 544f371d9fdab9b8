"""The conversations that have an activity or a role among their labels, from label files and sheets alike."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from worldchat.corpus import ragged
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.roles.scheme import TASKS

_COLUMNS = ("rows", "offsets", "test", "group", "fair", "home")


@dataclass
class Example:
    name: str
    rows: np.ndarray
    """Of the chat, in order."""
    test: bool
    group: str
    fair: bool = True
    """False where the model chose it for being hard, so that it may teach but not score."""
    activity: str = ""
    roles: dict[int, str] = field(default_factory=dict)
    """Under each speaker's number."""


@dataclass(frozen=True)
class Examples:
    """The same as arrays, in order of their first messages."""

    names: list[str]
    rows: np.ndarray
    offsets: np.ndarray
    test: np.ndarray
    group: np.ndarray
    fair: np.ndarray
    labels: dict[str, np.ndarray]
    """For each task, the label of each item in the order of `Talks`, or ''."""
    home: np.ndarray
    """Each participant's conversation."""

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def of(cls, examples: Iterable[Example], speaker: np.ndarray) -> "Examples":
        """`speaker` has a number for each row of the chat."""
        kept = sorted((one for one in examples if one.activity or one.roles), key=lambda one: one.rows[0])
        casts = [
            [one.roles.get(who, "") for who in dict.fromkeys(speaker[one.rows].tolist())] for one in kept
        ]
        labels = {
            "activity": [one.activity for one in kept],
            "role": [role for cast in casts for role in cast],
        }
        return cls(
            names=[one.name for one in kept],
            rows=np.concatenate([np.zeros(0, np.int64), *(one.rows for one in kept)]),
            offsets=ragged.offsets_of(np.array([len(one.rows) for one in kept], np.int64)),
            test=np.array([one.test for one in kept], bool),
            group=np.unique(np.array([one.group for one in kept], str), return_inverse=True)[1],
            fair=np.array([one.fair for one in kept], bool),
            labels={task: np.array(names, str) for task, names in labels.items()},
            home=np.repeat(np.arange(len(kept)), np.array([len(cast) for cast in casts], np.int64)),
        )

    def conversations(self, task: str) -> np.ndarray:
        """Each item's."""
        return self.home if task == "role" else np.arange(len(self))

    def labelled(self, task: str, test: bool) -> np.ndarray:
        """The items of one side that have a label."""
        return np.flatnonzero((self.labels[task] != "") & (self.test[self.conversations(task)] == test))

    def count(self, task: str, test: bool) -> int:
        """The conversations that hold those items."""
        return len(np.unique(self.conversations(task)[self.labelled(task, test)]))

    def save(self, folder: Path) -> None:
        arrays = {name: getattr(self, name) for name in _COLUMNS}
        write_arrays(folder, arrays | self.labels, {"names": self.names})

    @classmethod
    def load(cls, folder: Path) -> "Examples":
        arrays, about = read_arrays(folder)
        labels = {task: arrays.pop(task) for task in TASKS}
        return cls(about["names"], labels=labels, **arrays)
