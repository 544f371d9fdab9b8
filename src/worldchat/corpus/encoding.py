"""From the normalised tables to arrays. Names are numbered in order of first appearance."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus import ragged
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.tokenising import tokenise
from worldchat.results.arrays import narrow

MESSAGE_COLUMNS = ["time", "world", "speaker", "x", "y"]


def number_names(column: pa.Array | pa.ChunkedArray, numbers: dict[str, int]) -> np.ndarray:
    """Each row's number in `numbers`, which gains the names that are new. A missing name is ''."""
    if len(column) and column.null_count == len(column):
        return np.full(len(column), numbers.setdefault("", len(numbers)), np.int32)
    coded = _whole(column.cast(pa.large_string())).fill_null("").dictionary_encode()
    own = [numbers.setdefault(name, len(numbers)) for name in coded.dictionary.to_pylist()]
    return np.array(own, np.int32)[coded.indices.to_numpy()]


def encode_messages(parts: pa.Table | Iterable[pa.Table]) -> Messages:
    worlds: dict[str, int] = {}
    speakers: dict[str, int] = {}
    pieces = [
        (
            _times(part),
            number_names(part["world"], worlds),
            number_names(part["speaker"], speakers),
            *_places(part),
        )
        for part in ([parts] if isinstance(parts, pa.Table) else parts)
    ]
    time, world, speaker, x, y = (np.concatenate(column) for column in zip(*pieces, strict=True))
    return Messages(time, world, speaker, x, y, [*worlds], [*speakers])


def encode_chat(chat: pa.Table, tokenisers: Iterable[str]) -> Messages:
    """A table in memory, with its words."""
    return replace(encode_messages(chat), words={name: tokenise(chat["text"], name) for name in tokenisers})


def encode_events(table: pa.Table, messages: Messages) -> Events:
    worlds = {name: number for number, name in enumerate(messages.worlds)}
    players = {name: number for number, name in enumerate(messages.speakers)}
    types: dict[str, int] = {}
    names: dict[str, int] = {}
    listed = _whole(table["participants"])
    player = number_names(pc.list_flatten(listed), players)
    pairs = np.sort(pc.list_parent_indices(listed).to_numpy().astype(np.int64) * len(players) + player)
    event, player = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(len(players), 1))
    world = number_names(table["world"], worlds)
    x, y = _places(table)
    return Events(
        row=np.arange(len(table)),
        time=_times(table),
        world=np.where(world < len(messages.worlds), world, -1),
        x=x,
        y=y,
        type=number_names(table["type"], types),
        name=number_names(table["name"], names),
        participants=np.where(player < len(messages.speakers), player, -1),
        offsets=ragged.offsets_of(np.bincount(event, minlength=len(table))),
        types=[*types],
        names=[*names],
    )


def _whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _times(table: pa.Table) -> np.ndarray:
    return table["time"].cast(pa.timestamp("us", "UTC")).cast(pa.int64()).to_numpy()


def _places(table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    x, y = (table[axis].cast(pa.float64()).to_numpy() for axis in "xy")
    unknown = ~np.isfinite(x + y)
    if unknown.any():
        x, y = np.where(unknown, np.nan, x), np.where(unknown, np.nan, y)
    return narrow(x), narrow(y)
