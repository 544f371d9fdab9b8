"""What the simulation writes down, with the truth behind each line."""

from dataclasses import dataclass, field

from worldchat.simulation.geography import Place
from worldchat.simulation.population import Player


@dataclass(eq=False)
class Kill:
    time: int
    """Seconds since the Unix epoch, as are all times here."""
    monster: str
    party: list[Player]


@dataclass(eq=False, slots=True)
class Line:
    time: int
    place: Place
    speaker: Player
    channel: str
    recipient: Player | None
    text: str
    role: str
    reply_to: "Line | None"


@dataclass(eq=False)
class Conversation:
    activity: str
    day: int
    lines: list[Line] = field(default_factory=list)
    kill: Kill | None = None
    """The event whose story it is."""


@dataclass
class Record:
    conversations: list[Conversation] = field(default_factory=list)
    kills: list[Kill] = field(default_factory=list)
