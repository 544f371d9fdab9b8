"""A block of chat with what every feature needs: who spoke to whom, before and after each message."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from worldchat.conversations.audience import NOBODY
from worldchat.conversations.names import NamedPlayers, Precedents, addressees, find_mentions
from worldchat.conversations.rules import follow_rules
from worldchat.corpus.messages import Messages
from worldchat.times import MICROSECONDS

# Further back than this, everything is equally long ago.
_FAR_ROWS = 300
_FAR_SECONDS = 7200


@dataclass(frozen=True)
class Context:
    """The block's messages but for notices. Arrays of positions hold -1 where there is no such message."""

    position: np.ndarray
    """Each message's position in the block."""
    messages: Messages
    mentions: NamedPlayers
    addressee: np.ndarray
    arrived: np.ndarray
    """Whether the speaker's previous line was a notice, such as a join."""
    by_rules: np.ndarray
    """The conversation that the rules find."""
    radius: float

    @classmethod
    def of(cls, block: Messages, radius: float, tick: int) -> "Context":
        """Times are cut to whole ticks, of so many microseconds."""
        block = replace(block, time=block.time // tick * tick)
        notice, mentions = block.extra["notice"], find_mentions(block)
        previous = Precedents(block.speaker, block.world).before(block.speaker, np.arange(len(block)))
        spoken = np.flatnonzero(~notice)
        messages, addressee = block[spoken], addressees(block, mentions)[spoken]
        return cls(
            position=spoken,
            messages=messages,
            mentions=NamedPlayers(**{name: column[spoken] for name, column in vars(mentions).items()}),
            addressee=addressee,
            arrived=((previous >= 0) & notice[previous])[spoken],
            by_rules=np.array(follow_rules(messages, radius, addressee), np.int64),
            radius=radius,
        )

    def __len__(self) -> int:
        return len(self.position)

    @cached_property
    def every(self) -> np.ndarray:
        return np.arange(len(self))

    @cached_property
    def speaker(self) -> np.ndarray:
        return self.messages.speaker.astype(np.int32)

    def history(self, keys: np.ndarray) -> Precedents:
        return Precedents(keys, self.messages.world)

    @cached_property
    def said(self) -> Precedents:
        return self.history(self.speaker)

    @cached_property
    def called(self) -> Precedents:
        return self.history(self.addressee)

    @cached_property
    def own(self) -> tuple[np.ndarray, np.ndarray]:
        """The speaker's previous and next message."""
        return self._around(self.said)

    @cached_property
    def calls(self) -> tuple[np.ndarray, np.ndarray]:
        """The previous and next message that is addressed to the speaker."""
        return self._around(self.called)

    @cached_property
    def own_calls(self) -> tuple[np.ndarray, np.ndarray]:
        """The speaker's previous and next message that is addressed to someone."""
        return self._around(self.history(np.where(self.addressee != NOBODY, self.speaker, NOBODY)))

    @cached_property
    def people(self) -> dict[str, np.ndarray]:
        """The players around each message, by their part in it."""
        return {
            "speaker": self.speaker,
            "addressee": self.addressee.astype(np.int32),
            "named": self.mentions.player.astype(np.int32),
            "second": self.mentions.second.astype(np.int32),
            "partner": self._near(self.addressee, self.own_calls[0]),
            "next partner": self._near(self.addressee, self.own_calls[1]),
            "caller": self._near(self.speaker, self.calls[0]),
            "next caller": self._near(self.speaker, self.calls[1]),
        }

    def rows_apart(self, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        apart = np.where(there < 0, _FAR_ROWS, np.minimum(np.abs(here - there), _FAR_ROWS))
        return np.log1p(apart.astype(np.float32))

    def time_apart(self, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        seconds = (
            np.abs(self.messages.time[here] - self.messages.time[there]).astype(np.float32) / MICROSECONDS
        )
        return np.log1p(np.where(there < 0, _FAR_SECONDS, np.minimum(seconds, _FAR_SECONDS)) / 10)

    def _around(self, history: Precedents) -> tuple[np.ndarray, np.ndarray]:
        return history.before(self.speaker, self.every), history.after(self.speaker, self.every)

    def _near(self, players: np.ndarray, there: np.ndarray) -> np.ndarray:
        near = (there >= 0) & (np.abs(there - self.every) < _FAR_ROWS)
        return np.where(near, players[there], NOBODY).astype(np.int32)


def at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The values at these positions, and -1 where the position is -1."""
    return np.where(positions >= 0, values[positions], -1)
