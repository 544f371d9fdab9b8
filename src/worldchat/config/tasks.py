"""Settings of the tasks that need no events: the map, conversations, roles, players and the report."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from worldchat.config.fields import LIST, Section, Span, Texts

Nonverbal = Literal[
    "length_mean",
    "length_variance",
    "messages",
    "words",
    "players",
    "channel",
    "x",
    "y",
    "pause_mean",
    "pause_variance",
    "distance",
]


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


class TaxonomyEntry(Section):
    activity: str = Field(min_length=1)
    """The activity's name."""
    roles: Texts = Field(min_length=1)
    """Its roles. Two roles of one activity are a complementary pair."""


PAPER_TAXONOMY = [
    TaxonomyEntry(activity="adventuring", roles=["leader", "adventurer"]),
    TaxonomyEntry(activity="trading", roles=["seller", "buyer"]),
    TaxonomyEntry(activity="crafting", roles=["craftsman", "customer"]),
    TaxonomyEntry(activity="social structures", roles=["organizer", "member"]),
    TaxonomyEntry(activity="knowledge transfer", roles=["teacher", "learner"]),
    TaxonomyEntry(activity="story telling", roles=["narrator", "listener"]),
    TaxonomyEntry(activity="other", roles=["other"]),
]


class PaperMethods(Section):
    ngrams: Annotated[list[PositiveInt], LIST] = [3, 4]
    """The lengths of character n-grams that cross-validation tries."""
    smoothing: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], LIST] = [0.1, 0.5, 0.9]
    """The weights of a class's own frequencies in a language model that it tries."""
    neighbours: Annotated[list[PositiveInt], LIST] = Field([1, 5, 15, 45], min_length=1)
    """The numbers of nearest neighbours that it tries."""
    squashing: Annotated[list[PositiveFloat], LIST] = [0.01, 0.1]
    """The values of K in the TF/IDF similarity that it tries."""
    weights: dict[Nonverbal, NonNegativeFloat] = {}
    """The weight of each non-verbal feature, such as `{distance: 0.5}`. One that is not named has 1."""
    limit: int = Field(12_000, ge=100)
    """Their cost is quadratic, so with more training items than this they use a seeded sample."""
    choose_on: int = Field(2500, ge=100)
    """They are cross-validated on a seeded sample of so many items. The chosen one then learns from all."""


class Roles(Section):
    taxonomy: list[TaxonomyEntry] = Field(PAPER_TAXONOMY, min_length=1)
    """Activities and their roles, by default the paper's. Labels that mostly use other names replace it."""
    folds: int = Field(10, ge=2)
    """The number of folds of cross-validation."""
    paper: PaperMethods = PaperMethods()
    sheet_size: int = Field(40, ge=0)
    """The number of conversations on a labelling sheet. With 0, none is written."""


class Players(Section):
    min_conversations: int = Field(5, ge=1)
    """How many conversations with a role a player needs to be listed or suggested."""
    false_discovery_rate: float = Field(0.05, gt=0, lt=1)
    """The expected share of the directory's listings that are there by chance."""
    friends: int = Field(3, ge=1, le=50)
    """How many suggestions of each kind a player gets."""
    bot_score: float = Field(10, gt=0)
    """The score from which a player is a bot lead. Lower it to get more leads."""


class Report(Section):
    quotes: bool = True
    """False gives a page that can be shared, with no messages or names."""
    window: Span = "2min"
    """How long before and after an event its words are compared."""
