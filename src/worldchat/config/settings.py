"""All settings together, and the message that a wrong one gets."""

import difflib
import typing
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator

from worldchat.config.detection import (
    BUILT_IN,
    DEFAULT_ACTIVITIES,
    EVENT_FIELDS,
    Activity,
    Detection,
    Forensics,
    Split,
)
from worldchat.config.fields import Section
from worldchat.config.inputs import Input
from worldchat.config.models import DEFAULT_MODELS, Best, Model, Seed, Text
from worldchat.config.tasks import Conversations, Map, Players, Report, Roles
from worldchat.errors import WorldchatError

AnySection = TypeVar("AnySection", bound=BaseModel)
# Any other key of `input` holds paths, names or pieces of chat, and so will one that is added later.
_HARMLESS = {"format", "timezone", "date_order", "encoding", "event_time", "max_rejected", "pseudonymise"}
_SWEPT = Model.model_fields.keys() - {"name", "kind"}


def _parts(value: Any) -> int | str:
    if value == "auto":
        return "auto"
    if not (str(value).isdecimal() and 1 <= int(value) <= 1000):
        raise ValueError("should be auto, or a whole number from 1 to 1000")
    return int(value)


class Settings(Section):
    results: str = Field("results", pattern=r"^[^{}]+$")
    """The folder of every output, log and intermediate file."""
    parts: Annotated[int | Literal["auto"], BeforeValidator(_parts)] = "auto"
    """How many stretches of time the heavy steps work in, each as a job. No table depends on it."""
    input: Input = Input()
    split: Split = Split()
    text: Text = Text()
    activities: list[Activity] = DEFAULT_ACTIVITIES
    """What to detect. By default kills by parties of at least 3, 5 and 7."""
    models: list[Model] = Field(DEFAULT_MODELS, min_length=1)
    """Kinds of model by name, or mappings such as `{name: L, kind: paper, smoothing: [0.6, 0.9]}`. A list there
    makes a variant of each value."""
    best: Best = Best()
    detection: Detection = Detection()
    forensics: Forensics = Forensics()
    map: Map = Map()
    conversations: Conversations = Conversations()
    roles: Roles = Roles()
    players: Players = Players()
    report: Report = Report()
    seed: Seed = 0
    """Seeds the simulated world and every random choice."""

    @field_validator("activities", "models")
    @classmethod
    def _distinct_names(cls, entries: list[Any]) -> list[Any]:
        names = [entry.name for entry in entries]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"should give each entry its own name, but {repeated[0]} is used twice")
        return entries

    @property
    def logged_activities(self) -> list[dict[str, Any]]:
        """Those that have events, as far as they choose among them."""
        return [one.model_dump(include=EVENT_FIELDS) for one in self.activities if one.type is not None]

    @property
    def descriptions(self) -> dict[str, dict[str, list[str]]]:
        """Of the activities that have one."""
        return {one.name: one.description for one in self.activities if one.sounds_like}

    @property
    def logged_values(self) -> dict[str, list[str]]:
        """The settings that are matched with values in the logs, which `pseudonymise` may have changed."""
        typed = ((one.type, *one.names, *one.sounds_like, *one.unlike, *one.words) for one in self.activities)
        values = [text for texts in typed for text in texts if text and text not in BUILT_IN]
        values += [
            *(one.name for one in self.activities if one.is_named_after_events),
            *self.map.worlds,
            *self.conversations.notices,
            *(one.name for one in self.conversations.channels),
        ]
        return {"values": values, "globs": self.split.test_worlds}

    @property
    def simulated(self) -> bool:
        return not self.input.chat


def check(section: type[AnySection], values: Mapping[str, Any]) -> AnySection:
    """The typed settings, or an error with each wrong key and what it accepts."""
    try:
        return section.model_validate(values)
    except ValidationError as error:
        raise WorldchatError("\n".join(_explain(section, fault) for fault in error.errors()[:5])) from None


def check_config(values: Mapping[str, Any], files: Sequence[Path]) -> Settings:
    """The settings that these config files gave. The labels lie beside the one that names the logs."""
    settings = check(Settings, values)
    naming = [file for file in files if "chat" in (read_config(file).get("input") or {})]
    config = naming[-1] if naming else next(iter(files), None)
    return settings.model_copy(update={"input": settings.input.beside(config)})


def merge(defaults: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge and lists replace, as in Snakemake. A section left blank changes nothing."""
    merged = dict(defaults)
    for key, value in changes.items():
        nested = isinstance(merged.get(key), Mapping) and (value is None or isinstance(value, Mapping))
        merged[key] = merge(merged[key], value or {}) if nested else value
    return merged


def read_config(path: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise WorldchatError(f"{path}: {error.strerror}. `worldchat init LOGS` writes a config.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise WorldchatError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise WorldchatError(f"{path} should hold `key: value` lines, as config.yaml does.")
    return values


def as_yaml(values: Mapping[str, Any]) -> str:
    return yaml.safe_dump(values, allow_unicode=True, sort_keys=False, default_flow_style=None, width=110)


def shareable(value: Any, redact: Callable[[str], str], key: str = "") -> Any:
    """Settings as JSON, with every text redacted, and those of `input` hidden unless they are harmless."""
    if key == "input":
        return {name: item if name in _HARMLESS else item and "[hidden]" for name, item in value.items()}
    if isinstance(value, dict):
        return {name: shareable(item, redact, name) for name, item in value.items()}
    if isinstance(value, list):
        return [shareable(item, redact) for item in value]
    return redact(value) if isinstance(value, str) else value


def section_in(annotation: Any) -> type[BaseModel] | None:
    """The section that a field holds, by itself or in a list."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_in, typing.get_args(annotation))), None)


def _explain(section: type[BaseModel], fault: Any) -> str:
    place = [part for part in fault["loc"] if part not in ("<one>", "<list>")]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    if fault["type"] == "missing":
        return f"Setting `{key}` is missing."
    if fault["type"] != "extra_forbidden":
        accepted = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        given = "" if isinstance(fault["input"], list | dict) else f" (it is {fault['input']!r})"
        if isinstance(fault["input"], list) and key.removeprefix("text.").removeprefix("best.") in _SWEPT:
            given = f". To sweep it, put the list in an entry of `models`, as in {{kind: ..., {place[-1]}: [...]}}"
        return f"Setting `{key}`: {accepted}{given}."
    for part in place[:-1]:
        if part in section.model_fields:
            section = section_in(section.model_fields[part].annotation) or section
    known = list(section.model_fields)
    hint = "".join(f" Did you mean `{near}`?" for near in difflib.get_close_matches(str(place[-1]), known, 1))
    return f"Unknown setting `{key}`.{hint} The keys here are: {', '.join(known)}."
