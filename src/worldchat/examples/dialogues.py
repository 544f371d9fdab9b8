"""Dialogues with assigned roles as chat and labels, cut into conversations of the roles paper's length."""

import datetime
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from worldchat.examples.corpus import Tables

RUN = 13
"""The mean number of messages in a conversation of the roles paper."""


class Turn(NamedTuple):
    time: float
    """Seconds since 1970."""
    speaker: str
    role: str
    text: str


@dataclass(frozen=True)
class Dialogue:
    name: str
    side: str
    group: str
    turns: list[Turn]
    activity: str | None = None


def shuffled_rank(name: str) -> int:
    """A number by which to deal names out to the sides of a split, the same on every machine."""
    return int(hashlib.sha256(name.encode()).hexdigest(), 16)


def tables_of(dialogues: Iterable[Dialogue]) -> Tables:
    """A dialogue is a world."""
    chat, conversations, roles, activities = [], [], {}, {}
    for dialogue in dialogues:
        for number, turn in enumerate(turn for turn in dialogue.turns if turn.text.strip()):
            id_, conversation = f"{dialogue.name}:{number}", f"{dialogue.name}/{number // RUN}"
            time = (datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=turn.time)).isoformat()
            chat.append((id_, time, dialogue.name, "", "", turn.speaker, "say", " ".join(turn.text.split())))
            conversations.append((id_, conversation, dialogue.side, dialogue.group))
            roles[conversation, turn.speaker] = turn.role
            if dialogue.activity:
                activities[conversation] = dialogue.activity
    tables: Tables = {
        "chat": [("id", "time", "world", "x", "y", "speaker", "channel", "text"), *chat],
        "labels/conversations": [("id", "conversation", "split", "group"), *conversations],
        "labels/roles": [("conversation", "speaker", "role"), *((*key, role) for key, role in roles.items())],
    }
    if activities:
        tables["labels/activities"] = [("conversation", "activity"), *activities.items()]
    return tables
