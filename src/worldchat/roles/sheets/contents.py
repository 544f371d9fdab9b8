"""What goes on a sheet: a quarter of conversations at random, to score with, and the rest to learn from.

A sheet has a row for each message, so that a conversation reads from top to bottom. When it is read back, only
message ids tie a label to the logs, so regrouping cannot move it.
"""

import datetime
import logging
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from worldchat.config.tasks import TaxonomyEntry
from worldchat.conversations.labels import default_groups, rows_of
from worldchat.conversations.names import TOKENISER
from worldchat.corpus.messages import Messages
from worldchat.errors import WorldchatError
from worldchat.logs.ids import ODD, mix
from worldchat.logs.side_tables import read_side_table
from worldchat.results.parquet import read_parts, take_rows
from worldchat.roles.examples import Example
from worldchat.roles.scheme import OTHER, LabelNames, Scheme

if TYPE_CHECKING:
    from worldchat.roles.talks import Talks

SHOWN_MESSAGES = 40
_ONE_IN = 4
_ENOUGH_WORDS = 40
SHEET_COLUMNS = ("conversation", "drawn", "speaker", "text", "activity", "role", "hint", "time", "message")
_NEEDED = ("conversation", "message", "activity", "role")
RANDOM, PICKED = "random", "picked"
# A spreadsheet would round an id such as 1203948571039485710, or turn 3:15 into a time.
ID_PREFIX = "id:"
_LONGEST_TEXT = 2000
log = logging.getLogger("worldchat")
_UNREADABLE = (".ods", ".fods", ".xls", ".xlsb", ".numbers")
_Rows = list[dict[str, Any]]


def worth_labelling(talks: "Talks", chances: dict[str, np.ndarray]) -> np.ndarray:
    """The model's doubt, less where there is little to learn from, nobody to talk to, or too much to read."""
    speakers, sizes = np.diff(talks.cast_offsets), np.diff(talks.offsets)
    doubt = 1 - chances["activity"].max(axis=1) + talks.over_cast(1 - chances["role"].max(axis=1)) / speakers
    words = np.diff(talks.messages.words[TOKENISER].offsets[talks.offsets])
    substance = (words / _ENOUGH_WORDS).clip(max=1) * np.where(speakers > 1, 1, 0.5)
    return doubt * substance * (SHOWN_MESSAGES / 2 / sizes).clip(max=1)


def lots(messages: Messages, first_rows: np.ndarray, seed: int) -> np.ndarray:
    """A random number in [0, 1) for each conversation, which stays the same when logs or labels are added."""
    names = np.array([zlib.crc32(f"{seed} {name}".encode()) for name in messages.speakers], np.uint64)
    speaker = names[messages.speaker[first_rows]]
    mixed = mix(messages.time[first_rows].astype(np.uint64) + (speaker << np.uint64(32))) * ODD
    return (mixed >> np.uint64(11)) / 2.0**53


def choose(
    lot: np.ndarray, worth: np.ndarray, guess: np.ndarray, unlabelled: np.ndarray, size: int
) -> list[tuple[int, bool]]:
    """Conversations in the sheet's order, each with whether it was drawn at random.

    Those that may be drawn are never picked, so the picks of earlier sheets do not skew later draws. The
    picks take turns among the guessed activities, and the draws are spread out, for those who stop early.
    """
    drawable = lot < 1 / _ONE_IN
    drawn = _lowest(lot, unlabelled & drawable, size // _ONE_IN)
    pickable = unlabelled & ~drawable
    queues = [_lowest(-worth, pickable & (guess == kind), size) for kind in np.unique(guess[pickable])]
    # Each further pick of one activity is worth less than the one before.
    ranked = sorted((-worth[one] / (1 + turn), one) for queue in queues for turn, one in enumerate(queue))
    places = [(turn + 0.0, one, False) for turn, (_, one) in enumerate(ranked[: size - len(drawn)])]
    places += [((turn + 1) * (_ONE_IN - 1) - 0.5, one, True) for turn, one in enumerate(drawn)]
    return [(int(one), at_random) for _, one, at_random in sorted(places)]


def _lowest(values: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    candidates = np.flatnonzero(among)
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]


def sheet_rows(
    name: str, at_random: bool, messages: Sequence[dict[str, Any]], scheme: Scheme, basis: str
) -> list[dict[str, Any]]:
    """Each message has its id, time, speaker and text, and the guesses `activity` and `role`.

    A conversation that will score the model does not show its guesses, which would sway the labels.
    """
    rows: list[dict[str, Any]] = []
    met = set()
    for message in messages:
        asked = [] if message["speaker"] in met else ["role"] if rows else ["activity", "role"]
        met.add(message["speaker"])
        hint = f"Fill in the {' and the '.join(asked)}." if asked else ""
        if asked and not at_random:
            hint += f" Guess ({basis}): {', '.join(message[task] for task in asked)}."
        rows.append(
            {
                "conversation": name,
                "drawn": RANDOM if at_random else PICKED,
                "speaker": message["speaker"],
                "text": message["text"][:_LONGEST_TEXT],
                "hint": hint if rows else f"{hint} {_choices(scheme)}",
                "time": sheet_time(message["time"]),
                "message": ID_PREFIX + message["id"],
            }
        )
    return [*rows, {}]


def sheet_time(time: datetime.datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"


def _choices(scheme: Scheme) -> str:
    placed = {role for roles in scheme.taxonomy.values() for role in roles}
    kinds = [
        f"{name} ({', '.join(scheme.taxonomy[name])})" if scheme.taxonomy.get(name) else name
        for name in scheme.names["activity"]
    ]
    further = [role for role in scheme.names["role"] if role not in placed]
    return f"Choices: {'; '.join(kinds)}." + (f" Roles: {', '.join(further)}." if further else "")


def read_sheets(
    paths: Sequence[Path],
    chat: Path,
    messages: Messages,
    names: LabelNames,
    taxonomy: Sequence[TaxonomyEntry],
    earlier: Sequence[Example] = (),
) -> list[Example]:
    """A message is labelled once: by `earlier`, else by the sheet that was saved last."""
    newest_first = sorted(paths, key=lambda path: -path.stat().st_mtime_ns)
    blocks = [block for path in newest_first for block in _blocks(path)]
    if not blocks:
        return []
    ids = [pa.chunked_array([[row["message"].removeprefix(ID_PREFIX) for row in block]]) for block in blocks]
    chat_rows = rows_of(ids, (part["id"] for part in read_parts(chat, ["id"])))
    _drop_other_logs(blocks, chat_rows, chat)
    if lost := list(compress(chain(*blocks), np.concatenate(chat_rows) < 0)):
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
        pairs = [(row, next(said)) for row in compress(block, rows >= 0)]
        same_time = any(row["time"] in (None, sheet_time(line["time"])) for row, line in pairs)
        if not same_time and all(row["text"] != line["text"] for row, line in pairs):
            rows[:] = -1


def _blocks(path: Path) -> list[_Rows]:
    """The rows of each conversation that has a label."""
    if path.suffix.lower() in _UNREADABLE:
        log.warning("%s is not read. If it holds labels, save it as .csv or .xlsx.", path)
        return []
    try:
        table = read_side_table(path, _NEEDED, ["drawn", "time", "text"])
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
            example.add(names.read("activity", row["activity"], place), place)
        if row["role"] and at >= 0:
            example.add(names.read("role", row["role"], place), place, int(messages.speaker[at]))
    roles = set(example.roles.values()) - {OTHER}
    implied = [kind.activity for kind in taxonomy if roles and roles <= set(kind.roles)]
    if not example.activity and len(implied) == 1:
        example.activity = implied[0]
    return example
