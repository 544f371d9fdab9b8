"""Settings of the world map."""

from pydantic import Field

from worldchat.config.fields import Section, Texts


class Map(Section):
    square: float = Field(2, gt=0)
    """The side of a segment."""
    clusters: int = Field(100, ge=1)
    """Where Ward's tree is cut."""
    regions: int = Field(6, ge=1)
    """How many of the largest clusters get a number of their own."""
    worlds: Texts = []
    """Which worlds to draw. Empty means all, on one map."""
    landmarks: str | None = None
    """A table of name, x and y."""
