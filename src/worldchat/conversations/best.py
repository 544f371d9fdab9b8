"""What `best` is: a learned model where the labels show that it beats the rules, else the rules."""

import numpy as np

from worldchat.conversations.blocks import surroundings
from worldchat.conversations.labels import Reference
from worldchat.conversations.learned.model import AFTER, BEFORE, LinkModel, train
from worldchat.conversations.paper import judge
from worldchat.conversations.rules import group_by_rules
from worldchat.corpus.messages import Messages

_FEWEST_TO_LEARN = 30
_FEWEST_TO_CHOOSE = 10
_HELD_SHARE, _MOST_HELD = 0.2, 500
_DECIDING = ("one_to_one", "vi_score", "exact_f")


def choose(
    messages: Messages, reference: Reference, radius: float, seed: int, threads: int = 1
) -> tuple[LinkModel | None, str]:
    """The model, or None for the rules, and in a few words what was chosen and why.

    Learns on the training side, and compares on dev, or else on the last fifth of the training side.
    """
    if not len(reference):
        return None, "rules"
    taught, held = _taught_and_held(reference)
    if _talks(reference, taught) < _FEWEST_TO_LEARN or _talks(reference, held) < _FEWEST_TO_CHOOSE:
        return None, "rules; too few labelled conversations to learn from"
    model = train(messages, reference, taught, radius, seed, threads)
    if model is None:
        return None, "rules; the labels leave nothing to learn"

    order = surroundings(messages, reference.row[held & (reference.row >= 0)], BEFORE, AFTER)
    learned, rules = (
        np.nanmean([judge(messages, reference, found, held)[name] for name in _DECIDING])
        for found in (model.group(messages, radius, order, threads), group_by_rules(messages, radius, order))
    )
    # The fewer conversations there are to compare on, the clearer the lead has to be.
    if learned - rules <= 0.1 / np.sqrt(_talks(reference, held)):
        return None, "rules; a model learned from the labels was no better"
    return model, f"learned from {int(taught.sum()):,} labelled messages"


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
