"""The vectors made so far. Jobs share them, and a later run adds only those of new texts."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock

from worldchat.corpus.ordered import find
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.atomic import aside


class VectorCache:
    """Numbered folders that never change, each with sorted keys and their vectors. It holds no text."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shard_keys: list[np.ndarray] = []

    def get(self, keys: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The vectors of sorted, distinct keys. `compute` gets the positions of those not yet stored."""
        if len(self._missing(keys)):
            self._folder.mkdir(parents=True, exist_ok=True)
            # A job that waits here then finds what the other has made.
            with FileLock(self._folder / "lock"):
                if len(missing := self._missing(keys)):
                    with aside(self._folder / str(len(self._shard_keys))) as folder:
                        write_arrays(folder, {"keys": keys[missing], "vectors": compute(missing)})
        self._read_new_keys()
        positions, vectors = [], []
        for number, stored in enumerate(self._shard_keys):
            rows = find(stored, keys)
            if len(held := np.flatnonzero(rows >= 0)):
                positions.append(held)
                vectors.append(read_arrays(self._folder / str(number))[0]["vectors"][rows[held]])
        return np.concatenate(vectors)[np.argsort(np.concatenate(positions))]

    def _missing(self, keys: np.ndarray) -> np.ndarray:
        self._read_new_keys()
        missing = np.arange(len(keys))
        for stored in self._shard_keys:
            missing = missing[find(stored, keys[missing]) < 0]
        return missing

    def _read_new_keys(self) -> None:
        # Copied, since a mapped array holds a file open, and nightly runs leave hundreds of them.
        while (folder := self._folder / str(len(self._shard_keys))).exists():
            self._shard_keys.append(read_arrays(folder)[0]["keys"].copy())
