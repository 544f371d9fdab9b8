"""Each message's words, as integer ids."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from worldchat.corpus import ragged
from worldchat.results.arrays import append_arrays, narrow, read_arrays, release, write_arrays
from worldchat.results.atomic import remove

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_RUNNING_COUNTS = 16


@dataclass(frozen=True)
class Vocabulary:
    """Words in the order of their ids, each ended by a newline: reading it back builds no strings."""

    spelling: bytes

    @classmethod
    def of(cls, words: list[str]) -> "Vocabulary":
        return cls("\n".join([*words, ""]).encode())

    @cached_property
    def words(self) -> list[str]:
        return self.spelling.decode().split("\n")[:-1]

    @cached_property
    def _offsets(self) -> np.ndarray:
        return np.append(0, np.flatnonzero(self.as_array() == ord("\n")) + 1)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, word: int) -> str:
        return self.spelling[self._offsets[word] : self._offsets[word + 1] - 1].decode()

    def as_array(self) -> np.ndarray:
        return np.frombuffer(self.spelling, np.uint8)

    def first(self, count: int) -> "Vocabulary":
        return Vocabulary(self.spelling[: self._offsets[count]])

    def translate(self, values: np.ndarray, other: "Vocabulary") -> np.ndarray:
        """A value for each of these words as a value for each word of `other`; 0 where there is none."""
        translated = np.zeros((len(other), *values.shape[1:]), values.dtype)
        if other.spelling.startswith(self.spelling):
            translated[: len(values)] = values
        else:
            ids = {word: number for number, word in enumerate(self.words)}
            own = np.array([ids.get(word, -1) for word in other.words], np.int64)
            translated[own >= 0] = values[own[own >= 0]]
        return translated


@dataclass(frozen=True)
class Words:
    """Ids count up in order of first use, so the words of earlier messages never depend on later ones."""

    ids: np.ndarray
    offsets: np.ndarray
    """Message i has ids[offsets[i]:offsets[i + 1]]. The first offset need not be 0."""
    vocabulary: Vocabulary
    running: np.ndarray | None = None
    """Stored words only: row k counts each word in ids[:k * step]. Every grid needs a side's counts."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: slice | np.ndarray) -> "Words":
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            return Words(self.ids, self.offsets[start : max(start, stop) + 1], self.vocabulary, self.running)
        return Words(*ragged.take(self.ids, self.offsets, rows), self.vocabulary)

    @classmethod
    def joined(cls, pieces: list["Words"]) -> "Words":
        """Runs of messages that share one vocabulary, one after the other."""
        offsets = ragged.offsets_of(np.concatenate([piece.lengths for piece in pieces]))
        return cls(np.concatenate([piece.flat for piece in pieces]), offsets, pieces[0].vocabulary)

    @property
    def flat(self) -> np.ndarray:
        return self.ids[self.offsets[0] : self.offsets[-1]]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def counts(self, weights: np.ndarray | None = None, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """How often each word is used in these rows, a message counting as often as its weight says."""
        total = np.zeros(len(self.vocabulary))
        chosen = self[rows] if isinstance(rows, slice) else rows
        if weights is None and isinstance(chosen, Words):
            if self.running is None or len(chosen.flat) < _step(self.ids):
                return total + _tally(chosen.flat, len(total))
            return total + self._counts_before(chosen.offsets[-1]) - self._counts_before(chosen.offsets[0])
        for part in ragged.parts(len(chosen), 1 << 14):
            said = chosen[part] if isinstance(chosen, Words) else self[chosen[part]]
            repeated = 1.0 if weights is None else np.repeat(weights[part].astype(float), said.lengths)
            np.add.at(total, said.flat.astype(np.intp), repeated)
        return total

    def sums(self, values: np.ndarray, bins: np.ndarray | None = None, size: int = 0) -> np.ndarray:
        """The sum of its words' values for each message, or for each of `size` bins of messages.

        `values` has a row for each word. Sums run in order of time, so parts do not change them.
        """
        columns = np.ascontiguousarray(values, float).reshape(len(values), math.prod(values.shape[1:]))
        bins, size = (np.arange(len(self)), len(self)) if bins is None else (bins, size)
        total = np.zeros((columns.shape[1], size))
        for rows in ragged.parts(len(self), 1 << 15):
            into = bins[rows].astype(np.intp)
            for own, sums in zip(total, (self[rows].matrix(len(columns)) @ columns).T, strict=True):
                np.add.at(own, into, sums)
        return total.T.reshape(size, *values.shape[1:])

    def matrix(self, width: int, kind: type = float) -> "csr_array":
        """Messages by words. A repeated word is a repeated entry, which products add up."""
        from scipy.sparse import csr_array

        ids, offsets = self.flat.astype(np.int32, copy=False), narrow(self.offsets - self.offsets[0])
        entries: tuple = np.ones(len(ids), kind), ids, offsets
        return csr_array(entries, shape=(len(self), width))

    def _counts_before(self, position: int) -> np.ndarray:
        assert self.running is not None
        step = _step(self.ids)
        row = int(position) // step
        return self.running[row] + _tally(self.ids[row * step : position], len(self.vocabulary))

    def save(self, folder: Path) -> None:
        save_words(folder, [self])

    @classmethod
    def load(cls, folder: Path) -> "Words":
        arrays, _ = read_arrays(folder)
        return cls(
            arrays["ids"], arrays["offsets"], Vocabulary(arrays["vocabulary"].tobytes()), arrays["running"]
        )


def save_words(folder: Path, pieces: Iterable[Words]) -> None:
    """Stores at least one piece as a whole. The last has the vocabulary of all."""
    remove(folder)
    said = 0
    append_arrays(folder, {"offsets": np.zeros(1, np.int8)})
    for piece in pieces:
        append_arrays(folder, {"ids": piece.flat, "offsets": narrow(said + piece.lengths.cumsum())})
        said += len(piece.flat)
    ids, size = np.load(folder / "ids.npy", mmap_mode="r"), len(piece.vocabulary)
    running, step = np.zeros((_RUNNING_COUNTS, size), np.int64), _step(ids)
    for row in range(1, _RUNNING_COUNTS):
        running[row] = running[row - 1] + _tally(ids[(row - 1) * step : row * step], size)
    arrays = {"vocabulary": piece.vocabulary.as_array(), "running": narrow(running)}
    write_arrays(folder, arrays, appended=["ids", "offsets"])


def renumbered(shares: Iterable[Words]) -> Iterator[Words]:
    """Stretches of chat that were tokenised apart, as pieces with the ids that one pass would have given."""
    numbers: dict[str, int] = {}
    for share in shares:
        own = np.array([numbers.setdefault(word, len(numbers)) for word in share.vocabulary.words], np.int32)
        vocabulary = Vocabulary.of([*numbers])
        for rows in ragged.parts(len(share), 1 << 20):
            piece = share[rows]
            yield Words(own[piece.flat], piece.offsets - piece.offsets[0], vocabulary)
            release(share.ids, share.offsets)


def _step(ids: np.ndarray) -> int:
    return len(ids) // _RUNNING_COUNTS + 1


def _tally(ids: np.ndarray, size: int) -> np.ndarray:
    counts = np.zeros(size, np.int64)
    for some in ragged.parts(len(ids), 1 << 22):
        counts += np.bincount(ids[some], minlength=size)
        release(ids)
    return counts
