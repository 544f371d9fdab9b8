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
    split = TOKENISERS[tokeniser]
    vocabulary: dict[str, int] = {}
    # Each spelling met so far, and the word ids that it stands for.
    spellings = pa.array([], pa.large_string())
    spelt, spelt_lengths = np.zeros(0, np.int32), np.zeros(0, np.int64)
    ids, lengths = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
    for runs, offsets in _split_ahead([parts] if isinstance(parts, Text) else parts, threads):
        new = runs.dictionary.filter(pc.invert(pc.is_in(runs.dictionary, spellings)))
        found = [
            [text]
            if text.isascii() and text.isalpha() and text.islower() and tokeniser != "chat"
            else split(text)
            for text in new.to_pylist()
        ]
        fresh = [vocabulary.setdefault(word, len(vocabulary)) for words in found for word in words]
        spellings = pa.concat_arrays([spellings, new])
        spelt = np.append(spelt, np.array(fresh, np.int32))
        spelt_lengths = np.append(spelt_lengths, np.array([len(words) for words in found], np.int64))
        known = pc.index_in(runs.dictionary, spellings).to_numpy()
        words, starts = ragged.take(spelt, ragged.offsets_of(spelt_lengths), known)
        expanded = pa.LargeListArray.from_arrays(starts, words).take(runs.indices)
        ids.append(expanded.values.to_numpy())
        lengths.append(np.diff(expanded.offsets.to_numpy()[offsets]).astype(np.int32))
    return Words(
        np.concatenate(ids), ragged.offsets_of(np.concatenate(lengths)), Vocabulary.of([*vocabulary])
    )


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
