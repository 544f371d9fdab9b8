"""Settings of detection and forensics: the split, the activities and the sweeps."""

import datetime
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from worldchat.config.fields import LIST, Duration, Name, Section, Span, Texts
from worldchat.times import seconds, to_microseconds

UNUSUAL = "unusual"
_SERIOUS = ("abuse", "threats", "accusations")
BUILT_IN = (*_SERIOUS, "fights", "deaths", "trades", "calls_for_help")


def _moment(value: Any, accepted: str) -> str:
    """YAML reads an unquoted date as a date, and a quoted one as text."""
    try:
        to_microseconds(text := value.isoformat() if isinstance(value, datetime.date) else str(value))
    except ValueError:
        raise ValueError(f"should {accepted}") from None
    return text


def _start(value: Any) -> Any:
    return (
        value if value == "auto" else _moment(value, "be auto, a date such as 2003-06-01, or a date and time")
    )


def _folds(value: Any) -> Any:
    if isinstance(value, list):
        return [_moment(date, "list dates such as 2003-06-01, or dates and times") for date in value]
    if str(value).removesuffix(".0") not in map(str, range(1, 51)):
        raise ValueError("should be a number from 1 to 50, or a list of dates")
    return value


class Split(Section):
    test_from: Annotated[str, BeforeValidator(_start)] = "2003-06-01"
    """Where the test side starts, in `input.timezone`. `auto` takes the last quarter of the messages."""
    gap: Duration = "1d"
    """The time left out before the test side. With `auto`, at most a twentieth of the logs' range."""
    folds: Annotated[int | list[str], BeforeValidator(_folds)] = 1
    """Cuts the test side into this many runs of messages, tests each with a model trained on all before
    it, and pools them. With `auto`, all but the first of `folds` + 1 equal runs are tested. Or lists the
    dates after `test_from` at which to cut, which stay put as the logs grow."""
    by: Literal["time", "world"] = "time"
    """`world` holds out whole servers or matches, and takes no notice of `test_from` and `gap`."""
    test_worlds: Texts = []
    """With `by: world`, the names or globs of the worlds to test on. Empty means a quarter of them."""

    @model_validator(mode="after")
    def _one_way(self) -> "Split":
        if self.test_worlds and self.by == "time":
            raise ValueError("`test_worlds` needs `by: world`")
        if self.by == "world" and self.folds != 1:
            raise ValueError("`by: world` has a single fold, so set `folds: 1`")
        return self


def _examples(lines: list[str]) -> list[str]:
    if not all(line.strip() for line in lines):
        raise ValueError("should hold no empty line")
    return lines


def _built_in_or_lines(value: Any) -> Any:
    """A mistyped name would otherwise pass for a description of one word."""
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z_-]+", value) and value not in BUILT_IN:
        raise ValueError(f"should be one of {', '.join(BUILT_IN)}, or a list of example lines")
    return value


Lines = Annotated[Texts, AfterValidator(_examples), BeforeValidator(_built_in_or_lines)]
# The fields of an activity that choose among events.
EVENT_FIELDS = {"name", "type", "min_party", "names"}


class Activity(Section):
    name: Name
    """What tables and figures call it."""
    type: str | None = None
    """The type of its events. It may be left out if there is `sounds_like` or `words`."""
    min_party: int = Field(0, ge=0)
    """The fewest distinct participants."""
    names: Texts = []
    """Only events with one of these names. Empty means any."""
    sounds_like: Lines = []
    """A few lines that players might say during it, or a built-in description, or both in one list: `abuse`,
    `threats`, `accusations`, `fights`, `deaths`, `trades`, `calls_for_help`. They need no events."""
    unlike: Lines = []
    """Lines that resemble those of `sounds_like`, but are something else."""
    words: Annotated[Texts, AfterValidator(_examples)] = []
    """Flags each line that holds one of these words or phrases, in any case. `*` stands for any letters."""
    flag: bool | None = None
    """Whether its lines go into `flagged.csv`. By default those of `words`, `abuse`, `threats`,
    `accusations`, and of your own lines where there is no `type`."""

    @model_validator(mode="after")
    def _can_be_found(self) -> "Activity":
        if self.type is None and not self.sounds_like and not self.words:
            raise ValueError("should have a `type` of event, example lines under `sounds_like`, or `words`")
        if not all(word.strip("* ") for word in self.words):
            raise ValueError("should have more than `*` in each of its `words`")
        if self.unlike and not self.sounds_like:
            raise ValueError("should have `sounds_like`, which `unlike` is set against")
        if self.type is None and (self.min_party or self.names):
            raise ValueError("should have a `type`, since `min_party` and `names` choose among its events")
        if (self.sounds_like or self.words) and self.name == UNUSUAL:
            raise ValueError(
                f"should have another name, since {UNUSUAL} is the incidents that nobody described"
            )
        return self

    @property
    def description(self) -> dict[str, list[str]]:
        return {"sounds_like": self.sounds_like, "unlike": self.unlike}

    @property
    def is_flagged(self) -> bool:
        serious = any(line in _SERIOUS or not (line in BUILT_IN or self.type) for line in self.sounds_like)
        return bool(self.words or serious) if self.flag is None else self.flag

    @property
    def is_named_after_events(self) -> bool:
        """As `init` names them. If those events bear a player's name, so does the activity."""
        words = re.findall(r"[^\W_]+", " ".join([self.type or "", *self.names]).lower())
        return not (self.sounds_like or self.words) and any(word in self.name.lower() for word in words)


class Grid(Section):
    square: float | None = Field(None, gt=0)
    """The side of a square. Leave it out to group by time alone."""
    span: Span
    """The length of a window."""


_PAPER_GRIDS = [(4, "30min"), (6, "30min"), (8, "30min"), (16, "30min"), (40, "30min")]
_PAPER_GRIDS += [(8, "3min"), (8, "10min"), (8, "5h"), (6, "10min")]

DEFAULT_ACTIVITIES = [Activity(name=f"kill{party}", type="kill", min_party=party) for party in (3, 5, 7)]


class Detection(Section):
    grids: list[Grid] = [Grid(square=square, span=span) for square, span in _PAPER_GRIDS]
    """The sweep. By default the paper's."""
    false_alarms_per_day: Annotated[list[PositiveFloat], LIST] = [1, 3, 10]
    """The budgets at which to report the share of events found."""
    roc_grid: Grid | None = None
    """The one of `grids` that the ROC figure and the figures of sweeps show. By default the paper's,
    `{square: 6, span: 10min}`, if it is listed, else the first."""

    @model_validator(mode="after")
    def _roc_is_listed(self) -> "Detection":
        sizes = [(grid.square, seconds(grid.span)) for grid in self.grids]
        if self.roc_grid and (self.roc_grid.square, seconds(self.roc_grid.span)) not in sizes:
            raise ValueError("should list its `roc_grid` among its `grids`")
        return self


class Forensics(Section):
    spans: Annotated[list[Span], LIST] = ["20s", "1min", "3min", "10min", "30min", "90min"]
    """The sweep. By default the paper's."""
    roc_span: Span | None = None
    """The one of `spans` that its figures and the table of precision show. By default `10min`, else the first."""

    @model_validator(mode="after")
    def _roc_is_listed(self) -> "Forensics":
        if self.roc_span and seconds(self.roc_span) not in map(seconds, self.spans):
            raise ValueError("should list its `roc_span` among its `spans`")
        return self
