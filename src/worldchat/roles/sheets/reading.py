"""Filled-in sheets as examples. Only message ids tie a label to the logs, so regrouping cannot move it."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.config.roles import TaxonomyEntry
from worldchat.conversations.labels import rows_of
from worldchat.conversations.reference import default_groups
from worldchat.corpus.messages import Messages
from worldchat.errors import WorldchatError
from worldchat.logs.side_tables import read_side_table
from worldchat.results.parquet import read_parts, take_rows
from worldchat.roles.examples import Example
from worldchat.roles.label_files import settle
from worldchat.roles.label_names import LabelNames
from worldchat.roles.scheme import OTHER
from worldchat.roles.sheets.layout import ID_PREFIX, RANDOM, sheet_time

log = logging.getLogger("worldchat")
_UNREADABLE = (".ods", ".fods", ".xls", ".xlsb", ".numbers")
_Rows = list[dict[str, Any]]


def read_sheets(
    paths: Sequence[Path],
    chat: Path,
    messages: Messages,
    names: LabelNames,
    taxonomy: Sequence[TaxonomyEntry],
    earlier: Sequence[Example] = (),
) -> list[Example]:
    """A message is labelled once: by `earlier`, else by the sheet that was saved last."""
    blocks = [
        block for path in sorted(paths, key=lambda path: -path.stat().st_mtime_ns) for block in _blocks(path)
    ]
    if not blocks:
        return []
    ids = [pa.chunked_array([[row["message"].removeprefix(ID_PREFIX) for row in block]]) for block in blocks]
    chat_rows = rows_of(ids, (part["id"] for part in read_parts(chat, ["id"])))
    _drop_other_logs(blocks, chat_rows, chat)
    if lost := [
        row
        for block, rows in zip(blocks, chat_rows, strict=True)
        for row, at in zip(block, rows, strict=True)
        if at < 0
    ]:
        log.warning(
            "%s: no message has the id %r (%d labelled rows have such an id). Those rows are not used."
            " Keep the labelled logs in input.chat, and leave the column `message` as it is.",
            *(lost[0]["place"], lost[0]["message"].removeprefix(ID_PREFIX), len(lost)),
        )
    owners = {row: one for one in earlier if one.activity or one.roles for row in one.rows.tolist()}
    examples = []
    for block, rows in zip(blocks, chat_rows, strict=True):
        if (rows < 0).all():
            continue
        example = _example(block, rows, messages, names, taxonomy)
        if rival := next((owners[row] for row in example.rows.tolist() if row in owners), None):
            if (rival.activity, rival.roles) != (example.activity, example.roles):
                log.warning("%s: not used, as %r labels the same messages.", block[0]["place"], rival.name)
            continue
        owners |= dict.fromkeys(example.rows.tolist(), example)
        examples.append(example)
    groups = default_groups(messages, np.array([one.rows[0] for one in examples], np.int64))
    for example, group in zip(examples, groups, strict=True):
        example.group = f"sheet {group}"
    return examples


def _drop_other_logs(blocks: list[_Rows], chat_rows: list[np.ndarray], chat: Path) -> None:
    """Two servers' configs may share a labels folder, and their logs the ids 1, 2, 3.

    The time and the text can each change with the settings, so one of them has to agree.
    """
    found = np.concatenate(chat_rows)
    said = iter(take_rows(chat, found[found >= 0], ["time", "text"]).to_pylist())
    for block, rows in zip(blocks, chat_rows, strict=True):
        pairs = [(row, next(said)) for row, at in zip(block, rows, strict=True) if at >= 0]
        if not any(
            row["time"] in (None, sheet_time(line["time"])) or row["text"] == line["text"]
            for row, line in pairs
        ):
            rows[:] = -1


def _blocks(path: Path) -> list[_Rows]:
    """The rows of each conversation that has a label."""
    if path.suffix.lower() in _UNREADABLE:
        log.warning("%s is not read. If it holds labels, save it as .csv or .xlsx.", path)
        return []
    try:
        table = read_side_table(
            path, ["conversation", "message", "activity", "role"], ["drawn", "time", "text"]
        )
    except WorldchatError as error:
        if "sheet" in path.name.lower():
            raise
        log.warning("A file that is neither a label file nor a labelling sheet is not read. %s", error)
        return []
    blocks = defaultdict(list)
    for row in table.to_pylist():
        row["place"] = f"{path}, line {row['line']}"
        if row["conversation"] and row["message"]:
            blocks[row["conversation"]].append(row)
        elif row["activity"] or row["role"]:
            raise WorldchatError(
                f"{row['place']}: this label is beside no message. Move it to a message's row."
            )
    return [rows for rows in blocks.values() if any(row["activity"] or row["role"] for row in rows)]


def _example(
    block: _Rows, rows: np.ndarray, messages: Messages, names: LabelNames, taxonomy: Sequence[TaxonomyEntry]
) -> Example:
    at_random = all((row["drawn"] or "").lower() == RANDOM for row in block)
    example = Example(block[0]["conversation"], np.unique(rows[rows >= 0]), at_random, "", at_random)
    for row, at in zip(block, rows, strict=True):
        place = row["place"]
        if row["activity"]:
            example.activity = settle(example.activity, names.read("activity", row["activity"], place), place)
        if row["role"] and at >= 0:
            who = int(messages.speaker[at])
            example.roles[who] = settle(
                example.roles.get(who, ""), names.read("role", row["role"], place), place
            )
    roles = set(example.roles.values()) - {OTHER}
    implied = [kind.activity for kind in taxonomy if roles and roles <= set(kind.roles)]
    if not example.activity and len(implied) == 1:
        example.activity = implied[0]
    return example
