"""Which words name a player."""

import numpy as np

from worldchat.corpus.messages import Messages
from worldchat.corpus.tokenisers import tokeniser_named
from worldchat.corpus.words import Vocabulary

_SHORTEST = 3


def named_by(messages: Messages, tokeniser: str) -> np.ndarray:
    """For each word of the vocabulary, the first speaker whose name starts with that word, or -1."""
    owners: dict[str, int] = {}
    for number, name in enumerate(messages.speakers):
        for word in tokeniser_named(tokeniser)(name)[:1]:
            if len(word) >= _SHORTEST and word[0].isalnum():
                owners.setdefault(word, number + 1)
    numbers = np.array([*owners.values()], np.int32)
    return Vocabulary.of([*owners]).translate(numbers, messages.words[tokeniser].vocabulary) - 1
