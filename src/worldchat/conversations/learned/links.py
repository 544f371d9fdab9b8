"""The links that each message may have: to an earlier message, or to itself where it opens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldchat.conversations.audience import LOCAL
from worldchat.conversations.learned.context import Context, at
from worldchat.corpus import ragged
from worldchat.times import microseconds

_RECENT = 24
_ALWAYS_RECENT = 3
_RECENT_FOR = microseconds("20min")
_PERSONAL_FOR = microseconds("12h")
_SHORTLIST = 8
_UNLIKELY = 0.003


@dataclass(frozen=True)
class Links:
    """Sorted by message, then latest candidate first, so that a message's first link is to itself."""

    message: np.ndarray
    candidate: np.ndarray

    def __len__(self) -> int:
        return len(self.message)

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

    def decode(self, probability: np.ndarray, conversation: list[int], own: range) -> None:
        """Gives each message of `own` the conversation whose links have the most probability together.

        `conversation` starts with the number that each of them would have if it opened one.
        """
        offsets, candidates, chances = self.offsets.tolist(), self.candidate.tolist(), probability.tolist()
        for message in own:
            total: dict[int, float] = {}
            for link in range(offsets[message], offsets[message + 1]):
                joined = conversation[candidates[link]]
                total[joined] = total.get(joined, 0.0) + chances[link]
            conversation[message] = max(total, key=total.__getitem__)


def possible_links(context: Context) -> Links:
    """The latest messages of the world, of the place and of the channel, and those of the players involved."""
    messages, every = context.messages, context.every
    own, people = context.own[0], context.people

    def chain(first: np.ndarray, previous: np.ndarray, length: int) -> list[np.ndarray]:
        return [first] if length == 1 else [first, *chain(at(previous, first), previous, length - 1)]

    # In a busy world the latest messages are mostly out of earshot.
    side = max(2 * context.radius, 1e-9)
    local = messages.extra["reach"] == LOCAL
    cell = [np.nan_to_num(np.floor(axis / side)) * local for axis in (messages.x, messages.y)]
    venue = np.unique(np.column_stack([messages.extra["channel"], *cell]), axis=0, return_inverse=True)[
        1
    ].ravel()
    in_venue = context.history(venue).before(venue, every)
    personal = [every, *(every - back for back in range(1, _ALWAYS_RECENT + 1))]
    personal += chain(own, own, 3) + chain(context.said.before(context.addressee, every), own, 4)
    personal += chain(context.calls[0], context.called.before(context.addressee, every), 2)
    personal += [context.said.before(people[part], every) for part in ("named", "second", "next partner")]
    personal += [context.called.before(context.addressee, every), context.own_calls[0]]
    recent = [every - back for back in range(_ALWAYS_RECENT + 1, _RECENT + 1)] + chain(in_venue, in_venue, 6)

    slots = np.column_stack(personal + recent).clip(-1)
    oldest = messages.time[:, None] - np.repeat([_PERSONAL_FOR, _RECENT_FOR], [len(personal), len(recent)])
    slots[(messages.time[slots] < oldest) | (messages.world[slots] != messages.world[:, None])] = -1
    slots = np.sort(slots, axis=1)[:, ::-1]
    kept = (slots >= 0) & (np.diff(slots, axis=1, prepend=-1) != 0)
    return Links(np.nonzero(kept)[0], slots[kept])
