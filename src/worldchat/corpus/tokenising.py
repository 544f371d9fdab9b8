"""Turns text into word ids. Python sees each distinct spelling once, never each message."""

import itertools
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus import ragged
from worldchat.corpus.tokenisers import tokeniser_named
from worldchat.corpus.words import Vocabulary, Words
from worldchat.own_code import is_own

# Messages in hand at once, and spellings that are remembered.
_BATCH = 1 << 19


def tokenise(text: pa.Array | pa.ChunkedArray, tokeniser: str) -> Words:
    return Words.joined(list(word_pieces([text], tokeniser)))


def word_pieces(parts: Iterable[pa.Array | pa.ChunkedArray], tokeniser: str) -> Iterator[Words]:
    """The words of at least one batch of messages after the other, each with the vocabulary so far."""
    split = tokeniser_named(tokeniser)
    vocabulary: dict[str, int] = {}

    @lru_cache(_BATCH)
    def ids_of(spelling: str) -> tuple[int, ...]:
        return tuple([vocabulary.setdefault(word, len(vocabulary)) for word in split(spelling)])

    yield Words(np.zeros(0, np.int32), np.zeros(1, np.int64), Vocabulary.of([]))
    for text in (part[start : start + _BATCH] for part in parts for start in range(0, len(part), _BATCH)):
        runs, offsets = whole(text.cast(pa.large_string())).fill_null(""), None
        # Ours read each run of text between spaces by itself. The user's gets a message as a single run.
        if not is_own(tokeniser):
            lists = pc.ascii_split_whitespace(runs)
            runs, offsets = lists.values, lists.offsets.to_numpy()
        spellings = runs.dictionary_encode()
        found = list(map(ids_of, spellings.dictionary.to_pylist()))
        ids, ends = ragged.take(
            np.fromiter(itertools.chain.from_iterable(found), np.int32),
            ragged.offsets_of(np.fromiter(map(len, found), np.int64)),
            spellings.indices.to_numpy(),
        )
        yield Words(ids, ends if offsets is None else ends[offsets], Vocabulary.of([*vocabulary]))


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
