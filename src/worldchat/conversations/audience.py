"""Who could read each message: its channel, that channel's reach, and its recipient."""

from collections.abc import Iterable
from dataclasses import replace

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


def with_audience(messages: Messages, parts: Iterable[pa.Table], settings: Conversations) -> Messages:
    """Adds the columns `channel`, `reach`, `notice` and `recipient` to `messages.extra`.

    Recipients are numbered like speakers, and those who never spoke come after them.
    """
    channels: dict[str, int] = {}
    players = {name: number for number, name in enumerate(messages.speakers)}
    unnamed = players.setdefault("", len(players))
    pieces = [
        (narrow(number_names(part["channel"], channels)), number_names(part["recipient"], players))
        for part in parts
    ]
    channel, recipient = (np.concatenate(column) for column in zip(*pieces, strict=True))
    recipient[recipient == unnamed] = NOBODY

    names = [name.casefold() for name in channels]
    listed = {entry.name.casefold(): _REACHES[entry.reach] for entry in settings.channels}
    reach = np.array([(_USUAL | listed).get(name, SAME_CHANNEL) for name in names], np.int8)[channel]
    reach[(recipient != NOBODY) & ~np.isin(names, [*listed])[channel]] = PRIVATE
    notice = np.isin(names, [name.casefold() for name in settings.notices])[channel]
    columns = {"channel": channel, "reach": reach, "notice": notice, "recipient": narrow(recipient)}
    return replace(messages, extra={**messages.extra, **columns})
