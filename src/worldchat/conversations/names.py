"""Which player a message names: in full, by a part of the name, or with a slip of the keys."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from worldchat.conversations.audience import NOBODY
from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages
from worldchat.corpus.tokenisers import chat
from worldchat.corpus.words import Vocabulary
from worldchat.names import FULL, LONGEST_NAME, LOOSE, PART, name_forms, name_words, slips_of
from worldchat.times import MICROSECONDS

TOKENISER = "chat"
_PRESENT_FOR = 3 * 3600 * MICROSECONDS
_SHORTEST_SLIP = 5
# A word that fits more players than this, such as `guest`, names none of them.
_MOST_FITS = 24


class NamedPlayers(NamedTuple):
    """For each message, the player whom it most surely names."""

    player: np.ndarray
    second: np.ndarray
    """Another player whom it names too."""
    match: np.ndarray
    leading: np.ndarray
    """Whether the name is the first word."""
    trust: np.ndarray
    """The share of that word's uses at which someone so named was present. Ordinary words score low."""


class Precedents:
    """Finds the latest earlier message with a given key, such as a speaker, in a table sorted by world."""

    def __init__(self, keys: np.ndarray, world: np.ndarray) -> None:
        self._world = world
        self._sorted = np.append(-1, np.sort(keys.astype(np.int64) * len(keys) + np.arange(len(keys))))

    def before(self, keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """-1 where there is none, or the key or the row is negative."""
        return self._find(keys, rows, 0, -1)

    def after(self, keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self._find(keys, rows, 1, 0)

    def _find(self, keys: np.ndarray, rows: np.ndarray, skip: int, step: int) -> np.ndarray:
        count = len(self._world)
        place = np.searchsorted(self._sorted, keys.astype(np.int64) * count + rows + skip) + step
        key, row = np.divmod(self._sorted.take(place, mode="clip"), count)
        known = (key == keys) & (keys >= 0) & (rows >= 0) & (place < len(self._sorted))
        return np.where(known & (self._world[row] == self._world[rows]), row, -1)


def find_mentions(messages: Messages) -> NamedPlayers:
    """`messages` is sorted by world, then time. Only a player who spoke earlier can be named."""
    words = messages.words[TOKENISER]
    count, size = len(messages), len(words.vocabulary)
    row = np.repeat(np.arange(count), words.lengths)
    word = words.flat.astype(np.int64)
    leading = np.diff(row, prepend=-1) > 0
    at_edge = leading | (np.diff(row, append=count) > 0)
    uses = np.bincount(word, minlength=size)
    # People put a name first or last, so only a word that mostly stands there may be a garbled one.
    vocative = 2 * np.bincount(word[at_edge], minlength=size) > uses
    fit_word, fit_player, fit_match = _fits(messages, np.flatnonzero(uses), vocative)

    offsets = ragged.offsets_of(np.bincount(fit_word, minlength=size))
    fits = np.diff(offsets)[word]
    use, fit = np.repeat(np.arange(len(word)), fits), ragged.ranges(offsets[word], offsets[word + 1])
    latest = Precedents(messages.speaker, messages.world).before(fit_player[fit], row[use])
    present = (latest >= 0) & (messages.time[row[use]] - messages.time[latest] <= _PRESENT_FOR)
    present &= (fit_player[fit] != messages.speaker[row[use]]) & (at_edge[use] | (fit_match[fit] != LOOSE))
    use, fit, latest = use[present], fit[present], latest[present]
    trust = (np.bincount(word[np.unique(use)], minlength=size) / np.maximum(uses, 1))[word[use]]

    doubt = fit_match[fit] - 1.5 * leading[use] + 4 * (trust < 0.25)
    ranked = np.lexsort((-latest, np.where(leading[use], 0, use), doubt, row[use]))
    use, fit, trust = use[ranked], fit[ranked], trust[ranked]

    def first_of(values: np.ndarray, missing: float, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        rows, first = np.unique(row[use][among], return_index=True)
        column = np.full(count, missing, values.dtype)
        column[rows] = values[among][first]
        return column

    player = first_of(fit_player[fit], NOBODY)
    other = (fit_player[fit] != player[row[use]]) & (word[use] != first_of(word[use], -1)[row[use]])
    return NamedPlayers(
        player=player,
        second=first_of(fit_player[fit], NOBODY, other & (fit_match[fit] == FULL) & (trust >= 0.25)),
        match=first_of(fit_match[fit], LOOSE),
        leading=first_of(leading[use], False),
        trust=first_of(trust, 0),
    )


def addressees(messages: Messages, mentions: NamedPlayers) -> np.ndarray:
    """Whom each message is for: its recipient, else the player whom it surely names, or whom a bot obeys."""
    needed = np.array([0.4, 0.5, 0.6])[mentions.match] - 0.3 * mentions.leading
    named = np.where(mentions.trust >= needed, mentions.player, NOBODY)
    named = np.where(named == NOBODY, _obeyed(messages), named)
    return np.where(messages.extra["recipient"] != NOBODY, messages.extra["recipient"], named)


def commanders(messages: Messages) -> np.ndarray:
    """For each message that comes right after another player's `!command`: who gave it."""
    words, every = messages.words[TOKENISER], np.arange(len(messages))
    worded = np.flatnonzero(words.lengths > 1)
    commands = worded[words.ids[words.offsets[worded]] == word_ids(words.vocabulary).get("!", -1)]
    latest = np.append(-1, commands)[np.searchsorted(commands, every)]
    follows = (latest >= 0) & (every - latest <= 2) & (messages.world[latest] == messages.world)
    follows &= messages.speaker[latest] != messages.speaker
    return np.where(follows, messages.speaker[latest], NOBODY)


def _obeyed(messages: Messages) -> np.ndarray:
    """The same, but only for players who mostly speak then, as a channel's bot does."""
    commander = commanders(messages)
    answers = np.bincount(messages.speaker, commander != NOBODY)
    obeys = (answers >= 2) & (2 * answers > np.bincount(messages.speaker))
    return np.where(obeys[messages.speaker], commander, NOBODY)


@lru_cache(1)
def word_ids(vocabulary: Vocabulary) -> dict[str, int]:
    return {word: number for number, word in enumerate(vocabulary.words)}


def _fits(messages: Messages, used: np.ndarray, vocative: np.ndarray) -> np.ndarray:
    """Rows of word, player and match, sorted by word."""
    spellings: dict[str, dict[int, int]] = defaultdict(dict)
    slips: dict[str, list[int]] = defaultdict(list)
    names = {messages.speakers[player]: player for player in np.unique(messages.speaker).tolist()}
    names |= {other: names[name] for other, name in messages.other_names.items() if name in names}
    for name, player in names.items():
        forms, slipped = _forms(name)
        for form, match in forms.items():
            spellings[form][player] = min(match, spellings[form].get(player, match))
        for form in slipped:
            slips[form].append(player)

    vocabulary = messages.words[TOKENISER].vocabulary.words
    found = []
    for word, loose in zip(used.tolist(), vocative[used].tolist(), strict=True):
        text = vocabulary[word]
        fits = spellings.get(text, {})
        if loose and not fits and _SHORTEST_SLIP <= len(text) <= LONGEST_NAME:
            fits = {player: LOOSE for form in slips_of(text, kept=1) for player in slips.get(form, ())}
            # A name that runs into the next word, as in `mira:hello`.
            for end in range(_SHORTEST_SLIP, len(text)):
                fits |= {who: LOOSE for who, match in spellings.get(text[:end], {}).items() if match == FULL}
        worst = FULL if len(fits) > _MOST_FITS else LOOSE if loose else PART
        found += [(word, player, match) for player, match in fits.items() if match <= worst]
    return np.array(found, np.int64).reshape(-1, 3).T


@lru_cache(1 << 16)
def whole_name(name: str) -> str:
    """A name as the word that it becomes in a message."""
    return "".join(name_words(name, chat))[:LONGEST_NAME]


@lru_cache(1 << 15)
def _forms(name: str) -> tuple[dict[str, int], set[str]]:
    """The words that may stand for a name, and its spellings with one letter left out."""
    whole = whole_name(name)
    return name_forms(name, chat), set(slips_of(whole, kept=1)) if len(whole) >= _SHORTEST_SLIP else set()
