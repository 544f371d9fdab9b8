"""Cuts the test side into parts, and names each by its content."""

import glob
import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Fold
from worldchat.results.parts import Part, Parts
from worldchat.times import microseconds

# What a job can hold.
_MOST_ROWS = 1 << 21
# With slow models the last days are a part of their own, so that a nightly run scores little again.
# They outlast the context that the default grids read, or tomorrow's chat would reach the part before.
_RECENT = microseconds("4d")
_WORTH_KEEPING = 1 << 18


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
    chat: Path, messages: Messages, events: Events, folds: list[Fold], cuts: Sequence[int]
) -> Parts:
    """`chat` is the normalised table that `messages` were made from."""
    if not folds:
        return Parts([], [], [], "")
    until = folds[-1].train_until
    moments = sorted({until, *cuts, *messages[messages.between(folds[0].test_from, None)].days()})
    digests = _running_digests(chat, np.append(np.searchsorted(messages.time, moments), len(messages)))
    early = events.between(None, until).known_to(messages.until(until))
    names = [early.types[k] for k in np.unique(early.type)], [early.names[k] for k in np.unique(early.name)]
    happened = hashlib.sha256(repr(names).encode())
    for column in vars(early).values():
        if isinstance(column, np.ndarray):
            # A stored type widens when later values need it to. Doubles hold every time to the microsecond.
            happened.update(column.astype(float).data)
    unnamed = Parts([], moments, digests, happened.hexdigest()[:16])
    parts = [
        Part(_short(repr((start, end, unnamed.digest_until(end))).encode()), start, end)
        for start, end in itertools.pairwise([folds[0].test_from, *cuts, None])
    ]
    return replace(unnamed, parts=parts)


def _running_digests(chat: Path, ends: np.ndarray) -> list[str]:
    """For each end, a digest of all that a model can read of the rows before it, the raw text included."""
    import duckdb

    from worldchat.results.parquet import part_paths

    running, done, digests = hashlib.sha256(), 0, {0: ""}
    files = [glob.escape(str(part)) for part in part_paths(chat)]
    table = duckdb.connect(config={"threads": 1}).read_parquet(files)
    for batch in table.project("hash(time, world, speaker, x, y, channel, text)").to_arrow_reader():
        for rows in np.split(batch[0].to_numpy(), ends[(done < ends) & (ends < done + len(batch))] - done):
            running.update(rows.data)
            digests[done := done + len(rows)] = running.hexdigest()[:16]
    return [digests[end] for end in ends.tolist()]


def _short(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
