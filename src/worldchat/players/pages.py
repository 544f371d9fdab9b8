"""The three lists together, each with the reason why it is empty where there is too little to go on."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from worldchat.config.tasks import Players
from worldchat.players.bots import FEWEST_MESSAGES, bot_leads, talkers
from worldchat.players.directory import directory
from worldchat.players.friends import friends
from worldchat.players.habits import Habits
from worldchat.players.profiles import FEWEST_PLAYERS, Profiles


@dataclass(frozen=True)
class Listing:
    table: pa.Table
    among: int
    """How many players were compared."""
    too_few: str | None


def yellow_pages(
    profiles: Profiles, habits: Habits, pairs: Sequence[Sequence[str]], settings: Players
) -> dict[str, Listing]:
    """`directory`, `friends` and `bots`. `pairs` are the complementary roles."""
    regulars = profiles.with_at_least(settings.min_conversations)
    few_regulars = _too_few(len(profiles.with_at_least(1)), "a role")
    if not (few_regulars or len(regulars)):
        few_regulars = f"nobody has a role in {settings.min_conversations} or more conversations"
    regulars = regulars[:0] if few_regulars else regulars
    few_talkers = _too_few(
        int((habits.messages >= FEWEST_MESSAGES).sum()), f"{FEWEST_MESSAGES} or more messages"
    )
    return {
        "directory": Listing(
            directory(profiles, regulars, settings.false_discovery_rate), len(regulars), few_regulars
        ),
        "friends": Listing(friends(profiles, regulars, pairs, settings.friends), len(regulars), few_regulars),
        "bots": Listing(bot_leads(habits, profiles, settings.bot_score), len(talkers(habits)), few_talkers),
    }


def _too_few(players: int, need: str) -> str | None:
    if players >= FEWEST_PLAYERS:
        return None
    return f"it takes {FEWEST_PLAYERS} players with {need}, and the logs have {players}"
