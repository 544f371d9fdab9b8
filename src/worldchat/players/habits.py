"""How mechanically each player writes. Each habit is a rate that does not grow with their message count."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldchat.conversations.audience import NOBODY
from worldchat.conversations.blocks import blocks, by_speaker
from worldchat.conversations.names import TOKENISER, commanders
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.times import MICROSECONDS, microseconds

_HOUR = microseconds("1h")
# Shorter pauses are alike for everyone who types fast.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 5 * MICROSECONDS, 6 * _HOUR
_SAME_PAUSE = 0.1
_FAR_HOURS = 8
_BLOCK = 1 << 18


@dataclass(frozen=True)
class Rate:
    """For each player a rate, and the number of observations behind it."""

    value: np.ndarray
    trials: np.ndarray


@dataclass(frozen=True)
class Habits:
    messages: np.ndarray
    repetition: Rate
    """The chance that two of their messages have the same words, and more than one."""
    regularity: Rate
    """The share of their pauses that are within a tenth of the pause before."""
    obedience: Rate
    """The share of their messages that come right after another player's `!command`."""
    restlessness: Rate
    """The chance that two of their active hours lie 8 hours or more apart on the clock."""

    @classmethod
    def of(cls, messages: Messages) -> "Habits":
        players = len(messages.speakers)
        # Messages with the same words have the same sum, and others as good as never.
        codes = np.random.default_rng(0).integers(1, 1 << 44, len(messages.words[TOKENISER].vocabulary))
        counts = np.zeros((4, players))
        hours = np.zeros((players, 24))
        for batch in by_speaker(messages):
            words = batch.messages.words[TOKENISER]
            wording = np.where(words.lengths < 2, np.nan, words.sums(codes.astype(float)))
            speaker, time = batch.messages.speaker.astype(np.int64), batch.messages.time
            counts[0] += np.bincount(speaker, minlength=players)
            counts[1] += _equal_pairs(speaker, wording, players)
            counts[2:] += _equal_pauses(speaker, time, players)
            hours += _active_hours(speaker, time, players)
        said, repeated, regular, pauses = counts
        apart = np.abs(np.subtract.outer(range(24), range(24)))
        far, active = (
            ((hours @ (np.minimum(apart, 24 - apart) >= _FAR_HOURS)) * hours).sum(axis=1),
            hours.sum(axis=1),
        )
        return cls(
            said.astype(np.int64),
            Rate(repeated / np.maximum(said * (said - 1), 1), said),
            Rate(regular / np.maximum(pauses, 1), pauses),
            Rate(_after_commands(messages) / np.maximum(said, 1), said),
            Rate(far / np.maximum(active * (active - 1), 1), active),
        )

    def save(self, folder: Path) -> None:
        rates = {
            name: np.array([rate.value, rate.trials])
            for name, rate in vars(self).items()
            if name != "messages"
        }
        write_arrays(folder, rates | {"messages": self.messages})

    @classmethod
    def load(cls, folder: Path) -> "Habits":
        arrays = read_arrays(folder)[0]
        return cls(arrays.pop("messages"), **{name: Rate(*rate) for name, rate in arrays.items()})


def _equal_pairs(speaker: np.ndarray, wording: np.ndarray, players: int) -> np.ndarray:
    """Ordered pairs of one speaker's messages with the same wording. NaN equals nothing."""
    order = np.lexsort((wording, speaker))
    starts = np.flatnonzero((np.diff(speaker, prepend=-1) != 0) | (np.diff(wording[order], prepend=-1) != 0))
    copies = np.diff(starts, append=len(order))
    return np.bincount(speaker[starts], copies * (copies - 1), players)


def _equal_pauses(speaker: np.ndarray, time: np.ndarray, players: int) -> list[np.ndarray]:
    """How many of a speaker's pauses equal the one before, and how many could. A burst is one message."""
    opens = (np.diff(speaker, prepend=-1) != 0) | (np.diff(time, prepend=0) >= _SHORTEST_PAUSE)
    speaker, pause = speaker[opens], np.diff(time[opens])
    usable = (np.diff(speaker) == 0) & (pause <= _LONGEST_PAUSE)
    compared = usable[1:] & usable[:-1]
    equal = compared & (np.abs(np.diff(pause)) <= _SAME_PAUSE * pause[:-1])
    return [np.bincount(speaker[2:][chosen], minlength=players) for chosen in (equal, compared)]


def _after_commands(messages: Messages) -> np.ndarray:
    count = np.zeros(len(messages.speakers))
    for block in blocks(messages, None, _BLOCK, before=2):
        part = messages[block.rows]
        follows = (commanders(part) != NOBODY) & ~part.extra["notice"]
        count += np.bincount(part.speaker[block.core], follows[block.core], len(count))
    return count


def _active_hours(speaker: np.ndarray, time: np.ndarray, players: int) -> np.ndarray:
    """On how many days each speaker wrote in each hour of the day."""
    hour = time // _HOUR
    new = (np.diff(speaker, prepend=-1) != 0) | (np.diff(hour, prepend=0) != 0)
    return np.bincount(speaker[new] * 24 + hour[new] % 24, minlength=players * 24).reshape(players, 24)
