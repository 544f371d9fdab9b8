"""Settings of the world map."""

from pydantic import Field

from worldchat.config.fields import Section, Texts


class Map(Section):
    square: float = Field(2, gt=0)
    """The side of a segment."""
    max_segments: int = Field(17_000, ge=16)
    """Past this many segments the square is doubled until they fit. Memory is 12 bytes times its square."""
    clusters: int = Field(100, ge=1)
    """Where Ward's tree is cut."""
    regions: int = Field(6, ge=1)
    """How many of the largest clusters get a number of their own. The rest share the next number."""
    worlds: Texts = []
    """Which worlds to draw. Empty means all, on one map."""
    filter_terms: bool = True
    """Leave words under 5 characters, stop words, adverbs and adjectives out of a region's terms.
    Turn it off for languages other than English."""
    landmarks: str | None = None
    """A table of name, x and y, drawn as squares. By default the areas that the logs name, if any."""
    min_party: int = Field(5, ge=0)
    """Events with at least this many participants are drawn as circles."""
