"""Descriptions on a whole chat: which of its lines are read, and which of those are flagged."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from worldchat.corpus.encoder import DEFAULT_ENCODER, MOST_ENCODED, SAMPLE_ENCODED, Encoder
from worldchat.corpus.messages import Messages, texts_of
from worldchat.descriptions.scorer import MATCH, TOKENISER, Description, Scorer
from worldchat.results.parquet import read_batches
from worldchat.wording import word_pattern

MOST_FLAGGED = 10_000
# The admin asked for these very words, so they come before all but the clearest matches.
WORD_SCORE = MATCH + 3
# So many lines show what is usual in a chat.
SAMPLE = 2000
_ANOTHER_SCRIPT = (
    "The default encoder reads English, and %s not, so only spelling counts. "
    "Set `text.encoder` to a multilingual one."
)

log = logging.getLogger(__name__)


def scorer_for(
    messages: Messages,
    descriptions: Mapping[str, Description],
    verdicts: Mapping[str, Mapping[str, bool]] | None = None,
) -> Scorer:
    """Of the messages it reads a sample, to tell their language. Offline it goes by spelling alone."""
    texts = texts_of(messages)
    sample = texts[:: len(texts) // SAMPLE + 1].read()
    if encoder := (None if not texts.encoder or texts.encoder.unavailable else texts.encoder):
        _warn_of_another_script(encoder, descriptions, sample)
    return Scorer.learn(descriptions, encoder, verdicts).for_chat(sample, encoder)


def line_scores(
    scorer: Scorer, messages: Messages, latest: int, judged: Iterable[Mapping[int, bool]]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are read, and their scores: the `latest`, the likeliest before those, and the `judged`."""
    first = max(len(messages) - latest, 0)
    chosen = [np.arange(first, len(messages)), *(np.array([*rows], np.int64) for rows in judged)]
    rows = np.unique(np.concatenate([*chosen, _likeliest(scorer, messages[:first])]))
    texts = texts_of(messages)[rows]
    return rows, scorer.scores(texts.read(), texts.encoder)


def sounding_like(
    scorer: Scorer, messages: Messages, judged: Sequence[Mapping[int, bool]]
) -> list[dict[int, float]]:
    """For each description, the score of each row that matches or has been `judged`."""
    (rows, read), found = line_scores(scorer, messages, MOST_ENCODED, judged), []
    for scores, given in zip(read.T, judged, strict=True):
        best = np.argsort(-scores, kind="stable")[:MOST_FLAGGED]
        kept = np.union1d(best[scores[best] >= MATCH], np.flatnonzero(np.isin(rows, [*given])))
        found.append(dict(zip(rows[kept].tolist(), scores[kept].tolist(), strict=True)))
    return found


def _likeliest(scorer: Scorer, messages: Messages) -> np.ndarray:
    """Of lines that are too many to encode, those whose words are the most telling."""
    if not len(messages):
        return np.zeros(0, np.int64)
    words = messages.words[TOKENISER]
    weights = scorer.word_scores(words.vocabulary.words)
    # Each column keeps its best so far, so that no sum of the whole chat is held.
    rows, best = np.zeros((0, weights.shape[1]), np.int64), weights[:0]
    for stretch in messages.stretches(1 << 18):
        sums = np.vstack(
            [best, words[stretch].sums(weights) / np.sqrt(words[stretch].lengths + 1.0)[:, None]]
        )
        rows = np.vstack([rows, np.tile(np.arange(stretch.start, stretch.stop)[:, None], weights.shape[1])])
        kept = np.argsort(-sums, axis=0, kind="stable")[: SAMPLE_ENCODED // weights.shape[1]]
        rows, best = (np.take_along_axis(values, kept, 0) for values in (rows, sums))
    return rows.ravel()


def holding_words(chat: Path, words: Sequence[str]) -> dict[int, float]:
    """The latest rows that hold one of the words or phrases, whole and in any case. `*` stands for any letters."""
    pattern = "|".join(word_pattern(word).replace(r"\*", r"[\pL\pN]*") for word in words)
    holds = (pc.match_substring_regex(batch["text"], pattern) for batch in read_batches(chat, ["text"]))
    rows = np.flatnonzero(np.concatenate([part.fill_null(False).to_numpy() for part in holds]))
    return dict.fromkeys(rows[-MOST_FLAGGED:].tolist(), WORD_SCORE)


def _warn_of_another_script(encoder: Encoder, lines: Mapping[str, Description], chat: list[str]) -> None:
    """To the default encoder, all lines of another script are alike."""
    typed = {f"the lines of {name} are": one["sounds_like"] for name, one in lines.items()}
    for what, texts in ({"most of this chat is": chat} | typed).items():
        letters = [letter for text in texts for letter in text if letter.isalpha()]
        if 2 * sum(map(str.isascii, letters)) < len(letters) and encoder.name.startswith(DEFAULT_ENCODER):
            log.warning(_ANOTHER_SCRIPT, what)
            return
