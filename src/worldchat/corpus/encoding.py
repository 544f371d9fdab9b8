"""From the normalised tables to arrays. Names and words are numbered in order of first appearance."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus import ragged
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages, Texts
from worldchat.corpus.tokenisers import tokeniser_named
from worldchat.corpus.words import Vocabulary, Words
from worldchat.logs.cells import whole
from worldchat.own_code import is_own
from worldchat.results.arrays import narrow
from worldchat.results.parquet import ahead

if TYPE_CHECKING:
    from worldchat.corpus.encoder import Encoder

MESSAGE_COLUMNS = ["time", "world", "speaker", "x", "y"]
# Messages in hand at once, and spellings that are remembered.
_BATCH, _REMEMBERED = 1 << 20, 1 << 21


def number_names(column: pa.Array | pa.ChunkedArray, numbers: dict[str, int]) -> np.ndarray:
    """Each row's number in `numbers`, which gains the names that are new. A missing name is ''."""
    if len(column) and column.null_count == len(column):
        return np.full(len(column), numbers.setdefault("", len(numbers)), np.int32)
    coded = whole(column.cast(pa.large_string())).fill_null("").dictionary_encode()
    found = [numbers.setdefault(name, len(numbers)) for name in coded.dictionary.to_pylist()]
    return np.array(found, np.int32)[coded.indices.to_numpy()]


def message_pieces(tables: Iterable[pa.Table]) -> Iterator[Messages]:
    """Each table's messages, with the names so far. Channels and capitals need `channel` and `text`."""
    channels: dict[str, int] = {}
    worlds: dict[str, int] = {}
    speakers: dict[str, int] = {}
    for table in tables:
        world, speaker = number_names(table["world"], worlds), number_names(table["speaker"], speakers)
        piece = Messages(_times(table), world, speaker, *_places(table), [*worlds], [*speakers])
        if {"channel", "text"} <= {*table.column_names}:
            channel = number_names(table["channel"], channels)
            capitals = pc.utf8_is_upper(table["text"]).fill_null(False).cast(pa.int8()).to_numpy()
            piece = replace(piece, channel=channel, channels=[*channels], capitals=capitals)
        yield piece


def encode_messages(tables: pa.Table | Iterable[pa.Table]) -> Messages:
    return Messages.joined([*message_pieces([tables] if isinstance(tables, pa.Table) else tables)])


def encode_chat(chat: pa.Table, tokenisers: Iterable[str], encoder: "Encoder | None" = None) -> Messages:
    """A table in memory, with its words and texts."""
    words = {name: tokenise(chat["text"], name) for name in tokenisers}
    return replace(encode_messages(chat), words=words, text=Texts(chat, range(len(chat)), encoder))


def event_pieces(tables: Iterable[pa.Table], messages: Messages) -> Iterator[Events]:
    """Each table's events, with the types and names so far."""
    worlds = {name: number for number, name in enumerate(messages.worlds)}
    players = {name: number for number, name in enumerate(messages.speakers)}
    types: dict[str, int] = {}
    names: dict[str, int] = {}
    done = 0
    for table in tables:
        listed = whole(table["participants"])
        player = number_names(pc.list_flatten(listed), players)
        pairs = np.sort(pc.list_parent_indices(listed).to_numpy().astype(np.int64) * len(players) + player)
        event, player = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(len(players), 1))
        x, y = _places(table)
        yield Events(
            row=done + np.arange(len(table)),
            time=_times(table),
            world=number_names(table["world"], worlds),
            x=x,
            y=y,
            type=number_names(table["type"], types),
            name=number_names(table["name"], names),
            participants=player,
            offsets=ragged.offsets_of(np.bincount(event, minlength=len(table))),
            types=[*types],
            names=[*names],
        ).known_to(messages)
        done += len(table)


def encode_events(table: pa.Table, messages: Messages) -> Events:
    return next(event_pieces([table], messages))


def _times(table: pa.Table) -> np.ndarray:
    return table["time"].cast(pa.timestamp("us", "UTC")).cast(pa.int64()).to_numpy()


def _places(table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    x, y = (table[axis].cast(pa.float64()).to_numpy() for axis in "xy")
    unknown = ~np.isfinite(x + y)
    if unknown.any():
        x, y = np.where(unknown, np.nan, x), np.where(unknown, np.nan, y)
    return narrow(x), narrow(y)


def tokenise(text: pa.Array | pa.ChunkedArray, tokeniser: str) -> Words:
    return Words.joined(list(word_pieces([text], tokeniser)))


def word_pieces(parts: Iterable[pa.Array | pa.ChunkedArray], tokeniser: str) -> Iterator[Words]:
    """The words of at least one batch of messages after the other, each with the vocabulary so far.

    Python sees each distinct spelling once, never each message.
    """
    split = tokeniser_named(tokeniser)
    vocabulary: dict[str, int] = {}
    known, known_ids, ends = pa.array([], pa.large_string()), np.zeros(0, np.int32), np.zeros(1, np.int64)
    yield Words(known_ids, ends, Vocabulary.of([]))
    texts = (part[start : start + _BATCH] for part in parts for start in range(0, len(part), _BATCH))
    # Ours read each run of text between spaces by itself. The user's gets a message as a single run.
    for runs, offsets in ahead(_runs(text, at_spaces=not is_own(tokeniser)) for text in texts):
        if len(known) > _REMEMBERED:
            known, known_ids, ends = known[:0], known_ids[:0], ends[:1]
        number = pc.index_in(runs.dictionary, known).fill_null(-1).to_numpy().copy()
        new = runs.dictionary.filter(number < 0)
        number[number < 0] = len(known) + np.arange(len(new))
        found = [*map(split, new.to_pylist())]
        fresh = [vocabulary.setdefault(word, len(vocabulary)) for words in found for word in words]
        known, known_ids = pa.concat_arrays([known, new]), np.append(known_ids, np.array(fresh, np.int32))
        ends = np.append(ends, ends[-1] + np.fromiter(map(len, found), np.int64).cumsum())
        ids, run_ends = ragged.take(known_ids, ends, number[runs.indices.to_numpy()])
        yield Words(ids, run_ends[offsets], Vocabulary.of([*vocabulary]))


def _runs(text: pa.Array | pa.ChunkedArray, at_spaces: bool) -> tuple[pa.DictionaryArray, np.ndarray]:
    """The runs of text in all messages, and where each message's start."""
    text = whole(text.cast(pa.large_string())).fill_null("")
    if not at_spaces:
        return text.dictionary_encode(), np.arange(len(text) + 1)
    lists = pc.ascii_split_whitespace(text)
    return lists.values.dictionary_encode(), lists.offsets.to_numpy()
