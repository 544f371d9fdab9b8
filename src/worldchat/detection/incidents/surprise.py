"""How far a window's talk departs from what its world and place usually say.

After GeoBurst (Zhang et al., SIGIR 2016), a local event is a set of words that several people suddenly share.
A word counts once for each player who says it, and the first player never counts, so no flood can score.
"""

from dataclasses import dataclass

import numpy as np

from worldchat.corpus import ragged
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, find, run_starts

# The background of a world leans on that of the whole log as if by so many words, and a place's on its world's.
_WORLD_PRIOR, _PLACE_PRIOR = 5000.0, 1000.0
# A word that is said nowhere else counts as said so often in so many more words, or any echoed typo would lead.
_LEAST_USES, _LOG_PRIOR = 2.0, 1000.0
# The words of one remark come together, so each further word counts for this share of the one before.
_FURTHER_WORD = 0.5


@dataclass(frozen=True)
class Bursts:
    """Each word that several players said in one group, in order of group and then of falling surprise."""

    group: np.ndarray
    word: np.ndarray
    players: np.ndarray
    surprise: np.ndarray
    """In nats."""

    def scores(self, groups: int) -> np.ndarray:
        place = np.arange(len(self.group)) - np.searchsorted(self.group, self.group)
        return np.bincount(self.group, self.surprise * _FURTHER_WORD**place, groups)

    def of(self, groups: np.ndarray) -> np.ndarray:
        """The rows of these groups, the most surprising first."""
        rows = ragged.ranges(
            np.searchsorted(self.group, groups), np.searchsorted(self.group, groups, "right")
        )
        return rows[np.argsort(-self.surprise[rows], kind="stable")]


def find_bursts(messages: Messages, groups: Groups, tokeniser: str, counted: np.ndarray) -> Bursts:
    """`counted` tells for each word of the vocabulary whether it may be a burst."""
    words, size, players = messages.words[tokeniser], len(counted), len(messages.speakers)
    # A turn is all that one player said in one half-cell.
    turns, turn = np.unique(groups.cell.astype(np.int64) * players + messages.speaker, return_inverse=True)
    uses = np.repeat(turn, words.lengths) * size + words.flat
    turn, word = np.divmod(distinct(uses[counted[words.flat]]), size)
    cell, speaker = np.divmod(turns, players)
    placed = cell[turn] < len(groups.cell_keys)
    turn, word = turn[placed], word[placed]
    cell_of_use = cell[turn]
    offsets = ragged.offsets_of(np.bincount(turn, minlength=len(turns)))

    group, shared, speakers, said = _shared_words(groups, cell, speaker, word, offsets, size)
    length = groups.sum_cells(np.bincount(cell_of_use, minlength=len(groups.cell_keys)))[group]
    rate = (np.bincount(word, minlength=size)[shared] - said + _LEAST_USES) / (
        len(word) - length + _LOG_PRIOR
    )
    lattice = groups.lattice
    scopes = [(lattice.strides["world"], np.zeros(1, np.int64), _WORLD_PRIOR)]
    if groups.grid.square:
        scopes.append((1, lattice.steps((0, 1))[: groups.grid.overlap // 2], _PLACE_PRIOR))
    for stride, steps, prior in scopes:
        cell_areas, areas = (
            keys.astype(np.int64) % lattice.strides["time"] // stride
            for keys in (groups.cell_keys, groups.keys[group])
        )
        there, total = _uses_in(areas, steps, shared, cell_areas, cell_of_use, word, size)
        rate = (there - said + prior * rate) / (total - length + prior)

    # The Poisson log-likelihood ratio of the players who followed the first.
    followers, expected = speakers - 1, length * rate
    surprise = followers * np.log(followers / expected) - followers + expected
    kept = np.flatnonzero(followers > expected)
    kept = kept[np.lexsort((-surprise[kept], group[kept]))]
    return Bursts(group[kept], shared[kept], speakers[kept], surprise[kept])


def _uses_in(
    areas: np.ndarray,
    steps: np.ndarray,
    wanted: np.ndarray,
    cell_areas: np.ndarray,
    cell: np.ndarray,
    word: np.ndarray,
    size: int,
) -> tuple[np.ndarray, np.ndarray]:
    """How often each wanted word is used in its area, a world or a square's four quarters, and all words are."""
    known, area = np.unique(cell_areas, return_inverse=True)
    totals = np.append(np.bincount(area[cell], minlength=len(known)), 0)
    pairs = np.sort(area[cell] * size + word)
    first = np.flatnonzero(run_starts(pairs))
    pairs, counts = pairs[first], np.append(np.diff(first, append=len(pairs)), 0)
    # Distinct and in order, the look-ups are several times faster.
    asked, area = np.unique(areas, return_inverse=True)
    questions, question = np.unique(area * size + wanted, return_inverse=True)
    quarters = find(known, asked[:, None] + steps)
    uses = sum(counts[find(pairs, own[questions // size] * size + questions % size)] for own in quarters.T)
    return np.asarray(uses)[question], totals[quarters].sum(axis=1)[area]


def _shared_words(
    groups: Groups, cell: np.ndarray, speaker: np.ndarray, word: np.ndarray, offsets: np.ndarray, size: int
) -> tuple[np.ndarray, ...]:
    """Each pair of a group and a word that several players said in it, with their number and their turns'."""
    per_cell = np.searchsorted(cell, np.arange(len(groups.cell_keys) + 1))
    crowded = np.flatnonzero(groups.sum_cells(np.diff(per_cell)) > 1)
    found = [[np.zeros(0, np.int64)] * 4]
    for part in ragged.parts(len(crowded), 1 << 13):
        cells = groups.cells_of(crowded[part])
        owner, own = np.nonzero(cells >= 0)[0], cells[cells >= 0]
        turns = ragged.ranges(per_cell[own], per_cell[own + 1])
        owner, players = np.repeat(owner, np.diff(per_cell)[own]), int(speaker.max(initial=0)) + 1
        said, starts = ragged.take(word, offsets, turns)
        uses = np.sort(np.repeat(owner * size * players + speaker[turns], np.diff(starts)) + said * players)
        first = np.flatnonzero(run_starts(uses // players))
        speakers = np.add.reduceat(run_starts(uses), first, dtype=np.int64)
        several = speakers > 1
        group, shared = np.divmod(uses[first[several]] // players, size)
        found.append(
            [crowded[part][group], shared, speakers[several], np.diff(first, append=len(uses))[several]]
        )
    return tuple(np.concatenate(column) for column in zip(*found, strict=True))
