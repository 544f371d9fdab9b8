"""What stood out although nobody asked: the moments at which several players share words that are rare there.

After GeoBurst (Zhang et al., SIGIR 2016), a local event is a set of words that several people suddenly share.
A word counts once for each player who says it, and the first player never counts, so no flood can score.
Players also share their greetings and goodbyes, so a line that holds one does not count.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from worldchat.config.detection import UNUSUAL
from worldchat.corpus import ragged
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups, indicator
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, find
from worldchat.descriptions.lines import built_in_lines
from worldchat.descriptions.scorer import TOKENISER
from worldchat.detection.hits import WORDS_WEIGHED, is_telling, shown_words
from worldchat.detection.incidents.finding import Found, Incident, merge_windows, ranked

# The background of a world leans on that of the whole log as if by so many words, and a place's on its world's.
_WORLD_PRIOR, _PLACE_PRIOR = 5000.0, 1000.0
# A word that is said nowhere else counts as said so often in so many more words, or any echoed typo would lead.
_LEAST_USES, _LOG_PRIOR = 2.0, 1000.0
# The words of one remark come together, so each further word counts for this share of the one before.
_FURTHER_WORD = 0.5
# Two players who share a rare word are only talking to each other.
_SEVERAL = 3


@dataclass(frozen=True)
class Bursts:
    """Each word that several players said in one group, in order of group and then of falling surprise."""

    group: np.ndarray
    word: np.ndarray
    players: np.ndarray
    surprise: np.ndarray
    """In nats."""


def unusual_incidents(messages: Messages, grid: Grid, count: int) -> Found:
    vocabulary = messages.words[TOKENISER].vocabulary.words
    greetings = {word for line in built_in_lines("greetings") for word in line.split()}
    counted = np.array([*map(is_telling, vocabulary)], bool)
    greets = np.array([word in greetings for word in vocabulary], float)

    def incidents(said: Messages, count: int) -> Found:
        kept = np.flatnonzero(said.words[TOKENISER].sums(greets) == 0)
        groups = Groups.of(said := said[kept], grid)
        bursts = find_bursts(said, groups, counted)
        # What players often take up from each other, in whatever language, is a custom of theirs.
        occasions = np.bincount(bursts.word, bursts.players >= _SEVERAL)[bursts.word] / grid.overlap
        surprise = bursts.surprise / (1 + np.log(np.maximum(occasions, 1)) / 2)
        place = np.arange(len(bursts.group)) - np.searchsorted(bursts.group, bursts.group)
        scores = np.bincount(bursts.group, surprise * _FURTHER_WORD**place, len(groups))
        merged = merge_windows(groups, scores, count, above=0)
        found = (_incident(said, groups, bursts, one, float(scores[one[0]])) for one in merged)
        return {UNUSUAL: [replace(one, rows=kept[one.rows]) for one in found]}

    return ranked(incidents, messages, count)


def _incident(said: Messages, groups: Groups, bursts: Bursts, windows: np.ndarray, score: float) -> Incident:
    rows = groups.rows_of(windows, said)
    top = ragged.ranges(*np.searchsorted(bursts.group, [windows, windows + 1]))
    top = top[np.argsort(-bursts.surprise[top], kind="stable")]
    top = top[np.sort(np.unique(bursts.word[top], return_index=True)[1])]
    top = top[bursts.surprise[top] >= bursts.surprise[top[0]] / 4][:WORDS_WEIGHED]
    words = said.words[TOKENISER][rows]
    telling = words.matrix(len(words.vocabulary))[:, bursts.word[top]].sign() @ bursts.surprise[top]
    shown = shown_words(
        zip(map(words.vocabulary.__getitem__, bursts.word[top]), bursts.surprise[top], strict=True)
    )
    strong = None if shown and bursts.players[top].max() >= _SEVERAL else False
    return Incident(score, rows, telling, len(windows), shown, strong).trimmed()


def find_bursts(messages: Messages, groups: Groups, counted: np.ndarray) -> Bursts:
    """`counted` tells for each word of the vocabulary whether it may be a burst."""
    words, size, players = messages.words[TOKENISER], len(counted), len(messages.speakers)
    # A use is one player's of one word in one half-cell, however often they say it there.
    turn = np.repeat(groups.cell.astype(np.int64) * players + messages.speaker, words.lengths)
    placed = turn < len(groups.cell_keys) * players
    uses = distinct((turn * size + words.flat)[counted[words.flat] & placed])
    cell, word = uses // (players * size), uses % size
    group, shared, speakers, said = _shared_words(groups, cell, uses % (players * size), size)
    if not len(group):
        return Bursts(group, shared, speakers, said)
    length = groups.sum_cells(np.bincount(cell, minlength=len(groups.cell_keys)))[group]
    rate = (np.bincount(word)[shared] - said + _LEAST_USES) / (len(word) - length + _LOG_PRIOR)
    lattice = groups.lattice
    scopes = [(lattice.strides["world"], np.zeros(1, np.int64), _WORLD_PRIOR)]
    if groups.grid.square:
        scopes.append((1, lattice.steps((0, 1))[: groups.grid.overlap // 2], _PLACE_PRIOR))
    # A group's area is its world, and then its square's four quarters. The last row, for -1, stays empty.
    for stride, steps, prior in scopes:
        known, area = np.unique(groups.cell_keys % lattice.strides["time"] // stride, return_inverse=True)
        counts = csr_array((np.ones(len(word)), (area[cell], word)), shape=(len(known) + 1, size))
        quarters = find(known, groups.keys[group] % lattice.strides["time"] // stride + steps[:, None])
        there, total = sum(counts[one, shared] for one in quarters), counts.sum(axis=1)[quarters].sum(axis=0)
        rate = (there - said + prior * rate) / (total - length + prior)

    # The Poisson log-likelihood ratio of the players who followed the first.
    followers, expected = speakers - 1, length * rate
    surprise = followers * np.log(followers / expected) - followers + expected
    kept = np.flatnonzero(followers > expected)
    kept = kept[np.lexsort((shared[kept], -surprise[kept], group[kept]))]
    return Bursts(group[kept], shared[kept], speakers[kept], surprise[kept])


def _shared_words(groups: Groups, cell: np.ndarray, player_and_word: np.ndarray, size: int) -> np.ndarray:
    """Four rows: a group, a word that several players said in it, their number, and that of its uses."""
    pairs, pair = np.unique(player_and_word, return_inverse=True)
    by_cell = csr_array((np.ones(len(cell), np.float32), (cell, pair)), (len(groups.cell_keys), len(pairs)))
    of_word, found = indicator(pairs[:, None] % size, size), [np.zeros((4, 0), np.int64)]
    crowded = np.flatnonzero(groups.sum_cells(groups.cell_sums()) > 1)
    for some in ragged.parts(len(crowded), 1 << 13):
        uses = indicator(groups.cells_of(crowded[some]), by_cell.shape[0]) @ by_cell
        times, speakers = ((one @ of_word).sorted_indices().tocoo() for one in (uses, uses.sign()))
        rows = np.array([crowded[some][times.row], times.col, speakers.data, times.data], np.int64)
        found.append(rows[:, speakers.data > 1])
    return np.hstack(found)
