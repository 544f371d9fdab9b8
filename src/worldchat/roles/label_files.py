"""Reads the label files `activities` and `roles`, and attaches them to the reference conversations."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from worldchat.conversations.reference import Reference
from worldchat.corpus.messages import Messages
from worldchat.errors import WorldchatError
from worldchat.logs.side_tables import read_side_table
from worldchat.roles.examples import Example
from worldchat.roles.label_names import LabelNames

log = logging.getLogger("worldchat")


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
            example.activity = settle(example.activity, names.read("activity", row["activity"], place), place)
    if roles:
        numbers = {name: number for number, name in enumerate(messages.speakers)}
        rows, absent = list(_rows(roles, ["conversation", "speaker", "role"], examples)), []
        for place, row, example in rows:
            speaker = row["speaker"] or ""
            cast = messages.speaker[example.rows]
            who = [n for n in (numbers.get(speaker, -1), numbers.get(normalised(speaker), -1)) if n in cast]
            if who:
                role = names.read("role", row["role"], place)
                example.roles[who[0]] = settle(example.roles.get(who[0], ""), role, place)
            else:
                absent.append(f"{place}: {speaker!r} says nothing in conversation {example.name!r}")
        _report(absent, len(rows), "Spell speakers as the logs do; empty messages are dropped.")
    return [example for example in examples.values() if len(example.rows)]


def settle(earlier: str, label: str, place: str) -> str:
    if earlier and earlier != label:
        raise WorldchatError(
            f"{place}: {label!r} contradicts {earlier!r} in an earlier row. Keep one of them."
        )
    return label


def _reference_examples(reference: Reference) -> dict[str, Example]:
    present = np.flatnonzero(reference.row >= 0)
    present = present[np.lexsort((reference.row[present], reference.conversation[present]))]
    ends = np.searchsorted(reference.conversation[present], np.arange(1, len(reference.names)))
    own = zip(
        reference.names, np.split(reference.row[present], ends), reference.side, reference.group, strict=True
    )
    return {name: Example(name, rows, side == "test", str(group)) for name, rows, side, group in own}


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
    _report(unknown, len(rows), "Use the names that conversations.csv in the same folder gives.")


def _report(faults: list[str], rows: int, cure: str) -> None:
    """A few are slips, or messages that were dropped as empty. Many mean labels of other logs."""
    if faults:
        text = f"{faults[0]} ({len(faults)} of {rows} rows have this fault). {cure}"
        if 2 * len(faults) > rows:
            raise WorldchatError(text)
        log.warning("%s Those rows are not used.", text)
