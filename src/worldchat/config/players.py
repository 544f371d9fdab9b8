"""Settings of the directory, friends and bot leads."""

from pydantic import Field

from worldchat.config.fields import Section


class Players(Section):
    min_conversations: int = Field(5, ge=1)
    """How many conversations with a role a player needs to be listed or suggested."""
    false_discovery_rate: float = Field(0.05, gt=0, lt=1)
    """The expected share of the directory's listings that are there by chance."""
    friends: int = Field(3, ge=1, le=50)
    """How many suggestions of each kind a player gets."""
    bot_score: float = Field(10, gt=0)
    """The score from which a player is a bot lead. Lower it to get more leads."""
