"""Reads the label files `conversations` and `replies`, and finds their messages in the chat."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.labels import label_file
from worldchat.conversations.reference import SIDES, Reference, default_groups, seeded_sides
from worldchat.corpus.encoding import number_names
from worldchat.corpus.messages import Messages
from worldchat.errors import WorldchatError
from worldchat.logs.keyed_ids import find_ids
from worldchat.logs.side_tables import read_side_table
from worldchat.results.parquet import read_parts
from worldchat.results.tables import unescape

log = logging.getLogger("worldchat")

_SIDE_NAMES = {side: side for side in SIDES} | {"training": "train", "testing": "test"}
_SIDE_NAMES |= dict.fromkeys(["development", "val", "valid", "validation"], "dev")


def read_reference(folder: Path | None, chat: Path, messages: Messages, seed: int) -> Reference:
    """The labels in `folder`; empty where it has none. `chat` is the normalised chat table."""
    path = label_file(folder, "conversations") if folder else None
    links = label_file(folder, "replies") if folder else None
    if path is None:
        if links:
            raise WorldchatError(f"{links} needs conversations.csv beside it, with id and conversation.")
        return Reference.empty()
    labels = _read(path, ["id", "conversation"], ["split", "group"])
    replies = _read(links, ["id", "reply_to"]) if links else None
    ids = (part["id"] for part in read_parts(chat, ["id"]))
    return match_labels(labels, replies, ids, messages, seed, (str(path), str(links)))


def match_labels(
    labels: pa.Table,
    replies: pa.Table | None,
    ids: Iterable[pa.ChunkedArray],
    messages: Messages,
    seed: int,
    sources: tuple[str, str] = ("labels", "replies"),
) -> Reference:
    """Both tables hold text, with '' for what is missing, and `line`. `ids` are the chat's, in parts."""
    labels = _once_each(labels.filter(pc.not_equal(labels["conversation"], "")), sources[0])
    if not len(labels):
        return Reference.empty()
    linked = []
    if replies is not None:
        replies = replies.filter(pc.not_equal(replies["reply_to"], ""))
        linked = [replies["id"], replies["reply_to"]]
    row, *link_rows = rows_of([labels["id"], *linked], ids)
    _report_unknown(labels, "id", row, sources[0], "Each stands alone.")

    numbers: dict[str, int] = {}
    conversation = number_names(labels["conversation"], numbers)
    first = np.full(len(numbers), len(messages))
    np.minimum.at(first, conversation[row >= 0], row[row >= 0])
    first[first == len(messages)] = row.max()
    strays = (row >= 0) & (messages.world[row] != messages.world[first[conversation]])
    if strays.any():
        raise _fault(labels, strays, sources[0], "lies in two worlds. Give it another name in each")

    given = _one_each(labels, "group", labels["group"], conversation, sources[0])
    groups = [own or usual for own, usual in zip(given, default_groups(messages, first), strict=True)]
    sides = _one_each(labels, "split", _sides(labels, sources[0]), conversation, sources[0])
    return Reference(
        row=row,
        conversation=conversation,
        names=[*numbers],
        side=np.array([side or "train" for side in sides]) if any(sides) else seeded_sides(groups, seed),
        group=np.unique(groups, return_inverse=True)[1],
        replies=Reference.empty().replies
        if replies is None
        else _links(replies, link_rows, labels["id"], sources[1]),
    )


def rows_of(wanted: list[pa.ChunkedArray], ids: Iterable[pa.ChunkedArray]) -> list[np.ndarray]:
    """The chat's row for each id in each of these columns, or -1. `ids` are the chat's, in parts."""
    distinct = pc.unique(pa.chunked_array([chunk for ids_ in wanted for chunk in ids_.chunks], pa.string()))
    rows = find_ids(distinct, ids)
    return [rows[pc.index_in(column, distinct).to_numpy()] for column in wanted]


def _report_unknown(table: pa.Table, column: str, rows: np.ndarray, source: str, outcome: str) -> None:
    """A few unknown ids are messages that were dropped as empty. Many mean labels of other logs."""
    unknown = np.flatnonzero(rows < 0)
    if not len(unknown):
        return
    example = table.slice(unknown[0], 1).to_pylist()[0]
    text = (
        f"{source}, line {example['line']}: no message has the id {example[column]!r}"
        f" ({len(unknown)} of {len(rows)} rows have such an id)."
    )
    if 2 * len(unknown) > len(rows):
        raise WorldchatError(
            f"{text} Use the ids of tables/conversations.csv, and keep the labelled logs in input.chat."
        )
    causes = "They are mistyped, or their messages were empty, left out, or are now read with another date or speaker."
    log.warning("%s %s %s", text, causes, outcome)


def _links(replies: pa.Table, rows: list[np.ndarray], labelled: pa.ChunkedArray, source: str) -> np.ndarray:
    """Later message first. Unknown ids among the `labelled` ones have been reported already."""
    for column, found in zip(("id", "reply_to"), rows, strict=True):
        reported = pc.is_in(replies[column], labelled).to_numpy()
        _report_unknown(replies, column, np.where(reported, 0, found), source, "Those links are not used.")
    links = np.column_stack(rows)
    return np.unique(np.sort(links[(links >= 0).all(axis=1)])[:, ::-1], axis=0)


def _once_each(labels: pa.Table, source: str) -> pa.Table:
    """Drops repeated rows, and refuses a message in two conversations."""
    message, conversation = (number_names(labels[name], {}) for name in ("id", "conversation"))
    first = np.unique(message, return_index=True)[1]
    if (torn := conversation != conversation[first[message]]).any():
        raise _fault(labels, torn, source, "has a message that is in another one too. Keep one of its rows")
    return labels.take(first)


def _sides(labels: pa.Table, source: str) -> pa.Array:
    spellings: dict[str, int] = {}
    spelling = number_names(labels["split"], spellings)
    sides = [_SIDE_NAMES.get(text.strip().lower(), "?") if text.strip() else "" for text in spellings]
    if "?" in sides:
        text = f"has the split {[*spellings][sides.index('?')]!r}. Write train, dev or test"
        raise _fault(labels, spelling == sides.index("?"), source, text)
    return pa.array(sides).take(spelling)


def _one_each(
    labels: pa.Table, name: str, cells: pa.Array, conversation: np.ndarray, source: str
) -> list[str]:
    """Each conversation's value, which needs to be written on only one of its rows."""
    values = {"": 0}
    value = number_names(cells, values)
    chosen = np.zeros(conversation.max() + 1, value.dtype)
    np.maximum.at(chosen, conversation, value)
    if (torn := (value > 0) & (value != chosen[conversation])).any():
        raise _fault(labels, torn, source, f"has more than one `{name}`. Give all its rows the same")
    return np.array([*values])[chosen].tolist()


def _fault(labels: pa.Table, wrong: np.ndarray, source: str, text: str) -> WorldchatError:
    example = labels.slice(int(wrong.argmax()), 1).to_pylist()[0]
    return WorldchatError(
        f"{source}, line {example['line']}: conversation {example['conversation']!r} {text}."
    )


def _read(path: Path, required: list[str], optional: Sequence[str] = ()) -> pa.Table:
    table = read_side_table(path, required, optional)
    columns = {name: table[name].fill_null("") for name in [*required, *optional]}
    # Ids may be copied from tables/conversations.csv, which puts an apostrophe before one such as -5.
    columns |= {name: unescape(columns[name]) for name in ("id", "reply_to") if name in columns}
    return pa.table(columns | {"line": table["line"]})
