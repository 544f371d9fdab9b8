"""Turns text into word ids. Python sees each distinct spelling once, never each message."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus import ragged
from worldchat.corpus.tokenisers import TOKENISERS
from worldchat.corpus.words import Vocabulary, Words

Text: TypeAlias = pa.Array | pa.ChunkedArray
_Spellings = tuple[pa.DictionaryArray, np.ndarray]


def tokenise(parts: Text | Iterable[Text], tokeniser: str, threads: int = 1) -> Words:
    """The words of a column of text, or of its parts in order."""
    speller = _Speller(tokeniser)
    ids, lengths = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
    for runs, offsets in _split_ahead([parts] if isinstance(parts, Text) else parts, threads):
        words, starts = speller.words_of(runs.dictionary)
        spelling, counts = runs.indices.to_numpy(), np.diff(starts).astype(np.int32)
        if (counts == 1).all():
            ids.append(words.take(spelling))
        else:
            ids.append(ragged.take(words, starts, spelling)[0])
            offsets = ragged.offsets_of(counts.take(spelling))[offsets]
        lengths.append(np.diff(offsets).astype(np.int32))
    vocabulary = Vocabulary.of([*speller.vocabulary])
    return Words(np.concatenate(ids), ragged.offsets_of(np.concatenate(lengths)), vocabulary)


class _Speller:
    """Each spelling met so far, and the word ids that it stands for."""

    def __init__(self, tokeniser: str) -> None:
        self.vocabulary: dict[str, int] = {}
        self._split = TOKENISERS[tokeniser]
        self._spellings = pa.array([], pa.large_string())
        self._ids, self._lengths = np.zeros(0, np.int32), np.zeros(0, np.int64)

    def words_of(self, spellings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """The word ids of distinct spellings, and the offset of each spelling's."""
        known = pc.index_in(spellings, self._spellings).fill_null(-1).to_numpy().copy()
        new = spellings.filter(known < 0)
        known[known < 0] = len(self._spellings) + np.arange(len(new))
        found, vocabulary = [self._split(text) for text in new.to_pylist()], self.vocabulary
        fresh = [vocabulary.setdefault(word, len(vocabulary)) for words in found for word in words]
        self._spellings = pa.concat_arrays([self._spellings, new])
        self._ids = np.append(self._ids, np.array(fresh, np.int32))
        self._lengths = np.append(self._lengths, np.fromiter(map(len, found), np.int64))
        return ragged.take(self._ids, ragged.offsets_of(self._lengths), known)


def _split_ahead(parts: Iterable[Text], threads: int) -> Iterator[_Spellings]:
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[_Spellings]] = deque()
        for part in parts:
            waiting.append(pool.submit(_split, part))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _split(text: Text) -> _Spellings:
    text = text.cast(pa.large_string()).fill_null("")
    runs = pc.ascii_split_whitespace(text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text)
    return runs.values.dictionary_encode(), runs.offsets.to_numpy()
