"""What stood out although nobody asked: the moments at which several players share words that are rare there."""

from dataclasses import replace

import numpy as np

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.incidents.merging import (
    WORDS_SHOWN,
    Incident,
    best_apart,
    merge_windows,
    overlapping_stretches,
    rows_in,
)
from worldchat.detection.incidents.surprise import Bursts, find_bursts
from worldchat.detection.models.described.descriptions import TOKENISER

# Two players who share a rare word are only talking to each other.
_SEVERAL = 3


def unusual_incidents(messages: Messages, grid: Grid, count: int) -> list[Incident]:
    counted = np.array([is_telling(word) for word in messages.words[TOKENISER].vocabulary.words], bool)
    found = []
    for rows in overlapping_stretches(messages):
        said = messages[rows]
        groups = Groups.of(said, grid)
        if not len(groups):
            continue
        bursts = find_bursts(said, groups, TOKENISER, counted)
        scores = bursts.scores(len(groups))
        # Chance alone gives the best of n windows a surprise of about ln n.
        chance = np.log(len(groups)) + 3
        for windows in merge_windows(groups, scores, count, above=0):
            incident = _incident(said, groups, bursts, windows, float(scores[windows[0]]), chance)
            found.append(replace(incident, rows=rows.start + incident.rows))
    return best_apart(found, count)


def is_telling(word: str) -> bool:
    """Whether a token says anything to a reader, unlike a mark or the class of all numbers."""
    return word not in ("?", "!", "<number>", "<link>") and (len(word) > 1 or not word.isascii())


def _incident(
    messages: Messages, groups: Groups, bursts: Bursts, windows: np.ndarray, score: float, chance: float
) -> Incident:
    rows, own = rows_in(groups, windows, messages), bursts.of(windows)
    own = own[np.sort(np.unique(bursts.word[own], return_index=True)[1])]
    own = own[bursts.surprise[own] >= bursts.surprise[own[0]] / 4][:WORDS_SHOWN]
    words = messages.words[TOKENISER][rows]
    line = np.repeat(np.arange(len(rows)), words.lengths)
    telling = np.zeros(len(rows))
    for word, surprise in zip(bursts.word[own], bursts.surprise[own], strict=True):
        telling[line[words.flat == word]] += surprise
    strong = score >= chance and bursts.players[own].max() >= _SEVERAL
    shown = [words.vocabulary[word] for word in bursts.word[own]]
    return Incident(score, rows, telling, len(windows), shown, bool(strong)).trimmed(0)
