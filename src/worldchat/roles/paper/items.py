"""What the paper's methods see of a conversation, or of one speaker in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from worldchat.roles.counting import spelling, tally
from worldchat.roles.paper.nonverbal import nonverbal_features
from worldchat.roles.talks import Talks


@dataclass(frozen=True)
class Items:
    counts: dict[str, csr_array]
    """Items by terms, under `word` and `char n-gram`."""
    nonverbal: np.ndarray

    def __len__(self) -> int:
        return len(self.nonverbal)

    def __getitem__(self, rows: np.ndarray) -> "Items":
        return Items({name: counts[rows] for name, counts in self.counts.items()}, self.nonverbal[rows])

    @classmethod
    def of(cls, talks: Talks, task: str, ngrams: Sequence[int]) -> "Items":
        item, home = talks.items(task)
        words = talks.messages.words["words"]
        counts = {
            "word": tally(np.repeat(item, words.lengths), words.flat, (len(home), len(words.vocabulary)))
        }
        for n in ngrams:
            counts[f"char {n}-gram"] = counts["word"] @ spelling(words.vocabulary.words, [n], {})
        return cls(counts, nonverbal_features(talks, task))
