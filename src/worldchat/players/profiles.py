"""Each player's conversations, and the share of their time that each role takes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldchat.corpus.messages import Messages
from worldchat.roles.scheme import OTHER
from worldchat.times import MICROSECONDS

FEWEST_PLAYERS = 10
"""With fewer there is no telling what is usual."""
_SHORTEST_SECONDS = 30
_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Parts:
    """One entry for each player in each conversation, sorted by conversation."""

    conversation: np.ndarray
    player: np.ndarray
    role: np.ndarray
    seconds: np.ndarray
    """From their first message in it to their last, and at least 30."""

    @classmethod
    def of(cls, messages: Messages, conversation: np.ndarray, role: np.ndarray) -> "Parts":
        """`conversation` and `role` have an entry for each message. Notices are nobody's part."""
        pieces = []
        for start in range(0, int(conversation.max(initial=0)) + 1, _AT_ONCE):
            chosen = (conversation >= start) & (conversation < start + _AT_ONCE) & ~messages.extra["notice"]
            rows = np.flatnonzero(chosen)
            keys = conversation[rows].astype(np.int64) * len(messages.speakers) + messages.speaker[rows]
            order = np.argsort(keys, kind="stable")
            rows, keys = rows[order], keys[order]
            first, last = rows[np.diff(keys, prepend=-1) != 0], rows[np.diff(keys, append=-1) != 0]
            seconds = np.maximum(
                (messages.time[last] - messages.time[first]) / MICROSECONDS, _SHORTEST_SECONDS
            )
            pieces.append((conversation[first], messages.speaker[first], role[first], seconds))
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))


@dataclass(frozen=True)
class Profiles:
    """Players by roles. The role `other` says nothing about a player, so its column is all 0."""

    players: list[str]
    roles: list[str]
    seconds: np.ndarray
    conversations: np.ndarray
    effective: np.ndarray
    """For each player, how many equally long conversations would say as much (Kish's effective size)."""

    @classmethod
    def of(cls, parts: Parts, players: list[str], roles: list[str]) -> "Profiles":
        telling = np.array([role.casefold() != OTHER for role in roles] + [False])[parts.role]
        player, seconds = parts.player[telling].astype(np.int64), parts.seconds[telling]
        cell, shape = player * len(roles) + parts.role[telling], (len(players), len(roles))
        time = np.bincount(cell, seconds, shape[0] * shape[1]).reshape(shape)
        count = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
        effective = time.sum(axis=1) ** 2 / np.maximum(np.bincount(player, seconds**2, len(players)), 1)
        return cls(players, roles, time, count, effective)

    @cached_property
    def shares(self) -> np.ndarray:
        return self.seconds / np.maximum(self.seconds.sum(axis=1, keepdims=True), 1)

    @cached_property
    def average(self) -> np.ndarray:
        """The mean over all players who have a role at all."""
        return self.shares.sum(axis=0) / max(len(self.with_at_least(1)), 1)

    def with_at_least(self, conversations: int) -> np.ndarray:
        return np.flatnonzero(self.conversations.sum(axis=1) >= conversations)
