"""What needs no events: the world map, and conversations."""

from typing import Any

import pandas as pd
import pyarrow as pa

from worldchat.api.tables import Table, normalised
from worldchat.config.settings import Settings, check
from worldchat.conversations.audience import with_audience
from worldchat.conversations.best import choose
from worldchat.conversations.labels import match_labels
from worldchat.conversations.names import TOKENISER
from worldchat.conversations.paper import group_by_freshness
from worldchat.conversations.rules import group_by_rules
from worldchat.corpus.encoding import encode_chat, encode_events
from worldchat.errors import WorldchatError
from worldchat.players.bots import Habits, noise_in
from worldchat.players.floods import find_floods
from worldchat.regions import world_map
from worldchat.regions.places import infer_places
from worldchat.times import microseconds


def map_world(
    chat: Table,
    events: Table | None = None,
    *,
    tokeniser: str = "words",
    smoothing: float = 0.9,
    **settings: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each segment's region, and each region's terms. `settings` are the keys of `map` in the config.

    With `events`, a message without a place takes that of its speaker's nearest one.
    """
    checked = check(Settings, {"map": settings, "text": {"tokeniser": tokeniser, "smoothing": smoothing}})
    said, happened = normalised(chat, events)
    messages = with_audience(encode_chat(said, {tokeniser, TOKENISER}), [said], checked.conversations)
    noise = noise_in(messages, find_floods(messages), Habits.of(messages), checked.players.bot_score)
    messages = infer_places(messages, encode_events(happened, messages)).given_to(messages)
    found = world_map.map_world(messages, messages.words[tokeniser], checked.map, smoothing, noise=noise)
    return found.segments.to_pandas().assign(square=found.square), found.terms.to_pandas()


def group_conversations(
    chat: Table,
    model: str = "best",
    *,
    labels: Table | None = None,
    replies: Table | None = None,
    seed: int = 0,
    **settings: Any,
) -> pd.DataFrame:
    """The chat as `read_logs` gives it, with one more column, `conversation`.

    `best` learns from `labels` and `replies`, if given, which have the columns of the label files.
    `settings` are the keys of `conversations` in the config.
    """
    if model not in ("paper", "best"):
        raise WorldchatError(f"There is no grouping model {model!r}. Choose paper or best.")
    checked = check(Settings, {"conversations": settings}).conversations
    said, radius = normalised(chat)[0], checked.radius
    messages = with_audience(encode_chat(said, [TOKENISER]), [said], checked)
    if model == "paper":
        found = group_by_freshness(messages, microseconds(checked.freshness), radius)
    else:
        labels, replies = (None if table is None else pa.table(table) for table in (labels, replies))
        learned, _ = choose(
            messages, match_labels(labels, replies, [said["id"]], messages, seed), radius, seed
        )
        found = learned.group(messages, radius) if learned else group_by_rules(messages, radius)
    return said.append_column("conversation", said["id"].take(found)).to_pandas()
