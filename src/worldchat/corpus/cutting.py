"""Cuts the test side into parts, and names each by its content."""

import hashlib
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Fold
from worldchat.results.arrays import release
from worldchat.results.parquet import read_batches
from worldchat.results.parts import Part, Parts
from worldchat.times import microseconds

# What a job can hold.
_MOST_ROWS = 1 << 21
# With slow models the last days are a part of their own, so that a nightly run scores little again.
# They outlast the context that the default grids read, or tomorrow's chat would reach the part before.
_RECENT = microseconds("4d")
_WORTH_KEEPING = 1 << 18
_HASHED_AT_ONCE = 1 << 21


def choose_cuts(
    time: np.ndarray, test_from: int, parts: int | str, earlier: Sequence[int] = (), slow: bool = False
) -> list[int]:
    """The moments at which the second and later parts start. `auto` keeps those of an earlier run."""
    first = int(np.searchsorted(time, test_from))
    if isinstance(parts, int):
        cuts = time[first + (len(time) - first) * np.arange(1, parts) // parts].tolist()
    else:
        cuts = [cut for cut in earlier if time[first] < cut <= time[-1]]
        edges = [first, *np.searchsorted(time, cuts), len(time)]
        rows = [row for start, end in itertools.pairwise(edges) for row in range(start, end, _MOST_ROWS)]
        cuts += time[[row for row in rows if row not in edges]].tolist()
        if slow and np.searchsorted(time, time[-1] - _RECENT) - rows[-1] >= _WORTH_KEEPING:
            cuts.append(int(time[-1]) - _RECENT)
    return sorted({cut for cut in cuts if cut > time[first]})


def name_parts(messages: Messages, events: Events, folds: list[Fold], cuts: Sequence[int]) -> Parts:
    """A digest covers all that a model can read: every column, the names that it numbers, and the text."""
    if not folds:
        return Parts([], [], {}, "")
    midnights = messages[messages.between(folds[0].test_from, None)].days()
    moments = sorted({folds[-1].train_until, *cuts, *midnights})
    rows = np.append(np.searchsorted(messages.time, moments), len(messages))
    assert messages.text is not None and isinstance(messages.text.chat, Path)
    digests = {"messages": _joined(*_of_columns(messages, rows), _of_text(messages.text.chat, rows.tolist()))}
    for name, words in messages.words.items():
        ids = _running_digests(words.ids, words.offsets[rows], words.vocabulary.words)
        digests[name] = _joined(ids, _running_digests(words.offsets, rows + 1, []))
    until = folds[-1].train_until
    [trained] = _joined(*_of_columns(events.between(None, until).known_to(messages.until(until))))
    unnamed = Parts([], moments, digests, trained)
    parts = [
        Part(_short(repr((start, end, unnamed.digests_until(end))).encode()), start, end)
        for start, end in itertools.pairwise([folds[0].test_from, *cuts, None])
    ]
    return Parts(parts, moments, digests, trained)


def _of_columns(table: Messages | Events, ends: np.ndarray | None = None) -> list[list[bytes]]:
    fields = vars(table)
    return [
        _running_digests(column, [len(column)] if ends is None else ends, fields.get(f"{name}s", []))
        for name, column in fields.items()
        if isinstance(column, np.ndarray)
    ]


def _of_text(chat: Path, ends: list[int]) -> list[bytes]:
    """For each end, a digest of the texts before it, each closed by a byte that UTF-8 never has."""
    running, done, digests = hashlib.sha1(usedforsecurity=False), 0, {0: b""}
    for batch in read_batches(chat, ["text"]):
        cuts = sorted({0, len(batch), *(end - done for end in ends if done < end < done + len(batch))})
        texts = pa.ListArray.from_arrays(
            cuts, batch["text"].combine_chunks().cast(pa.binary()).fill_null(b"")
        )
        for end, joined in zip(cuts[1:], pc.binary_join(texts, b"\xff"), strict=True):
            running.update(joined.as_py() + b"\xff")
            digests[done + end] = running.digest()
        done += len(batch)
    return [digests[end] for end in ends]


def _running_digests(values: np.ndarray, ends: Iterable[int], names: list[str]) -> list[bytes]:
    """For each end, a digest of the values before it and of their names. No end or later value affects it."""
    numbers, spellings = hashlib.sha1(usedforsecurity=False), hashlib.sha1(usedforsecurity=False)
    digests, named = [], 0
    for start, end in itertools.pairwise([0, *map(int, ends)]):
        for first in range(start, end, _HASHED_AT_ONCE):
            # A stored type widens when later values need it to. Doubles hold every time to the microsecond.
            piece = values[first : min(first + _HASHED_AT_ONCE, end)].astype(np.int32 if names else float)
            numbers.update(piece.data)
            if names and (used := int(piece.max()) + 1) > named:
                spellings.update("\0".join([*names[named:used], ""]).encode(errors="surrogatepass"))
                named = used
            release(values)
        digests.append(numbers.digest() + spellings.digest())
    return digests


def _joined(*columns: list[bytes]) -> list[str]:
    return [_short(b"".join(digests)) for digests in zip(*columns, strict=True)]


def _short(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
