"""Who could read each message: its channel, that channel's reach, its recipient, and who was in earshot."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from worldchat.config.tasks import Conversations
from worldchat.corpus.encoding import number_names
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import narrow

AUDIENCE_COLUMNS = ["channel", "recipient"]
LOCAL, EVERYONE, SAME_CHANNEL, PRIVATE = range(4)
NOBODY = -1
_REACHES = {"local": LOCAL, "world": EVERYONE, "channel": SAME_CHANNEL, "private": PRIVATE}
_USUAL = {"": LOCAL, "say": LOCAL, "everyone": EVERYONE}


class Line(NamedTuple):
    """A message as a tuple, which is what the loops that see every message can afford."""

    row: int
    world: int
    time: int
    speaker: int
    x: float
    y: float
    channel: int
    reach: int
    recipient: int


def with_audience(messages: Messages, parts: Iterable[pa.Table], settings: Conversations) -> Messages:
    """Adds the columns `channel`, `reach`, `notice` and `recipient` to `messages.extra`.

    Recipients are numbered like speakers, and those who never spoke come after them.
    """
    channels: dict[str, int] = {}
    players = {name: number for number, name in enumerate(messages.speakers)}
    unnamed = players.setdefault("", len(players))
    pieces = []
    for part in parts:
        recipient = number_names(part["recipient"], players)
        recipient[recipient == unnamed] = NOBODY
        pieces.append((narrow(number_names(part["channel"], channels)), narrow(recipient)))
    channel, recipient = (np.concatenate(column) for column in zip(*pieces, strict=True))

    names = [name.casefold() for name in channels]
    listed = {entry.name.casefold(): _REACHES[entry.reach] for entry in settings.channels}
    reach = np.array([(_USUAL | listed).get(name, SAME_CHANNEL) for name in names], np.int8)[channel]
    reach[(recipient != NOBODY) & ~np.isin(names, [*listed])[channel]] = PRIVATE
    notice = np.isin(names, [name.casefold() for name in settings.notices])[channel]
    columns = {"channel": channel, "reach": reach, "notice": notice, "recipient": recipient}
    return replace(messages, extra={**messages.extra, **columns})


def lines_of(messages: Messages, rows: np.ndarray) -> list[Line]:
    columns = [messages.world, messages.time, messages.speaker, messages.x, messages.y]
    columns += [messages.extra[name] for name in ("channel", "reach", "recipient")]
    return list(map(Line, rows.tolist(), *(column[rows].tolist() for column in columns)))


def could_read(reader: Line, earlier: Line, radius: float) -> bool:
    """Connectivity: whether the speaker of one message was within the reach of an earlier one."""
    reach = earlier.reach
    if reach == LOCAL:
        dx, dy = reader.x - earlier.x, reader.y - earlier.y
        # An unknown place gives NaN, which is never too far.
        return not dx * dx + dy * dy > radius * radius
    if reach == SAME_CHANNEL:
        return reader.channel == earlier.channel
    return reach != PRIVATE or reader.speaker == earlier.speaker or reader.speaker == earlier.recipient


def could_read_rows(messages: Messages, reader: np.ndarray, earlier: np.ndarray, radius: float) -> np.ndarray:
    """`could_read` for many pairs of rows at once."""
    speaker, channel, reach = messages.speaker, messages.extra["channel"], messages.extra["reach"][earlier]
    party = (speaker[reader] == speaker[earlier]) | (speaker[reader] == messages.extra["recipient"][earlier])
    barred = ((reach == SAME_CHANNEL) & (channel[reader] != channel[earlier])) | ((reach == PRIVATE) & ~party)
    return ~(barred | out_of_earshot(messages, reader, earlier, radius))


def out_of_earshot(messages: Messages, reader: np.ndarray, earlier: np.ndarray, radius: float) -> np.ndarray:
    """Whether the earlier message is local, and known to have been said further away than the radius."""
    return (messages.extra["reach"][earlier] == LOCAL) & (distance(messages, reader, earlier) > radius)


def distance(messages: Messages, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.hypot(*(np.subtract(axis[one], axis[other], dtype=float) for axis in (messages.x, messages.y)))
