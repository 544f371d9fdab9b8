"""A block of chat with what every feature needs: who spoke to whom, before and after each message.

A message may have a link to an earlier one, or to itself where it opens a conversation.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from worldchat.conversations import names
from worldchat.conversations.audience import LOCAL, NOBODY
from worldchat.conversations.names import TOKENISER, NamedPlayers, Precedents, find_mentions, word_ids
from worldchat.conversations.rules import follow_rules
from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages
from worldchat.corpus.terms import tally
from worldchat.times import MICROSECONDS, microseconds

# Further back than this, everything is equally long ago.
_FAR_ROWS = 300
_FAR_SECONDS = 7200
_RECENT = 24
_ALWAYS_RECENT = 3
_RECENT_FOR = microseconds("20min")
_PERSONAL_FOR = microseconds("12h")
_SHORTLIST = 8
_UNLIKELY = 0.003


class Context:
    """The block's messages but for notices. Arrays of positions hold -1 where there is no such message."""

    def __init__(self, block: Messages, radius: float, tick: int) -> None:
        """Times are cut to whole ticks, of so many microseconds."""
        block = replace(block, time=block.time // tick * tick)
        notice, mentions = block.extra["notice"], find_mentions(block)
        previous = Precedents(block.speaker, block.world).before(block.speaker, np.arange(len(block)))
        self.position = spoken = np.flatnonzero(~notice)
        """Each message's position in the block."""
        self.messages, self.every, self.radius = block[spoken], np.arange(len(spoken)), radius
        self.mentions = NamedPlayers(*(column[spoken] for column in mentions))
        self.speaker = self.messages.speaker.astype(np.int32)
        self.addressee = names.addressees(block, mentions)[spoken]
        self.arrived = ((previous >= 0) & notice[previous])[spoken]
        """Whether the speaker's previous line was a notice, such as a join."""
        self.by_rules = np.array(follow_rules(self.messages, radius, self.addressee), np.int64)
        """The conversation that the rules find."""

        self.said, self.called = self.history(self.speaker), self.history(self.addressee)
        self.turns = self._around(self.said)
        """The speaker's previous and next message."""
        self.calls = self._around(self.called)
        """The previous and next message that is addressed to the speaker."""
        self.calls_made = self._around(self.history(np.where(self.addressee != NOBODY, self.speaker, NOBODY)))
        """The speaker's previous and next message that is addressed to someone."""
        self.theirs = self.said.before(self.addressee, self.every)
        """The addressee's previous message."""
        self.people = {
            "speaker": self.speaker,
            "addressee": self.addressee.astype(np.int32),
            "named": self.mentions.player.astype(np.int32),
            "second": self.mentions.second.astype(np.int32),
            "partner": self._near(self.addressee, self.calls_made[0]),
            "next partner": self._near(self.addressee, self.calls_made[1]),
            "caller": self._near(self.speaker, self.calls[0]),
            "next caller": self._near(self.speaker, self.calls[1]),
        }
        """The players around each message, by their part in it."""
        self.words, self.first_words = self._bags()
        """Messages by words, without the names of the players whom they address."""

    def __len__(self) -> int:
        return len(self.position)

    def history(self, keys: np.ndarray) -> Precedents:
        return Precedents(keys, self.messages.world)

    def rows_apart(self, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        apart = np.where(there < 0, _FAR_ROWS, np.minimum(np.abs(here - there), _FAR_ROWS))
        return np.log1p(apart.astype(np.float32))

    def time_apart(self, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        time = self.messages.time
        seconds = np.abs(time[here] - time[there]).astype(np.float32) / MICROSECONDS
        return np.log1p(np.where(there < 0, _FAR_SECONDS, np.minimum(seconds, _FAR_SECONDS)) / 10)

    def _around(self, history: Precedents) -> tuple[np.ndarray, np.ndarray]:
        return history.before(self.speaker, self.every), history.after(self.speaker, self.every)

    def _near(self, players: np.ndarray, there: np.ndarray) -> np.ndarray:
        near = (there >= 0) & (np.abs(there - self.every) < _FAR_ROWS)
        return np.where(near, players[there], NOBODY).astype(np.int32)

    def _bags(self) -> list[csr_array]:
        words, speakers = self.messages.words[TOKENISER], self.messages.speakers
        row, ids = np.repeat(self.every, words.lengths), word_ids(words.vocabulary)
        players, addressee = np.unique(self.addressee, return_inverse=True)
        name = [ids.get(names.whole_name(speakers[p]), -1) if 0 <= p < len(speakers) else -1 for p in players]
        leads = (np.diff(row, prepend=-1) > 0) & (self.mentions.leading & (self.addressee >= 0))[row]
        kept = ~leads & (words.flat != np.array(name, int)[addressee][row])
        row, word, shape = row[kept], words.flat[kept], (len(self), len(words.vocabulary))
        first = np.where(np.diff(row, prepend=-1) > 0, word, -1)
        return [tally(row, column, shape).sign().astype(np.float32) for column in (word, first)]


def at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The values at these positions, and -1 where the position is -1."""
    return np.where(positions >= 0, values[positions], -1)


@dataclass(frozen=True)
class Links:
    """Sorted by message, then latest candidate first, so that a message's first link is to itself."""

    message: np.ndarray
    candidate: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Links":
        return Links(self.message[chosen], self.candidate[chosen])

    @cached_property
    def offsets(self) -> np.ndarray:
        return ragged.offsets_of(np.bincount(self.message))

    def shortlist(self, probability: np.ndarray) -> np.ndarray:
        """Which links deserve a second look."""
        likely = np.flatnonzero(probability >= _UNLIKELY)
        likely = likely[np.lexsort((-probability[likely], self.message[likely]))]
        rank = np.arange(len(likely)) - np.searchsorted(self.message[likely], self.message[likely])
        kept = self.message == self.candidate
        kept[likely[rank < _SHORTLIST]] = True
        return kept

    def decode(self, probability: np.ndarray, conversation: list[int], core: range) -> None:
        """Gives each message of `core` the conversation whose links have the most probability together.

        `conversation` starts with the number that each of them would have if it opened one.
        """
        offsets, candidates, chances = self.offsets.tolist(), self.candidate.tolist(), probability.tolist()
        for message in core:
            total: dict[int, float] = {}
            for link in range(offsets[message], offsets[message + 1]):
                joined = conversation[candidates[link]]
                total[joined] = total.get(joined, 0.0) + chances[link]
            conversation[message] = max(total, key=total.__getitem__)


def possible_links(context: Context) -> Links:
    """The latest messages of the world, of the place and of the channel, and those of the players involved."""
    messages, every = context.messages, context.every
    last, people = context.turns[0], context.people
    previous_call = context.called.before(context.addressee, every)

    def chain(first: np.ndarray, previous: np.ndarray, length: int) -> list[np.ndarray]:
        return [first] if length == 1 else [first, *chain(at(previous, first), previous, length - 1)]

    # In a busy world the latest messages are mostly out of earshot.
    side = max(2 * context.radius, 1e-9)
    local = messages.extra["reach"] == LOCAL
    cell = [np.nan_to_num(np.floor(axis / side)) * local for axis in (messages.x, messages.y)]
    square = np.unique(cell[0] + 1j * cell[1], return_inverse=True)[1]
    venue = np.unique(messages.extra["channel"] + 1j * square, return_inverse=True)[1]
    in_venue = context.history(venue).before(venue, every)
    personal = [every, *(every - back for back in range(1, _ALWAYS_RECENT + 1))]
    personal += chain(last, last, 3) + chain(context.theirs, last, 4)
    personal += chain(context.calls[0], previous_call, 2)
    personal += [context.said.before(people[part], every) for part in ("named", "second", "next partner")]
    personal += [previous_call, context.calls_made[0]]
    recent = [every - back for back in range(_ALWAYS_RECENT + 1, _RECENT + 1)] + chain(in_venue, in_venue, 6)

    slots = np.column_stack(personal + recent).clip(-1)
    oldest = messages.time[:, None] - np.repeat([_PERSONAL_FOR, _RECENT_FOR], [len(personal), len(recent)])
    slots[(messages.time[slots] < oldest) | (messages.world[slots] != messages.world[:, None])] = -1
    slots = np.sort(slots, axis=1)[:, ::-1]
    kept = (slots >= 0) & (np.diff(slots, axis=1, prepend=-1) != 0)
    return Links(np.nonzero(kept)[0], slots[kept])
