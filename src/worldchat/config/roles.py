"""Settings of labelling activities and roles."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from worldchat.config.fields import Section, Texts, as_list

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
_LIST = BeforeValidator(as_list)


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
    ngrams: Annotated[list[PositiveInt], _LIST] = [3, 4]
    """The lengths of character n-grams that cross-validation tries."""
    smoothing: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], _LIST] = [0.1, 0.5, 0.9]
    """The weights of a class's own frequencies in a language model that it tries."""
    neighbours: Annotated[list[PositiveInt], _LIST] = Field([1, 5, 15, 45], min_length=1)
    """The numbers of nearest neighbours that it tries."""
    squashing: Annotated[list[PositiveFloat], _LIST] = [0.01, 0.1]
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
