"""Cuts the test side into parts, and names each by its content."""

import hashlib
import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Fold
from worldchat.results.arrays import release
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


def name_parts(
    messages: Messages, events: Events, folds: list[Fold], cuts: Sequence[int], threads: int = 1
) -> Parts:
    if not folds:
        return Parts([], [], {}, "")
    midnights = messages[messages.between(folds[0].test_from, None)].days()
    moments = sorted({folds[-1].train_until, *cuts, *midnights})
    rows = np.append(np.searchsorted(messages.time, moments), len(messages))
    columns = {"messages": _columns(messages, rows)}
    for name, words in messages.words.items():
        columns[name] = [
            (words.ids, words.offsets[rows], words.vocabulary.words),
            (words.offsets, rows + 1, []),
        ]
    with ThreadPoolExecutor(threads) as pool:
        digests = {
            name: _joined(pool.map(_running_digests, *zip(*own, strict=True)))
            for name, own in columns.items()
        }

    until = folds[-1].train_until
    happened = events.between(None, until).known_to(messages.until(until))
    [trained] = _joined(itertools.starmap(_running_digests, _columns(happened)))
    unnamed = Parts([], moments, digests, trained)
    parts = [
        Part(_short(repr((start, end, unnamed.digests_until(end))).encode()), start, end)
        for start, end in itertools.pairwise([folds[0].test_from, *cuts, None])
    ]
    return Parts(parts, moments, digests, trained)


def _columns(table: Messages | Events, ends: np.ndarray | None = None) -> list[tuple[Any, Any, list[str]]]:
    """Each array, the rows at which to take digests, and the names that its numbers stand for."""
    fields = vars(table)
    return [
        (column, [len(column)] if ends is None else ends, fields.get(f"{name}s", []))
        for name, column in fields.items()
        if isinstance(column, np.ndarray)
    ]


def _running_digests(values: np.ndarray, ends: Sequence[int], names: list[str]) -> list[bytes]:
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


def _joined(columns: Any) -> list[str]:
    return [_short(b"".join(digests)) for digests in zip(*columns, strict=True)]


def _short(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
