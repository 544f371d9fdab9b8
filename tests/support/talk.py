"""Small chats for the tests of conversations and players."""

from functools import cache

import numpy as np
import pyarrow as pa

from worldchat import group_conversations
from worldchat.config.tasks import Conversations
from worldchat.conversations.audience import with_audience
from worldchat.corpus.encoding import encode_chat
from worldchat.logs.schema import CHAT
from worldchat.simulation.world import simulate


def say(second, speaker, text="hm", at=(None, None), **columns):
    return {"time": round(second * 1e6), "speaker": speaker, "text": text, "x": at[0], "y": at[1], **columns}


def chat_of(lines):
    return pa.Table.from_pylist([{"id": f"m{row}", **line} for row, line in enumerate(lines)], CHAT)


def messages_of(chat, settings):
    return with_audience(encode_chat(chat, ["chat"]), [chat], settings)


def arrays_of(lines, **settings):
    return messages_of(chat_of(lines), Conversations(**settings))


def letters(lines, model, **settings):
    """The grouping as a letter for each message, such as 'aaba'."""
    found = group_conversations(chat_of(lines), model, **settings)["conversation"]
    return "".join(chr(ord("a") + number) for number in found.factorize()[0])


@cache
def simulated(**options):
    """A simulated world, and its chat as a normalised table."""
    world = simulate(**options)
    chat = world.chat.append_column("world", pa.nulls(len(world.chat), pa.string()))
    return world, chat.select(CHAT.names).cast(CHAT)


def numbered(column):
    return np.unique(np.asarray(column), return_inverse=True)[1]
