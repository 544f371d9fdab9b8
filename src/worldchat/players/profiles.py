"""Each player's conversations, and the share of their time that each role takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from worldchat.conversations.blocks import whole_conversations
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import run_starts
from worldchat.players.sessions import Stays
from worldchat.roles.scheme import OTHER
from worldchat.times import MICROSECONDS

FEWEST_PLAYERS = 5
"""With fewer there is no telling what is usual."""
PARTS = pa.schema({"player": "string", "role": "string", "world": "string", "start": "int64"})
"""A player in a conversation. The role is null where it says nothing about them."""
_SHORTEST_SECONDS = 30
# Having spoken in a larger conversation does not make two players partners.
_LARGEST_CONVERSATION = 30


@dataclass(frozen=True)
class Participations:
    """One entry for each player in each of some conversations, sorted by conversation."""

    conversation: np.ndarray
    player: np.ndarray
    role: np.ndarray
    seconds: np.ndarray
    """From their first message in it to their last, and at least 30."""
    start: np.ndarray

    def stays(self) -> Stays:
        """Those in conversations that are small enough to make their players partners."""
        number = np.cumsum(run_starts(self.conversation))
        small = np.bincount(number)[number] <= _LARGEST_CONVERSATION
        end = self.start + (self.seconds * MICROSECONDS).round().astype(np.int64)
        return Stays(*(column[small] for column in (self.player, self.conversation, self.start, end)))

    def partners(self, players: int) -> sparse.csr_array:
        """Players by players: who talked with whom. One who talked with anyone is their own partner too."""
        starts = np.append(np.flatnonzero(run_starts(self.conversation)), len(self.player))
        sizes, present = np.diff(starts), np.ones(len(self.player), bool)
        members = sparse.csr_array((present, self.player, starts), (len(sizes), players))
        members = members[np.flatnonzero((sizes > 1) & (sizes <= _LARGEST_CONVERSATION))]
        return (members.T @ members).tocsr()


def participations(messages: Messages, found: np.ndarray, role: np.ndarray) -> Iterator[Participations]:
    """`found` and `role` have an entry for each message. Notices are nobody's part in a conversation."""
    for rows, _ in whole_conversations(messages, found):
        rows = rows[~messages.extra["notice"][rows]]
        keys = found[rows].astype(np.int64) * len(messages.speakers) + messages.speaker[rows]
        order = np.argsort(keys, kind="stable")
        rows, keys = rows[order], keys[order]
        first, last = rows[np.diff(keys, prepend=-1) != 0], rows[np.diff(keys, append=-1) != 0]
        start = messages.time[first]
        seconds = np.maximum((messages.time[last] - start) / MICROSECONDS, _SHORTEST_SECONDS)
        yield Participations(found[first], messages.speaker[first], role[first], seconds, start)


class Profiles:
    """Players by roles. The role `other` says nothing about a player, so its column is all 0."""

    def __init__(self, batches: Iterable[Participations], players: list[str], roles: list[str]) -> None:
        self.players, self.roles = players, roles
        self.seconds, longest = np.zeros((2, len(players), len(roles)))
        self.conversations, self.example = np.zeros((2, len(players), len(roles)), np.int64)
        """An example is the conversation in which the player had the role longest."""
        squares, self.partners = np.zeros(len(players)), sparse.csr_array((len(players),) * 2, dtype=bool)
        for batch in batches:
            telling = np.array([role.casefold() != OTHER for role in roles] + [False])[batch.role]
            player, role, seconds = batch.player[telling], batch.role[telling], batch.seconds[telling]
            np.add.at(self.seconds, (player, role), seconds)
            np.add.at(self.conversations, (player, role), 1)
            np.add.at(squares, player, seconds**2)
            # Of several values for one cell the last stays: the longest, and of equals the earliest.
            longer = np.flatnonzero(seconds > longest[player, role])
            longer = longer[np.argsort(-seconds[longer], kind="stable")[::-1]]
            longest[player[longer], role[longer]] = seconds[longer]
            self.example[player[longer], role[longer]] = batch.conversation[telling][longer]
            self.partners += batch.partners(len(players))
        self.effective = self.seconds.sum(axis=1) ** 2 / np.maximum(squares, 1)
        """For each player, how many equally long conversations would say as much (Kish's effective size)."""
        self.shares = self.seconds / np.maximum(self.seconds.sum(axis=1, keepdims=True), 1)
        self.average = self.shares.sum(axis=0) / max(len(self.with_at_least(1)), 1)
        """The mean over all players who have a role at all."""

    def with_at_least(self, conversations: int) -> np.ndarray:
        return np.flatnonzero(self.conversations.sum(axis=1) >= conversations)
