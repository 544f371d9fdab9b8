"""What is known of each message by itself or beside its speaker's others. Features are sums of these."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import stable_order
from worldchat.corpus.tokenisers import tokeniser_named
from worldchat.corpus.words import Vocabulary
from worldchat.times import microseconds

# Signals are whole numbers of 1 / UNIT, so that no sum depends on what else was summed beside it.
UNIT = 64
CHANNELS = 5
# What the message model learns to tell: whether a message was said just before an event, or just after.
CUES = ("before_near", "after_near", "before_own", "after_own")
"""`near` is any event of the world. `own` is one that the speaker is in, or if none names a speaker, close by."""
# A speaker arrives after so long a silence, and leaves before one. `Kind.reach` allows for both.
_ARRIVAL, _DEPARTURE = microseconds("10min"), microseconds("5min")
_SHORTEST_NAME = 3


def signal_names(tokeniser: str | None, channels: list[str], past_only: bool) -> list[str]:
    names = ["messages", "arrivals", *([] if past_only else ["departures"])]
    if channels:
        names += [] if past_only else ["withdrawals"]
        names += ["switches", *(f"channel_{slot}" for slot in range(1, len(channels) + 1))]
    return [*names, "words", *CUES] if tokeniser else names


def commonest_channels(messages: Messages) -> list[str]:
    """Those that are told apart: none, where there is only one."""
    size = len(messages.channels)
    uses = np.sum([np.bincount(messages.channel[rows], minlength=size) for rows in messages.stretches()], 0)
    used = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    return [messages.channels[channel] for channel in used[:CHANNELS]] if len(used) > 1 else []


def channel_slots(messages: Messages, channels: list[str]) -> np.ndarray:
    """Each message's place among these channels, from 1, or 0."""
    slots = {name: slot for slot, name in enumerate(channels, 1)}
    return np.array([slots.get(name, 0) for name in messages.channels], np.int8).take(messages.channel)


@dataclass(frozen=True)
class Names:
    """A name is known by its first word. The first speaker with such a name stands for all who share it."""

    of_word: np.ndarray
    """For each word of the vocabulary, the speaker whom it names, or -1."""
    of_speaker: np.ndarray

    @classmethod
    def of(cls, messages: Messages, tokeniser: str, shared: bool = True) -> "Names":
        """Unless names are `shared`, a word names that first speaker alone."""
        return _names((*messages.speakers,), tokeniser, messages.words[tokeniser].vocabulary, shared)


# Each grid of a job asks for the same.
@lru_cache(1)
def _names(speakers: tuple[str, ...], tokeniser: str, vocabulary: Vocabulary, shared: bool) -> Names:
    owners: dict[str, int] = {}
    split, of_speaker = tokeniser_named(tokeniser), np.arange(len(speakers))
    for number, name in enumerate(speakers):
        for word in split(name)[:1]:
            if len(word) >= _SHORTEST_NAME and word[0].isalnum():
                owner = owners.setdefault(word, number)
                of_speaker[number] = owner if shared else number
    numbers = np.array([*owners.values()], np.int32) + 1
    return Names(Vocabulary.of([*owners]).translate(numbers, vocabulary) - 1, of_speaker)


@dataclass(frozen=True)
class Signals:
    """Of a stretch of chat. Those that models give are in `messages.extra`, by message and activity."""

    messages: Messages
    tokeniser: str | None
    channels: list[str]
    names: Names | None = None

    def values(self, name: str, activity: int) -> np.ndarray:
        if name in self.messages.extra:
            return self.messages.extra[name][:, activity]
        if name == "messages":
            counts = np.ones(len(self.messages), bool)
        elif name == "words":
            counts = self.messages.words[str(self.tokeniser)].lengths.clip(max=1000)
        elif name.startswith("channel_"):
            counts = self._slots == int(name.removeprefix("channel_"))
        else:
            counts = self._turns[name]
        return np.multiply(counts, UNIT, dtype=np.int32, casting="unsafe")

    def mentions(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row that names another player, and whom."""
        assert self.names and self.tokeniser
        words, names = self.messages.words[self.tokeniser], self.names
        said = np.flatnonzero((names.of_word >= 0).take(words.flat))
        rows = np.searchsorted(words.offsets - words.offsets[0], said, "right") - 1
        player = names.of_word[words.flat[said]]
        other = player != names.of_speaker[self.messages.speaker[rows]]
        return rows[other], player[other]

    @cached_property
    def _slots(self) -> np.ndarray:
        return channel_slots(self.messages, self.channels)

    @cached_property
    def _turns(self) -> dict[str, np.ndarray]:
        """Whether a speaker arrives, falls silent, withdraws or changes channel with each message.

        To withdraw is to fall silent on the main channel, as the dead do while they talk on elsewhere.
        """
        messages = self.messages
        player = messages.world.astype(np.int64) * len(messages.speakers) + messages.speaker

        def pauses(order: np.ndarray) -> np.ndarray:
            return np.where(np.diff(player[order]) == 0, np.diff(messages.time[order]), 2**62)

        order = stable_order(player)
        earlier, later, pause = order[:-1], order[1:], pauses(order)
        arrivals, departures, switches = np.ones((3, len(messages)), bool)
        arrivals[later], departures[earlier] = pause > _ARRIVAL, pause > _DEPARTURE
        switches[later] = self._slots[earlier] != self._slots[later]
        withdrawals = self._slots == 1
        main = order[withdrawals[order]]
        withdrawals[main[:-1]] = pauses(main) > _ARRIVAL
        turns = {"arrivals": arrivals, "departures": departures, "withdrawals": withdrawals}
        return turns | {"switches": switches & ~arrivals}
