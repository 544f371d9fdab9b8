"""Who could read each message: its channel, that channel's reach, its recipient, and who was in earshot."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Final

import numpy as np
import pyarrow as pa

from worldchat.config.conversations import Conversations
from worldchat.corpus.encoding import number_names
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import narrow

AUDIENCE_COLUMNS = ["channel", "recipient"]
LOCAL, EVERYONE, SAME_CHANNEL, PRIVATE = range(4)
NOBODY = -1
_REACHES = {"local": LOCAL, "world": EVERYONE, "channel": SAME_CHANNEL, "private": PRIVATE}
_USUAL = {"": LOCAL, "say": LOCAL, "everyone": EVERYONE}

# A message as a plain tuple, which is what the loops that see every message can afford.
ROW: Final = 0
WORLD: Final = 1
TIME: Final = 2
SPEAKER: Final = 3
X: Final = 4
Y: Final = 5
CHANNEL: Final = 6
REACH: Final = 7
RECIPIENT: Final = 8
Line = tuple[int, int, int, int, float, float, int, int, int]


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
    return list(zip(rows.tolist(), *(column[rows].tolist() for column in columns), strict=True))


def could_read(reader: Line, earlier: Line, radius: float) -> bool:
    """Connectivity: whether the speaker of one message was within the reach of an earlier one."""
    reach = earlier[REACH]
    if reach == LOCAL:
        dx, dy = reader[X] - earlier[X], reader[Y] - earlier[Y]
        # An unknown place gives NaN, which is never too far.
        return not dx * dx + dy * dy > radius * radius
    if reach == SAME_CHANNEL:
        return reader[CHANNEL] == earlier[CHANNEL]
    return reach != PRIVATE or reader[SPEAKER] == earlier[SPEAKER] or reader[SPEAKER] == earlier[RECIPIENT]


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


def squares_in_earshot(line: Line, side: float) -> tuple[tuple[float, float], ...]:
    """With squares of at least two radii, these four cover all that a speaker can hear."""
    x, y = (line[X] - side / 2) // side, (line[Y] - side / 2) // side
    return (x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)
