"""The three lists together, each with the reason why it is empty where there is too little to go on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from worldchat.config.players import Players
from worldchat.corpus.messages import Messages
from worldchat.players.bots import FEWEST_MESSAGES, bot_leads
from worldchat.players.directory import directory
from worldchat.players.friends import friends
from worldchat.players.habits import Habits
from worldchat.players.profiles import FEWEST_PLAYERS, Profiles, participations


@dataclass(frozen=True)
class Listing:
    table: pa.Table
    among: int
    """How many players were compared."""
    too_few: str | None


def yellow_pages(
    messages: Messages,
    conversation: np.ndarray,
    role: np.ndarray,
    roles: list[str],
    pairs: Sequence[Sequence[str]],
    settings: Players,
) -> dict[str, Listing]:
    """`directory`, `friends` and `bots`, from each message's conversation and its speaker's role there."""
    profiles = Profiles.of(participations(messages, conversation, role), messages.speakers, roles)
    habits = Habits.of(messages)
    regulars, few_regulars = _enough(
        profiles.with_at_least(settings.min_conversations),
        f"a role in {settings.min_conversations} or more conversations",
    )
    talkers, few_talkers = _enough(
        np.flatnonzero(habits.messages >= FEWEST_MESSAGES), f"{FEWEST_MESSAGES} or more messages"
    )
    return {
        "directory": Listing(
            directory(profiles, regulars, settings.false_discovery_rate), len(regulars), few_regulars
        ),
        "friends": Listing(friends(profiles, regulars, pairs, settings.friends), len(regulars), few_regulars),
        "bots": Listing(bot_leads(habits, profiles, talkers, settings.bot_score), len(talkers), few_talkers),
    }


def _enough(players: np.ndarray, need: str) -> tuple[np.ndarray, str | None]:
    if len(players) >= FEWEST_PLAYERS:
        return players, None
    return players[:0], f"it takes {FEWEST_PLAYERS} players with {need}, and the logs have {len(players)}"
