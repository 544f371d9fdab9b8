"""Which logs to read, and how."""

import codecs
import datetime
import os
import zoneinfo
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, field_validator, model_validator

from worldchat.config.fields import LIST, Section, Texts, as_list
from worldchat.config.patterns import Pattern


def _zone(name: str) -> str:
    if name.upper() in ("UTC", "GMT", "Z"):
        return "UTC"
    try:
        return zoneinfo.ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        spelt = {zone.lower(): zone for zone in zoneinfo.available_timezones()}.get(name.lower())
    if spelt is None:
        raise ValueError("should be UTC or a zone's name, such as Europe/Berlin or America/New_York")
    return spelt


def _encoding(name: str) -> str:
    if name == "auto":
        return name
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise ValueError("should be auto or an encoding's name, such as cp1251 or shift_jis") from None
    return codecs.lookup(name).name


def _aliases(value: Any) -> Any:
    """Also takes `{name: others}`, in the list or in its place."""
    entries = []
    for entry in as_list(value):
        short = isinstance(entry, dict) and not entry.keys() & {"name", "to"}
        entries += [{"name": name, "also": also} for name, also in entry.items()] if short else [entry]
    return entries


Zone = Annotated[str, AfterValidator(_zone)]
Encoding = Annotated[str, AfterValidator(_encoding)]
DateOrder = Literal["auto", "day_first", "month_first", "year_first"]


class Columns(Section):
    """The header of each column whose name is not a usual one."""

    time: Texts = []
    """The stamp, or a list of a date column and a clock column."""
    speaker: str | None = None
    """Who said it."""
    text: str | None = None
    """What was said."""
    x: str | None = None
    """One axis of the ground plane."""
    y: str | None = None
    """The other axis. In Minecraft's coordinates this is `z`."""
    world: str | None = None
    """The server, shard, match or room."""
    channel: str | None = None
    """The chat channel."""
    recipient: str | None = None
    """Whom a private message was sent to."""
    id: Literal[False] | str | None = None
    """The id of a message or event, or `false` to make ids from the content though there is such a column."""
    type: str | None = None
    """An event's type."""
    name: str | None = None
    """An event's name, such as the monster killed."""
    participants: str | list[str] | None = None
    """The players of an event: a list, or names joined by `|`. Or several columns of one player each."""
    by: str | None = None
    """Who issued a kick, ban, pardon or mute."""
    reason: str | None = None
    """The reason that they gave."""


class Entry(Section):
    """Some files with settings of their own. A plain path stands for `{path: ...}`."""

    path: str = Field(min_length=1)
    """A file, folder or glob."""
    format: str | None = None
    """Replaces `input.format` for these files."""
    timezone: Zone | None = None
    """Replaces `input.timezone` for these files."""
    date_order: DateOrder | None = None
    """Replaces `input.date_order` for these files."""
    encoding: Encoding | None = None
    """Replaces `input.encoding` for these files."""
    date: datetime.date | None = None
    """The date of the first line, for logs that give only the time of day."""
    world: str | None = None
    """The world of every row in these files."""
    columns: Columns | None = None
    """Adds to `input.columns` for these files."""

    @model_validator(mode="before")
    @classmethod
    def _plain_path(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Entry) or value is None else {"path": str(value)}

    @field_validator("path", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, os.PathLike | datetime.date) else value


class Alias(Section):
    """One player's names. `[Mira, Mira2]` and `{Mira: [Mira2]}` are short for the same."""

    name: str = Field(min_length=1, validation_alias=AliasChoices("name", "to"))
    """The name to keep."""
    also: Texts = Field(min_length=1, validation_alias=AliasChoices("also", "aliases", "from"))
    """The player's other names."""

    @model_validator(mode="before")
    @classmethod
    def _plain_list(cls, value: Any) -> Any:
        return {"name": value[0], "also": value[1:]} if isinstance(value, list) and value else value


class Input(Section):
    chat: Annotated[list[Entry], LIST] = []
    """Files, folders or globs. Empty means the simulated world."""
    events: Annotated[list[Entry], LIST] = []
    """The same for events. Empty when there are none, or the chat files hold them too."""
    labels: str | None = None
    """The folder of label files, sheets and verdicts. By default `labels/` beside the config."""
    history: str | None = None
    """A folder outside the results that keeps the rows of the logs, and is read for those that have gone."""
    format: str = "auto"
    """The format of every file, a format file of your own, or `auto` to detect each one's."""
    timezone: Zone = "UTC"
    """The zone of stamps that carry no offset."""
    date_order: DateOrder = "auto"
    """How to read 03/04/2021. `year_first` is only needed for years of two digits, as in 21-04-03."""
    encoding: Encoding = "auto"
    """The code page of the text files that are not Unicode, such as cp1250, or `auto` to guess each one's."""
    event_time: Literal["auto", "exact", "end_of_minute"] = "auto"
    """Whether events are stamped to the minute, and so move to its last second."""
    max_rejected: float = Field(0.01, ge=0, le=1)
    """The share of all records that may be unreadable before the run stops."""
    columns: Columns = Columns()
    """The headers of table columns whose names are not recognised."""
    patterns: Annotated[list[Pattern], LIST] = []
    """Regular expressions that read another line format, or add events to a known one."""
    aliases: Annotated[list[Alias], BeforeValidator(_aliases)] = []
    """Players with several names."""
    ignore_speakers: Texts = []
    """Speakers whose messages and part in events are skipped, such as bots. Letter case does not count."""
    forget: Texts = []
    """Players of whom nothing is kept, under any of their names. In others' lines they become `[forgotten]`."""
    ignore_text: Texts = []
    """Messages to skip, such as key-bound phrases: the whole text in any letter case, or a `/regex/`."""
    pseudonymise: bool = False
    """Replaces players' names with stable pseudonyms, in the text too."""
    _config_folder: Path = Path()

    def beside(self, config: Path | None) -> "Input":
        """The same settings, known to come from this file."""
        placed = self.model_copy()
        placed._config_folder = config.resolve().parent if config else Path()
        return placed

    @property
    def labels_folder(self) -> Path:
        """Where all that people type lies. What is typed about the simulated world is kept apart."""
        default = self._config_folder / ("labels" if self.chat else "labels/simulated")
        return Path(self.labels).expanduser() if self.labels else default

    @property
    def is_private(self) -> bool:
        """Whether there are names that the results must not show, in settings and raw lines either."""
        return self.pseudonymise or bool(self.forget)

    @property
    def history_folder(self) -> Path | None:
        return Path(self.history).expanduser() if self.history else None

    @model_validator(mode="before")
    @classmethod
    def _blank_is_default(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: item for key, item in value.items() if item is not None}
