"""The conversations that have an activity or a role among their labels, and the files `activities` and `roles`."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from worldchat.conversations.labels import Reference, report_strays
from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages
from worldchat.errors import WorldchatError
from worldchat.logs.side_tables import read_side_table
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.roles.scheme import TASKS, LabelNames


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

    def add(self, label: str, place: str, speaker: int | None = None) -> None:
        """The activity, or with a `speaker` their role."""
        earlier = self.activity if speaker is None else self.roles.setdefault(speaker, label)
        if earlier not in ("", label):
            raise WorldchatError(f"{place}: {label!r} contradicts {earlier!r} in an earlier row. Keep one.")
        self.activity = label if speaker is None else self.activity


@dataclass(frozen=True)
class RoleExamples:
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
    def of(cls, examples: Iterable[Example], speaker: np.ndarray) -> "RoleExamples":
        """`speaker` has a number for each row of the chat."""
        kept = sorted((one for one in examples if one.activity or one.roles), key=lambda one: one.rows[0])
        casts = [[one.roles.get(n, "") for n in dict.fromkeys(speaker[one.rows].tolist())] for one in kept]
        labels = {"activity": [one.activity for one in kept], "role": [*chain.from_iterable(casts)]}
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
        arrays = {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        write_arrays(folder, arrays | self.labels, {"names": self.names})

    @classmethod
    def load(cls, folder: Path) -> "RoleExamples":
        arrays, about = read_arrays(folder)
        labels = {task: arrays.pop(task) for task in TASKS}
        return cls(about["names"], labels=labels, **arrays)


def assign_folds(examples: RoleExamples, count: int, seed: int) -> np.ndarray:
    """Each conversation's fold, or -1 on the test side. Folds keep groups whole, unless there is only one."""
    training = np.flatnonzero(~examples.test)
    fold = np.where(examples.test, -1, 0)
    if len(training) < 2:
        return fold
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    group = examples.group[training] if np.ptp(examples.group[training]) else training
    count = min(count, len(np.unique(group)))
    opening_role = examples.labels["role"][np.searchsorted(examples.home, training)]
    activity = examples.labels["activity"][training]
    _, strata, sizes = np.unique(np.where(activity != "", activity, opening_role), False, True, True)
    splitter = StratifiedGroupKFold if sizes.max() >= count else GroupKFold
    with warnings.catch_warnings(action="ignore"):  # about classes rarer than the folds are many
        splits = splitter(count, shuffle=True, random_state=seed).split(training, strata, group)
        for number, (_, held) in enumerate(splits):
            fold[training[held]] = number
    return fold


def read_label_files(
    activities: Path | None,
    roles: Path | None,
    reference: Reference,
    messages: Messages,
    names: LabelNames,
    normalised: Callable[[str], str] = str,
) -> list[Example]:
    """`normalised` turns a speaker's name as logged into their name in `messages`."""
    if (activities or roles) and not len(reference):
        raise WorldchatError(
            f"{activities or roles} needs conversations.csv beside it, with each message's id and conversation."
            " To label the conversations that were found, copy the rows of `best` from tables/conversations.csv."
        )
    examples = _reference_examples(reference) if activities or roles else {}
    if activities:
        for place, row, example in _rows(activities, ["conversation", "activity"], examples):
            example.add(names.read("activity", row["activity"], place), place)
    if roles:
        numbers = {name: number for number, name in enumerate(messages.speakers)}
        rows, absent = list(_rows(roles, ["conversation", "speaker", "role"], examples)), []
        for place, row, example in rows:
            speaker = row["speaker"] or ""
            cast = messages.speaker[example.rows]
            who = [n for n in (numbers.get(speaker, -1), numbers.get(normalised(speaker), -1)) if n in cast]
            if who:
                example.add(names.read("role", row["role"], place), place, who[0])
            else:
                absent.append(f"{place}: {speaker!r} says nothing in conversation {example.name!r}")
        report_strays(absent, len(rows), "Spell speakers as the logs do; empty messages are dropped.")
    return [example for example in examples.values() if len(example.rows)]


def _reference_examples(reference: Reference) -> dict[str, Example]:
    present = np.flatnonzero(reference.row >= 0)
    present = present[np.lexsort((reference.row[present], reference.conversation[present]))]
    ends = np.searchsorted(reference.conversation[present], np.arange(1, len(reference.names)))
    rows_of_each = np.split(reference.row[present], ends)
    labelled = zip(reference.names, rows_of_each, reference.side, reference.group, strict=True)
    return {name: Example(name, rows, side == "test", str(group)) for name, rows, side, group in labelled}


def _rows(
    path: Path, columns: list[str], examples: dict[str, Example]
) -> Iterator[tuple[str, dict[str, Any], Example]]:
    """The rows whose last column is filled in, each with its place in the file and its conversation."""
    rows = [row for row in read_side_table(path, columns).to_pylist() if row[columns[-1]]]
    unknown = []
    for row in rows:
        place = f"{path}, line {row['line']}"
        if row["conversation"] in examples:
            yield place, row, examples[row["conversation"]]
        else:
            unknown.append(f"{place}: there is no conversation {row['conversation'] or ''!r}")
    report_strays(unknown, len(rows), "Use the names that conversations.csv in the same folder gives.")
