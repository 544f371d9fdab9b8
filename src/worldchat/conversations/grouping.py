"""Groups a chat table that is in memory, without the workflow."""

import numpy as np
import pyarrow as pa

from worldchat.config.conversations import Conversations
from worldchat.conversations.audience import with_audience
from worldchat.conversations.best import choose
from worldchat.conversations.found import MODELS
from worldchat.conversations.labels import match_labels
from worldchat.conversations.names import TOKENISER
from worldchat.conversations.paper import group_by_freshness
from worldchat.conversations.reference import Reference
from worldchat.conversations.rules import group_by_rules
from worldchat.corpus.encoding import encode_chat
from worldchat.corpus.messages import Messages
from worldchat.errors import WorldchatError
from worldchat.times import microseconds


def group_conversations(
    chat: pa.Table,
    model: str = "best",
    *,
    labels: pa.Table | None = None,
    replies: pa.Table | None = None,
    settings: Conversations | None = None,
    seed: int = 0,
) -> pa.Table:
    """A normalised chat table with one more column, `conversation`: the id of its first message.

    `labels` and `replies` have the columns of the label files, and `best` learns from them.
    """
    if model not in MODELS:
        raise WorldchatError(f"There is no grouping model {model!r}. Choose {' or '.join(MODELS)}.")
    settings = settings or Conversations()
    messages = messages_of(chat, settings)
    if model == "paper":
        found = group_by_freshness(messages, microseconds(settings.freshness), settings.radius)
    else:
        learned = choose(
            messages, reference_of(chat, messages, labels, replies, seed), settings.radius, seed
        ).model
        found = (
            learned.group(messages, settings.radius) if learned else group_by_rules(messages, settings.radius)
        )
    others = chat.select([name for name in chat.column_names if name != "conversation"])
    return others.append_column("conversation", chat["id"].take(found))


def messages_of(chat: pa.Table, settings: Conversations) -> Messages:
    """The arrays that every grouping works on."""
    return with_audience(encode_chat(chat, [TOKENISER]), [chat], settings)


def reference_of(
    chat: pa.Table, messages: Messages, labels: pa.Table | None, replies: pa.Table | None, seed: int
) -> Reference:
    if labels is None:
        return Reference.empty()
    labels = _as_labels(labels, "labels", ["id", "conversation"], ["split", "group"])
    replies = None if replies is None else _as_labels(replies, "replies", ["id", "reply_to"], [])
    return match_labels(labels, replies, [chat["id"]], messages, seed)


def _as_labels(table: pa.Table, name: str, required: list[str], optional: list[str]) -> pa.Table:
    if lacking := [column for column in required if column not in table.column_names]:
        raise WorldchatError(
            f"The {name} table has no column `{lacking[0]}`. It needs {', '.join(required)}."
        )
    blank = pa.repeat("", len(table))
    columns = {
        column: table[column].cast(pa.string()).fill_null("") if column in table.column_names else blank
        for column in [*required, *optional]
    }
    return pa.table(columns | {"line": np.arange(len(table)) + 1})
