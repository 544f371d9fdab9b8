"""The label files `conversations` and `replies` as rows of the chat, each conversation with its side and group."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.labels import label_file
from worldchat.corpus.encoding import number_names
from worldchat.corpus.messages import Messages
from worldchat.errors import WorldchatError
from worldchat.logs.cells import with_columns
from worldchat.logs.ids import find_ids
from worldchat.logs.side_tables import read_side_table
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.parquet import read_parts
from worldchat.results.tables import table_of, unescape
from worldchat.times import microseconds

SIDES = ("train", "dev", "test")
_TEST_SHARE = 0.1
_WORLDS_FOR_GROUPS = 10
log = logging.getLogger("worldchat")
_KNOWN_IDS = (
    "Use the ids of tables/conversations.csv, and keep the labelled logs in input.chat."
    " An empty message has no id, and one that is now read with another date or speaker has a new one."
)
_LABELS, _REPLIES = (("id", "conversation"), ("split", "group")), (("id", "reply_to"), ())
_SIDE_NAMES = {side: side for side in SIDES} | {"training": "train", "testing": "test"}
_SIDE_NAMES |= dict.fromkeys(["development", "val", "valid", "validation"], "dev")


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

    def save(self, folder: Path) -> None:
        arrays = {name: array for name, array in vars(self).items() if name != "names"}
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


def read_reference(folder: Path | None, chat: Path, messages: Messages, seed: int) -> Reference:
    """The labels in `folder`; empty where it has none. `chat` is the normalised chat table."""
    path, links = (folder and label_file(folder, name) for name in ("conversations", "replies"))
    if links and not path:
        raise WorldchatError(f"{links} needs conversations.csv beside it, with id and conversation.")
    labels, replies = path and _read(path, *_LABELS), links and _read(links, *_REPLIES)
    ids = (part["id"] for part in read_parts(chat, ["id"]))
    return match_labels(labels, replies, ids, messages, seed, (str(path), str(links)))


def match_labels(
    labels: pa.Table | None,
    replies: pa.Table | None,
    ids: Iterable[pa.ChunkedArray],
    messages: Messages,
    seed: int,
    sources: tuple[str, str] = ("labels", "replies"),
) -> Reference:
    """The tables have the columns of the label files, and maybe `line`. `ids` are the chat's, in parts."""
    labels = _once_each(_filled(labels, sources[0], *_LABELS), sources[0])
    if not len(labels):
        return Reference.empty()
    replies = _filled(replies, sources[1], *_REPLIES)
    row, *link_rows = rows_of([labels["id"], replies["id"], replies["reply_to"]], ids)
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
    groups = [typed or usual for typed, usual in zip(given, default_groups(messages, first), strict=True)]
    sides = _one_each(labels, "split", _sides(labels, sources[0]), conversation, sources[0])
    return Reference(
        row=row,
        conversation=conversation,
        names=[*numbers],
        side=np.array([side or "train" for side in sides]) if any(sides) else seeded_sides(groups, seed),
        group=np.unique(groups, return_inverse=True)[1],
        replies=_links(replies, link_rows, labels["id"], sources[1]),
    )


def rows_of(wanted: list[pa.ChunkedArray], ids: Iterable[pa.ChunkedArray]) -> list[np.ndarray]:
    """The chat's row for each id in each of these columns, or -1. `ids` are the chat's, in parts."""
    distinct = pc.unique(pa.chunked_array([chunk for ids_ in wanted for chunk in ids_.chunks], pa.string()))
    rows = find_ids(distinct, ids)
    return [rows[pc.index_in(column, distinct).to_numpy()] for column in wanted]


def report_strays(faults: Sequence[str], rows: int, cure: str, outcome: str = "They are not used.") -> None:
    """A few rows that fit nothing are slips, or messages dropped as empty. Many mean labels of other logs."""
    text = f"{faults[0]} ({len(faults)} of {rows} rows have this fault). {cure}" if faults else ""
    if 2 * len(faults) > rows:
        raise WorldchatError(text)
    if faults:
        log.warning("%s %s", text, outcome)


def _report_unknown(table: pa.Table, column: str, rows: np.ndarray, source: str, outcome: str) -> None:
    unknown = table.filter(rows < 0).to_pylist()
    faults = [f"{source}, line {row['line']}: no message has the id {row[column]!r}" for row in unknown]
    report_strays(faults, len(rows), _KNOWN_IDS, outcome)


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
    row = labels.slice(int(wrong.argmax()), 1).to_pylist()[0]
    return WorldchatError(f"{source}, line {row['line']}: conversation {row['conversation']!r} {text}.")


def _filled(
    table: pa.Table | None, source: str, required: Sequence[str], optional: Sequence[str]
) -> pa.Table:
    """The rows that have a label, as text with '' for what is missing."""
    table = table_of([], required) if table is None else table
    if lacking := [name for name in required if name not in table.column_names]:
        raise WorldchatError(f"The {source} have no column `{lacking[0]}`. They need {', '.join(required)}.")
    given = {"line": pa.array(np.arange(len(table)) + 1)} | dict.fromkeys(optional, pa.nulls(len(table)))
    given |= {name: table[name] for name in table.column_names}
    columns = {name: given[name].cast(pa.string()).fill_null("") for name in [*required, *optional, "line"]}
    return pa.table(columns).filter(pc.field(required[1]) != "")


def _read(path: Path, required: Sequence[str], optional: Sequence[str]) -> pa.Table:
    table = read_side_table(path, required, optional)
    # Ids may be copied from tables/conversations.csv, which puts an apostrophe before one such as -5.
    return with_columns(table, **{name: unescape(table[name]) for name in required if name != "conversation"})
