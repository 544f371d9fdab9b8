"""Each message's words, as integer ids."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from worldchat.corpus import ragged
from worldchat.results.arrays import append_arrays, narrow, read_arrays, release, write_arrays
from worldchat.results.files import remove

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Vocabulary:
    """Words in the order of their ids, each ended by a newline: reading it back builds no strings."""

    spelling: bytes

    @classmethod
    def of(cls, words: list[str]) -> "Vocabulary":
        return cls("\n".join([*words, ""]).encode())

    @classmethod
    def stored(cls, array: np.ndarray) -> "Vocabulary":
        return cls(array.tobytes())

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
        return np.insert(values, len(values), 0, axis=0).take(_ids_in(self, other), axis=0)


@lru_cache(maxsize=16)
def _ids_in(known: Vocabulary, said: Vocabulary) -> np.ndarray:
    """The id in `known` of each word that was said, or -1."""
    if said.spelling.startswith(known.spelling):
        return np.append(np.arange(len(known)), np.full(len(said) - len(known), -1)).astype(np.int32)
    ids = {word: number for number, word in enumerate(known.words)}
    return np.array([ids.get(word, -1) for word in said.words], np.int32)


@dataclass(frozen=True)
class Words:
    """Ids count up in order of first use, so the words of earlier messages never depend on later ones."""

    ids: np.ndarray
    offsets: np.ndarray
    """Message i has ids[offsets[i]:offsets[i + 1]]. The first offset need not be 0."""
    vocabulary: Vocabulary

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: slice | np.ndarray) -> "Words":
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            return Words(self.ids, self.offsets[start : max(start, stop) + 1], self.vocabulary)
        return Words(*ragged.take(self.ids, self.offsets, rows), self.vocabulary)

    @classmethod
    def joined(cls, pieces: list["Words"]) -> "Words":
        """Runs of messages, one after the other. The last has the vocabulary of all."""
        offsets = ragged.offsets_of(np.concatenate([piece.lengths for piece in pieces]))
        return cls(np.concatenate([piece.flat for piece in pieces]), offsets, pieces[-1].vocabulary)

    @property
    def flat(self) -> np.ndarray:
        return self.ids[self.offsets[0] : self.offsets[-1]]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def ids_in(self, known: Vocabulary) -> np.ndarray:
        """`flat` as the ids of another vocabulary, with -1 for a word that it lacks."""
        return _ids_in(known, self.vocabulary).take(self.flat)

    @cached_property
    def uses(self) -> np.ndarray:
        """Of each word. Every grid asks for them."""
        return self.counts()

    def counts(self, weights: np.ndarray | None = None, rows: np.ndarray | None = None) -> np.ndarray:
        """How often each word is used in these rows or in all, a message counting as often as its weight says."""
        total = np.zeros(len(self.vocabulary))
        for part in ragged.parts(len(self if rows is None else rows), 1 << 18):
            said = self[part if rows is None else rows[part]]
            repeated = None if weights is None else np.repeat(weights[part], said.lengths)
            total += np.bincount(said.flat, repeated, len(total))
            release(self.ids, self.offsets)
        return total

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The sum of its words' values for each message. `values` has a value, or a row of them, for each word."""
        return np.concatenate([self[rows].matrix(len(values)) @ values for rows in ragged.parts(len(self))])

    def matrix(self, width: int, kind: type = float) -> "csr_array":
        """Messages by words. A repeated word is a repeated entry, which products add up."""
        from scipy.sparse import csr_array

        ids, offsets = self.flat.astype(np.int32, copy=False), narrow(self.offsets - self.offsets[0])
        entries: tuple = np.ones(len(ids), kind), ids, offsets
        return csr_array(entries, shape=(len(self), width))

    @classmethod
    def load(cls, folder: Path) -> "Words":
        arrays, _ = read_arrays(folder)
        return cls(arrays["ids"], arrays["offsets"], Vocabulary.stored(arrays["vocabulary"]))


def save_words(folder: Path, pieces: Iterable[Words]) -> None:
    """Stores at least one piece as a whole. The last has the vocabulary of all."""
    remove(folder)
    said = 0
    append_arrays(folder, {"offsets": np.zeros(1, np.int8)})
    for piece in pieces:
        append_arrays(folder, {"ids": piece.flat, "offsets": narrow(said + piece.lengths.cumsum())})
        said += len(piece.flat)
    write_arrays(folder, {"vocabulary": piece.vocabulary.as_array()}, appended=["ids", "offsets"])


def renumbered(shares: Iterable[Words]) -> Iterator[Words]:
    """Stretches of chat that were tokenised apart, as pieces with the ids that one pass would have given."""
    numbers: dict[str, int] = {}
    for share in shares:
        ids = np.array([numbers.setdefault(word, len(numbers)) for word in share.vocabulary.words], np.int32)
        vocabulary = Vocabulary.of([*numbers])
        for rows in ragged.parts(len(share), 1 << 20):
            piece = share[rows]
            yield Words(ids[piece.flat], piece.offsets - piece.offsets[0], vocabulary)
            release(share.ids, share.offsets)
