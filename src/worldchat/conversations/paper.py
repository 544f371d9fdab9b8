"""Grouping by connectivity and freshness (Eickhoff and Lavrenko, section 5.1), and judging it as in their table IV."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

import numpy as np

from worldchat.config.tasks import Conversations
from worldchat.conversations.audience import Line, could_read, lines_of
from worldchat.conversations.blocks import alone, blocks, stretches_around
from worldchat.conversations.labels import SIDES, Reference
from worldchat.corpus.messages import Messages
from worldchat.measures.grouping import MEASURES, grouping_measures
from worldchat.times import MICROSECONDS

_BLOCK = 1 << 15
GROUPING_COLUMNS = ["model", "side", *MEASURES, "messages", "conversations"]
SWEEP_COLUMNS = ["freshness_s", "p_miss", "p_false_alarm", "error", *MEASURES[2:]]
SWEPT_SECONDS = (10, 20, 40, 60, 80, 100, 120, 140, 160, 180)


def group_by_freshness(
    messages: Messages, freshness: int, radius: float, order: np.ndarray | None = None
) -> np.ndarray:
    """Each message's conversation. `freshness` is in microseconds; rows not in `order` stand alone."""
    found = alone(messages)
    spoke_in: dict[int, int] = {}
    # The latest message of each open conversation, the freshest last.
    latest: OrderedDict[int, Line] = OrderedDict()
    for block in blocks(messages, order, _BLOCK):
        chosen = []
        for line in lines_of(messages, block.rows):
            while latest:
                oldest = next(iter(latest.values()))
                if oldest.world == line.world and oldest.time >= line.time - freshness:
                    break
                latest.popitem(last=False)
            conversation = spoke_in.get(line.speaker, -1)
            if conversation not in latest or not could_read(line, latest[conversation], radius):
                readable = (one for one, last in reversed(latest.items()) if could_read(line, last, radius))
                conversation = spoke_in[line.speaker] = next(readable, line.row)
            latest[conversation] = line
            latest.move_to_end(conversation)
            chosen.append(conversation)
        found[block.rows] = chosen
    return found


def judge(
    messages: Messages, reference: Reference, found: np.ndarray, chosen: np.ndarray, miss_cost: float = 0.5
) -> dict[str, float]:
    """The measures over the `chosen` labelled messages."""
    truth, present = reference.conversation[chosen], reference.row >= 0
    # A conversation of which the chat has no message is in no world.
    world = np.full(len(reference.names), -1)
    world[reference.conversation[present]] = messages.world[reference.row[present]]
    return grouping_measures(truth, reference.found(found)[chosen], world[truth], miss_cost)


def grouping_rows(
    messages: Messages, reference: Reference, found: Mapping[str, np.ndarray], miss_cost: float
) -> list[dict[str, Any]]:
    return [
        {
            "model": model,
            "side": side,
            **judge(messages, reference, conversations, reference.on(side), miss_cost),
            "messages": int(reference.on(side).sum()),
            "conversations": int((reference.side == side).sum()),
        }
        for model, conversations in found.items()
        for side in SIDES
        if side in reference.side
    ]


def freshness_sweep(
    messages: Messages, reference: Reference, settings: Conversations
) -> list[dict[str, Any]]:
    """`paper` on the training side at each freshness. Empty when that side is."""
    chosen = reference.on("train")
    if not chosen.any():
        return []
    # No conversation outlasts a silence longer than the freshness, so the rest of the chat cannot matter.
    labelled = reference.row[chosen & (reference.row >= 0)]
    order = stretches_around(messages, labelled, max(SWEPT_SECONDS) * MICROSECONDS)
    rows, cost = [], settings.miss_cost
    for seconds in SWEPT_SECONDS:
        found = group_by_freshness(messages, seconds * MICROSECONDS, settings.radius, order)
        measures = judge(messages, reference, found, chosen, cost)
        error = cost * measures["p_miss"] + (1 - cost) * measures["p_false_alarm"]
        rows.append({"freshness_s": seconds, "error": error, **measures})
    return rows
