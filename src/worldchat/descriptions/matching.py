"""Which lines of a chat to flag: those that sound like a description, and those that hold given words."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from worldchat.corpus.encoder import MOST_ENCODED, SAMPLE_ENCODED
from worldchat.corpus.messages import Messages, texts_of
from worldchat.descriptions.scorer import MATCH, TOKENISER, Scorer
from worldchat.results.parquet import read_batches
from worldchat.wording import word_pattern

MOST_FLAGGED = 10_000
# The admin asked for these very words, so they come before all but the clearest matches.
WORD_SCORE = MATCH + 3


def sounding_like(
    scorer: Scorer, messages: Messages, judged: Sequence[Mapping[int, bool]]
) -> list[dict[int, float]]:
    """For each description, the score of each row that matches or has been `judged`."""
    first = max(len(messages) - MOST_ENCODED, 0)
    chosen = [np.arange(first, len(messages)), *(np.array([*rows], np.int64) for rows in judged)]
    rows = np.unique(np.concatenate([*chosen, _likeliest(scorer, messages[:first])]))
    texts = texts_of(messages)[rows]
    found = []
    for scores, given in zip(scorer.scores(texts.read(), texts.encoder).T, judged, strict=True):
        best = np.argsort(-scores, kind="stable")[:MOST_FLAGGED]
        kept = np.union1d(best[scores[best] >= MATCH], np.flatnonzero(np.isin(rows, [*given])))
        found.append(dict(zip(rows[kept].tolist(), scores[kept].tolist(), strict=True)))
    return found


def _likeliest(scorer: Scorer, messages: Messages) -> np.ndarray:
    """Of lines that are too many to encode, those whose words are the most telling."""
    if not len(messages):
        return np.zeros(0, np.int64)
    words = messages.words[TOKENISER]
    columns = scorer.word_scores(words.vocabulary.words).T
    likeliest = []
    for weights in columns:
        parts = (words[rows] for rows in messages.stretches())
        sums = np.concatenate([part.sums(weights) / np.sqrt(part.lengths + 1.0) for part in parts])
        likeliest.append(np.argsort(-sums, kind="stable")[: SAMPLE_ENCODED // len(columns)])
    return np.concatenate(likeliest)


def holding_words(chat: Path, words: Sequence[str]) -> dict[int, float]:
    """The latest rows that hold one of the words or phrases, whole and in any case. `*` stands for any letters."""
    pattern = "|".join(word_pattern(word).replace(r"\*", r"[\pL\pN]*") for word in words)
    holds = (pc.match_substring_regex(batch["text"], pattern) for batch in read_batches(chat, ["text"]))
    rows = np.flatnonzero(np.concatenate([part.fill_null(False).to_numpy() for part in holds]))
    return dict.fromkeys(rows[-MOST_FLAGGED:].tolist(), WORD_SCORE)
