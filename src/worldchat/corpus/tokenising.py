"""Turns text into word ids. Python sees each distinct spelling once, never each message."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus import ragged
from worldchat.corpus.tokenisers import tokeniser_named
from worldchat.corpus.words import Vocabulary, Words
from worldchat.own_code import is_own

Text: TypeAlias = pa.Array | pa.ChunkedArray
Item = TypeVar("Item")
Result = TypeVar("Result")
# Messages whose spellings are looked up together. Each look-up builds a table of all spellings so far.
_BATCH = 1_000_000
_PIECE = 1 << 15


def tokenise(parts: Text | Iterable[Text], tokeniser: str, batch: int = _BATCH) -> Words:
    """The words of a column of text, or of its parts in order."""
    pieces = list(word_pieces([parts] if isinstance(parts, Text) else parts, tokeniser, batch))
    offsets = ragged.offsets_of(np.concatenate([piece.lengths for piece in pieces]))
    return Words(np.concatenate([piece.ids for piece in pieces]), offsets, pieces[-1].vocabulary)


def word_pieces(
    parts: Iterable[Text], tokeniser: str, batch: int = _BATCH, threads: int = 1
) -> Iterator[Words]:
    """The words of at least one batch of messages after the other, each with the vocabulary so far."""
    speller = _Speller(tokeniser)
    yield Words(np.zeros(0, np.int32), np.zeros(1, np.int64), Vocabulary.of([]))
    batches = _batches(parts, batch, whole=is_own(tokeniser))
    for lists, spelling, spellings in _map_ahead(_number_spellings, batches, threads):
        words, starts = speller.words_of(spellings)
        counts, done = np.diff(starts).astype(np.int32), 0
        one_each, ids, lengths = (counts == 1).all(), [], []
        for listed in lists:
            offsets, own = listed.offsets.to_numpy(), spelling[done : done + len(listed.values)]
            done += len(own)
            ids.append(words[own] if one_each else ragged.take(words, starts, own)[0])
            lengths.append(np.diff(offsets if one_each else ragged.offsets_of(counts[own])[offsets]))
        vocabulary = Vocabulary.of([*speller.vocabulary])
        yield Words(np.concatenate(ids), ragged.offsets_of(np.concatenate(lengths)), vocabulary)


def _number_spellings(lists: list[pa.ListArray]) -> tuple[list[pa.ListArray], np.ndarray, pa.Array]:
    """The same lists, the number of each run's spelling, and the spellings."""
    # All chunks of a chunked array are numbered by one dictionary.
    runs = pa.chunked_array([listed.values for listed in lists]).dictionary_encode()
    numbers = np.concatenate([np.zeros(0, np.int32), *(run.indices.to_numpy() for run in runs.chunks)])
    return lists, numbers, runs.chunks[-1].dictionary if len(runs) else lists[0].values


def _map_ahead(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`, while so many threads work on the next items. Arrow lets go of Python's lock."""
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


class _Speller:
    """Each spelling met so far, and the word ids that it stands for."""

    def __init__(self, tokeniser: str) -> None:
        self.vocabulary: dict[str, int] = {}
        self._split = tokeniser_named(tokeniser)
        self._spellings = pa.array([], pa.string())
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


def _batches(parts: Iterable[Text], size: int, whole: bool) -> Iterator[list[pa.ListArray]]:
    """Each message as the list of its runs of text between spaces, or with `whole` as a single run."""
    lists, count = [], 0
    for part in parts:
        for chunk in part.chunks if isinstance(part, pa.ChunkedArray) else [part]:
            for start in range(0, len(chunk), _PIECE):
                text = chunk.slice(start, _PIECE).cast(pa.string())
                text = text.fill_null("") if text.null_count else text
                lists.append(
                    pa.ListArray.from_arrays(np.arange(len(text) + 1, dtype=np.int32), text)
                    if whole
                    else pc.ascii_split_whitespace(text)
                )
                if (count := count + len(text)) >= size:
                    yield lists
                    lists, count = [], 0
    if lists:
        yield lists
