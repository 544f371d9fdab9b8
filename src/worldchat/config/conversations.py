"""Settings of grouping messages into conversations."""

from typing import Literal

from pydantic import Field

from worldchat.config.fields import Section, Span, Texts


class Channel(Section):
    name: str
    """As in the logs' `channel` column; case does not matter."""
    reach: Literal["local", "world", "channel", "private"]
    """Who can read it: those within `radius`, all, those on the same channel, or the recipient."""


class Conversations(Section):
    freshness: Span = "140s"
    """How old a conversation's latest message may be for `paper` to add another."""
    radius: float = Field(3, ge=0)
    """How far a `local` message carries, in the logs' own units."""
    channels: list[Channel] = []
    """Each channel's reach. Of those not listed, a message with a recipient is private, `say` and no
    channel are local, `everyone` reaches the world, and any other channel reaches itself."""
    notices: Texts = ["system"]
    """Channels of automatic lines, such as joins. The rules of `best` leave each of them alone."""
    miss_cost: float = Field(0.5, ge=0, le=1)
    """The weight of a miss against a false alarm in the grouping error."""
