"""Leads for a person to check: players whose repetition, timing and role mix are far from everyone's."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from worldchat.corpus.messages import Messages
from worldchat.players.floods import Floods
from worldchat.players.habits import Habits, Rate
from worldchat.players.profiles import FEWEST_PLAYERS, Profiles

FEWEST_MESSAGES = 20
# A sign counts from this many standard deviations above the median.
_NOTABLE = 3
# A specialist who keeps odd hours is no bot, so those two signs together stay under the default score.
_STRONG, _WEAK = 12, 4
_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class _Sign:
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
