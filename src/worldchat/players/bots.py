"""Leads for a person to check: players whose repetition, timing and role mix are far from everyone's."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from worldchat.conversations.audience import NOBODY
from worldchat.conversations.blocks import blocks, by_speaker
from worldchat.conversations.names import TOKENISER, commanders
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import run_starts
from worldchat.players.floods import Floods
from worldchat.players.profiles import FEWEST_PLAYERS, Profiles
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.times import MICROSECONDS, microseconds

_HOUR = microseconds("1h")
# Shorter pauses are alike for everyone who types fast.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 5 * MICROSECONDS, 6 * _HOUR
_SAME_PAUSE = 0.1
_FAR_HOURS = 8
_BLOCK = 1 << 18


class Rate(NamedTuple):
    """For each player a rate, and the number of observations behind it."""

    value: np.ndarray
    trials: np.ndarray


@dataclass(frozen=True)
class Habits:
    """How mechanically each player writes. Each habit is a rate that does not grow with their message count."""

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
        far = ((hours @ (np.minimum(apart, 24 - apart) >= _FAR_HOURS)) * hours).sum(axis=1)
        active = hours.sum(axis=1)
        return cls(
            said.astype(np.int64),
            Rate(repeated / np.maximum(said * (said - 1), 1), said),
            Rate(regular / np.maximum(pauses, 1), pauses),
            Rate(_after_commands(messages) / np.maximum(said, 1), said),
            Rate(far / np.maximum(active * (active - 1), 1), active),
        )

    def save(self, folder: Path) -> None:
        write_arrays(folder, {name: np.array(values) for name, values in vars(self).items()})

    @classmethod
    def load(cls, folder: Path) -> "Habits":
        arrays = read_arrays(folder)[0]
        return cls(arrays.pop("messages"), **{name: Rate(*rate) for name, rate in arrays.items()})


def _equal_pairs(speaker: np.ndarray, wording: np.ndarray, players: int) -> np.ndarray:
    """Ordered pairs of one speaker's messages with the same wording. NaN equals nothing."""
    order = np.lexsort((wording, speaker))
    starts = np.flatnonzero(run_starts(speaker) | run_starts(wording[order]))
    copies = np.diff(starts, append=len(order))
    return np.bincount(speaker[starts], copies * (copies - 1), players)


def _equal_pauses(speaker: np.ndarray, time: np.ndarray, players: int) -> list[np.ndarray]:
    """How many of a speaker's pauses equal the one before, and how many could. A burst is one message."""
    opens = run_starts(speaker) | (np.diff(time, prepend=0) >= _SHORTEST_PAUSE)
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
    new = run_starts(speaker) | run_starts(hour)
    return np.bincount(speaker[new] * 24 + hour[new] % 24, minlength=players * 24).reshape(players, 24)


FEWEST_MESSAGES = 20
# A sign counts from this many standard deviations above the median.
_NOTABLE = 3
# A specialist who keeps odd hours is no bot, so those two signs together stay under the default score.
_STRONG, _WEAK = 12, 4
_MAD_TO_DEVIATION = 1.4826


class _Sign(NamedTuple):
    rate: Rate
    least_spread: float
    """Where all players are much alike, a small difference is still no sign."""
    most: float
    text: str


def talkers(habits: Habits) -> np.ndarray:
    """The players who wrote enough to be compared, if there are enough of them."""
    players = np.flatnonzero(habits.messages >= FEWEST_MESSAGES)
    return players if len(players) >= FEWEST_PLAYERS else players[:0]


def noise_in(messages: Messages, floods: Floods, habits: Habits, least_score: float) -> np.ndarray:
    """Which messages are in a flood, or by a player whose habits alone make them a lead.

    Where that is most of the chat, it is simply how this world talks, and none is.
    """
    players, leads = talkers(habits), np.zeros(len(messages.speakers), bool)
    leads[players] = sum(_points(sign, players)[1] for sign in _signs(habits)) >= least_score
    noise = leads[messages.speaker]
    noise[floods.rows] = True
    return noise & (2 * np.count_nonzero(noise) <= len(noise))


def _signs(habits: Habits) -> list[_Sign]:
    far_apart = "two of their active hours lie 8 or more apart {:.0%} of the time"
    return [
        _Sign(habits.repetition, 0.015, _STRONG, "two of their messages are the same {:.0%} of the time"),
        _Sign(habits.regularity, 0.04, _STRONG, "{:.0%} of their pauses are as long as the one before"),
        _Sign(habits.obedience, 0.04, _STRONG, "{:.0%} of their messages come right after a !command"),
        _Sign(habits.restlessness, 0.04, _WEAK, far_apart),
    ]


def bot_leads(habits: Habits, profiles: Profiles, least_score: float) -> pa.Table:
    """Highest score first."""
    players, excess = talkers(habits), profiles.shares - profiles.average
    mix = Rate(np.abs(excess).sum(axis=1) / 2, profiles.effective)
    unlike = "their role mix is {:.0%} unlike the average, mostly as {role}"
    signs = [*_signs(habits), _Sign(mix, 0.05, _WEAK, unlike)]
    usual, points = zip(*(_points(sign, players) for sign in signs), strict=True)
    score = np.sum(points, axis=0)
    leads = np.argsort(-score, kind="stable")[: (score >= least_score).sum()]

    def reasons(lead: int) -> str:
        player = players[lead]
        role = profiles.roles[excess[player].argmax()] if profiles.roles else ""
        return "; ".join(
            f"{sign.text.format(sign.rate.value[player], role=role)} (usual: {typical:.0%})"
            for sign, typical, earned in zip(signs, usual, points, strict=True)
            if earned[lead]
        )

    return pa.table(
        {
            "player": pa.array(profiles.players, pa.string()).take(players[leads]),
            "score": score[leads],
            "reasons": pa.array([f"Worth a look: {reasons(lead)}." for lead in leads], pa.string()),
            "messages": habits.messages[players[leads]],
        }
    )


def _points(sign: _Sign, players: np.ndarray) -> tuple[float, np.ndarray]:
    """The median, and each player's distance above it in robust standard deviations, if that is notable."""
    value, trials = sign.rate.value[players], sign.rate.trials[players]
    measured = trials >= 2
    if not measured.any():
        return 0.0, np.zeros(len(players))
    median = float(np.median(value[measured]))
    spread = max(_MAD_TO_DEVIATION * float(np.median(np.abs(value[measured] - median))), sign.least_spread)
    # A rate from few observations strays further by chance alone.
    usual = max(median, sign.least_spread / 4)
    deviation = np.sqrt(spread**2 + usual * (1 - usual) / np.maximum(trials, 1))
    distance = (value - median) / deviation
    return median, np.where(measured & (distance >= _NOTABLE), np.minimum(distance, sign.most), 0)
