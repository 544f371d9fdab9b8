"""What `best` is: a learned model where the labels show that it beats the rules, else the rules."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from worldchat.config.tasks import Conversations
from worldchat.conversations.audience import with_audience
from worldchat.conversations.blocks import MODELS, surroundings
from worldchat.conversations.labels import Reference, match_labels
from worldchat.conversations.learned.model import AFTER, BEFORE, LinkModel, train
from worldchat.conversations.names import TOKENISER
from worldchat.conversations.paper import group_by_freshness, judge
from worldchat.conversations.rules import group_by_rules
from worldchat.corpus.encoding import encode_chat
from worldchat.corpus.messages import Messages
from worldchat.errors import WorldchatError
from worldchat.times import microseconds

_FEWEST_TO_LEARN = 30
_FEWEST_TO_CHOOSE = 10
_HELD_SHARE, _MOST_HELD = 0.2, 500
_DECIDING = ("one_to_one", "vi_score", "exact_f")


@dataclass(frozen=True)
class Choice:
    model: LinkModel | None
    method: str
    """What was chosen and why, in a few words."""

    def group(self, messages: Messages, radius: float, threads: int = 1) -> np.ndarray:
        if self.model:
            return self.model.group(messages, radius, threads=threads)
        return group_by_rules(messages, radius)


def choose(messages: Messages, reference: Reference, radius: float, seed: int, threads: int = 1) -> Choice:
    """Learns on the training side, and compares on dev, or else on the last fifth of the training side."""
    if not len(reference):
        return Choice(None, "rules")
    taught, held = _taught_and_held(reference)
    if _talks(reference, taught) < _FEWEST_TO_LEARN or _talks(reference, held) < _FEWEST_TO_CHOOSE:
        return Choice(None, "rules; too few labelled conversations to learn from")
    model = train(messages, reference, taught, radius, seed, threads)
    if model is None:
        return Choice(None, "rules; the labels leave nothing to learn")

    order = surroundings(messages, reference.row[held & (reference.row >= 0)], BEFORE, AFTER)
    learned, rules = (
        np.nanmean([judge(messages, reference, found, held)[name] for name in _DECIDING])
        for found in (model.group(messages, radius, order, threads), group_by_rules(messages, radius, order))
    )
    # The fewer conversations there are to compare on, the clearer the lead has to be.
    if learned - rules <= 0.1 / np.sqrt(_talks(reference, held)):
        return Choice(None, "rules; a model learned from the labels was no better")
    return Choice(model, f"learned from {int(taught.sum()):,} labelled messages")


def _taught_and_held(reference: Reference) -> tuple[np.ndarray, np.ndarray]:
    taught, held = reference.on("train"), reference.on("dev")
    if _talks(reference, held) >= _FEWEST_TO_CHOOSE:
        return taught, held
    last = np.full(len(reference.names), -1)
    np.maximum.at(last, reference.conversation, reference.row)
    training = np.flatnonzero(reference.side == "train")
    training = training[np.lexsort((last[training], reference.group[training]))]
    count = min(round(_HELD_SHARE * len(training)), _MOST_HELD)
    moved = np.isin(reference.conversation, training[len(training) - count :])
    return taught & ~moved, held | moved


def _talks(reference: Reference, chosen: np.ndarray) -> int:
    """The number of conversations with more than one message."""
    return int((np.bincount(reference.conversation[chosen & (reference.row >= 0)]) > 1).sum())


def group_conversations(
    chat: pa.Table,
    model: str = "best",
    *,
    labels: pa.Table | None = None,
    replies: pa.Table | None = None,
    settings: Conversations | None = None,
    seed: int = 0,
) -> pa.Table:
    """A normalised chat table with one more column, `conversation`: the id of its first message."""
    if model not in MODELS:
        raise WorldchatError(f"There is no grouping model {model!r}. Choose {' or '.join(MODELS)}.")
    settings = settings or Conversations()
    messages = messages_of(chat, settings)
    if model == "paper":
        found = group_by_freshness(messages, microseconds(settings.freshness), settings.radius)
    else:
        reference = match_labels(labels, replies, [chat["id"]], messages, seed)
        found = choose(messages, reference, settings.radius, seed).group(messages, settings.radius)
    others = chat.select([name for name in chat.column_names if name != "conversation"])
    return others.append_column("conversation", chat["id"].take(found))


def messages_of(chat: pa.Table, settings: Conversations) -> Messages:
    """The arrays that every grouping works on."""
    return with_audience(encode_chat(chat, [TOKENISER]), [chat], settings)
