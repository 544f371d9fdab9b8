"""Conversations laid end to end, and the sparse count matrices that all labelling methods are built from.

A participant is one speaker in one conversation.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from worldchat.corpus.encoding import number_names, tokenise
from worldchat.corpus.messages import Messages, Texts
from worldchat.corpus.terms import tally
from worldchat.results.parquet import take_rows


class Talks:
    """Participants are numbered in the order in which they first speak, so nothing depends on a name."""

    def __init__(self, messages: Messages, offsets: np.ndarray) -> None:
        """Conversation i has messages[offsets[i]:offsets[i + 1]], in time order, and at least one."""
        self.messages, self.offsets = messages, offsets
        self.conversation = np.repeat(np.arange(len(self)), np.diff(offsets))
        keys = self.conversation * max(len(messages.speakers), 1) + messages.speaker
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        self.participant = np.argsort(np.argsort(first))[inverse]
        """Of each message, like `conversation`."""
        self.first_message = np.sort(first)
        """Of each participant."""
        self.home = self.conversation[self.first_message]
        """Each participant's conversation."""
        self.cast_offsets = np.searchsorted(self.home, np.arange(len(self) + 1))
        """Conversation i has the participants from cast_offsets[i] up to cast_offsets[i + 1]."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def over_cast(self, values: np.ndarray) -> np.ndarray:
        """For each conversation, the sum of its participants' rows."""
        count = len(self.home)
        return csr_array((np.ones(count), np.arange(count), self.cast_offsets), (len(self), count)) @ values

    def items(self, task: str) -> tuple[np.ndarray, np.ndarray]:
        """What a task labels: each message's item, and each item's conversation."""
        return (self.participant, self.home) if task == "role" else (self.conversation, np.arange(len(self)))


def fetch_talks(
    chat: Path, messages: Messages, rows: np.ndarray, offsets: np.ndarray, training: np.ndarray
) -> Talks:
    """A few conversations from the normalised chat, with their own small vocabularies.

    A channel's number is a feature, so the `training` rows of the chat alone decide it.
    """
    table = take_rows(chat, rows, ["text", "channel"])
    words = {tokeniser: tokenise(table["text"], tokeniser) for tokeniser in ("words", "chat")}
    channels: dict[str, int] = {}
    number_names(table["channel"].filter(np.isin(rows, training)), channels)
    channel = number_names(table["channel"], channels)
    text = messages.text and Texts(table, range(len(table)), messages.text.encoder)
    return Talks(replace(messages[rows], words=words, extra={"channel": channel}, text=text), offsets)


def ngrams_of(word: str, n: int) -> list[str]:
    """Runs of characters inside a word. A word that is too short for one is its own n-gram."""
    return [word[start : start + n] for start in range(max(1, len(word) - n + 1))]


def spelling(words: Sequence[str], n: int, numbers: dict[str, int], grow: bool) -> csr_array:
    """Words by character n-grams. `numbers` gives the columns, and gains new n-grams if it may grow."""
    grams = [ngrams_of(word, n) for word in words]
    if grow:
        columns = [numbers.setdefault(gram, len(numbers)) for of_word in grams for gram in of_word]
    else:
        columns = [numbers.get(gram, -1) for of_word in grams for gram in of_word]
    rows = np.repeat(np.arange(len(words)), [len(of_word) for of_word in grams])
    return tally(rows, np.array(columns, np.int64), (len(words), len(numbers)))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def members_of(labels: np.ndarray) -> csr_array:
    """Classes by items. Labels count from 0, and each occurs."""
    return tally(labels, np.arange(len(labels)), (labels.max() + 1, len(labels)))


def document_frequencies(matrix: csr_array) -> np.ndarray:
    return np.bincount(matrix.indices[matrix.data != 0], minlength=matrix.shape[1])
