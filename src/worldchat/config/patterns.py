"""Line formats: the user's `input.patterns`, and the files that describe a whole game."""

import datetime
import re
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from pydantic import Field, ValidationInfo, model_validator

from worldchat.config.fields import Section, Texts, as_list

PLAYER = re.compile(r"participants|participant\d*|killer|victim")
_EITHER = ("time", "date", "world", "id", "x", "y")
_OF_CHAT = ("speaker", "text", "channel", "recipient")
_OF_EVENTS = ("type", "name", "participants", "killer", "victim", "by", "reason")
_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\(\?P?<(\w+)>|\(\?|[()|]", re.DOTALL
)
# RE2's own \w is ASCII, and would pass over a player called Zoë without a word.
_WORD = r"\w\x{C0}-\x{1FFF}\x{3040}-\x{D7FF}"
_TERM = re.compile(r"(?<!\\)(?<!\\[xpP])\{([a-z_]+)\}")
_LAST_GROUP = re.compile(r"""(\^.*)\(\?P<(\w+)>\.\*(?:\)\$?|\?\)(['"])\?\$)""", re.DOTALL)


class Pattern(Section):
    """A kind of line. A plain text stands for `{regex: ...}`."""

    regex: str
    """An RE2 expression. Chat has the groups `speaker` and `text`, and may have `channel` and `recipient`.
    An event may have `type`, `name`, `by`, `reason`, `killer`, `victim`, and `participants` or `participant1`,
    `participant2` and so on. Either may have `date`, `world`, `id`, `x` and `y`, and has `time` unless it adds
    to a known format. One with only a `date` dates the lines after it."""
    type: str | None = None
    """The type of its events, where no group gives it."""
    name: str | None = None
    """The name of its events, where no group gives it."""
    also: str | None = None
    """The type of a second event of the same players, such as the `leave` that a kick brings."""
    channel: str | None = None
    """The channel of its messages, where no group gives it."""
    separator: str = Field("|", min_length=1)
    """What stands between the names in `participants`."""
    time_format: str | None = None
    """How the stamp is spelt, such as `%y%m%d.%H%M%S`. The usual spellings need none."""
    multiline: bool = False
    """Whether the lines that fit no pattern go on with its message."""

    @property
    def states_day(self) -> bool:
        return self.groups == ["date"] and not self.type

    @property
    def is_event(self) -> bool:
        return bool(self.type) or "type" in self.groups

    def respelt(self, stamp: str) -> str:
        """A stamp in `time_format` as ISO 8601, or only its time of day where the format has no date."""
        try:
            moment = datetime.datetime.strptime(stamp, self.time_format or "")
        except ValueError:
            return ""
        return moment.isoformat() if moment.year > 1900 else moment.time().isoformat()

    @cached_property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(token[1] for token in _TOKEN.finditer(self.regex) if token[1]))

    @cached_property
    def for_re2(self) -> str:
        """The expression as Arrow takes it. Only named groups capture, and `x` is `x__7` at its 7th character."""

        def translated(token: re.Match[str]) -> str:
            text = token[0]
            if text.startswith("["):
                return re.sub(r"\\.", lambda escape: _WORD if escape[0] == r"\w" else escape[0], text)
            plain = {"(": "(?:", r"\w": f"[{_WORD}]"}.get(text, text)
            return f"(?P<{token[1]}__{token.start()}>" if token[1] else plain

        return _TOKEN.sub(translated, self.regex)

    @cached_property
    def last_group(self) -> tuple[str, ...] | None:
        """Where a group takes the rest of the line: what leads up to it, its name, and its closing quote."""
        tokens = [token[0][0] for token in _TOKEN.finditer(self.regex)]
        depths = accumulate((token == "(") - (token == ")") for token in tokens)
        has_branches = ("|", 0) in zip(tokens, depths, strict=True)
        return (
            found.groups("") if (found := _LAST_GROUP.fullmatch(self.for_re2)) and not has_branches else None
        )

    @property
    def sign(self) -> str:
        """What fits the same lines, without walking to their ends."""
        return self.last_group[0] if self.last_group else self.for_re2

    @model_validator(mode="before")
    @classmethod
    def _plain_text(cls, value: Any) -> Any:
        return {"regex": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _usable(self, info: ValidationInfo) -> "Pattern":
        # The tests check the games' own files, whose readers may also ask for groups of their own.
        if info.context == "built in":
            return self
        self.compile()
        if self.multiline and "text" not in self.groups:
            raise ValueError("should have a group (?P<text>...) to go with `multiline`")
        if self.states_day or getattr(self, "skip", False):
            return self
        accounts = {f"{name}_account" for name in self.groups if name == "speaker" or PLAYER.fullmatch(name)}
        accounts -= {"participants_account"}
        groups = ["participants" if PLAYER.fullmatch(name) else name for name in self.groups]
        if not self.is_event and not {"speaker", "text"} <= set(groups):
            raise ValueError(
                "should have the groups (?P<speaker>...) and (?P<text>...), or a `type` of event, "
                "or only (?P<date>...)"
            )
        known = _EITHER + (_OF_EVENTS if self.is_event else _OF_CHAT)
        if unknown := [name for name in groups if name not in (*known, *accounts)]:
            kind = "an event" if self.is_event else "chat"
            raise ValueError(f"has a group `{unknown[0]}`, but those of {kind} are {', '.join(known)}")
        if ("date" in groups or self.time_format) and "time" not in groups:
            raise ValueError("should have a group (?P<time>...) to go with `date` or `time_format`")
        if re.search("%[djbBm]", self.time_format or "") and not re.search("%[yY]", self.time_format or ""):
            raise ValueError("should have a year in `time_format`, or only the time of day")
        return self

    def compile(self) -> None:
        # Imported here, so that only configs with patterns wait for it.
        import pyarrow as pa
        import pyarrow.compute as pc

        try:
            pc.match_substring_regex(pa.array([""]), self.for_re2)
        except (pa.ArrowInvalid, UnicodeError) as error:
            fault = re.sub(r"^Invalid regular expression: |__\d+(?=>)", "", str(error))
            raise ValueError(
                f"should be an RE2 expression, without look-arounds or back-references: {fault}"
            ) from None


class SampledPattern(Pattern):
    """A pattern of a format file."""

    skip: Literal[False, True, "private"] = False
    """Its lines give no row and draw no warning. `private` also keeps them from `init` and `input.patterns`."""
    sample: str = ""
    """A whole line that it fits, after any lines that this one needs."""
    gives: dict[str, Any] = {}
    """Some columns of a row that the sample gives."""


class FormatFile(Section):
    stamp: Texts = []
    """The ways in which lines begin, with a group `time`, and maybe `date`, `year` and `world`. Without any,
    each pattern has its own `time`."""
    date_order: Literal["auto", "day_first", "month_first", "year_first"] = "auto"
    time_format: str | None = None
    detect: str | None = None
    """What some of a log's first lines match, where the stamp alone does not tell the game."""
    terms: dict[str, str | dict[str, str]] = {}
    """Expressions that others hold as `{name}`. In a mapping any entry fits, and a group takes that entry's key."""
    repeats: dict[str, float] = {}
    """For a type of event, the seconds, up to 120, within which a player's next one is the same event."""
    patterns: list[SampledPattern]

    @cached_property
    def expressions(self) -> dict[str, str]:
        """Each term, with those that it holds written out."""
        return {name: _expanded(f"{{{name}}}", self.terms)[len("(?:") : -1] for name in self.terms}

    @cached_property
    def mappings(self) -> dict[str, dict[str, str]]:
        tables = {name: forms for name, forms in self.terms.items() if isinstance(forms, dict)}
        return {
            name: {key: _expanded(tables[name][key], self.terms) for key in tables[name]} for name in tables
        }

    @cached_property
    def stamps(self) -> list[Pattern]:
        regexes = (f"^(?:{stamp})(?P<body>.*)" for stamp in self.stamp)
        return [Pattern.model_construct(regex=regex, time_format=self.time_format) for regex in regexes]

    @model_validator(mode="before")
    @classmethod
    def _with_terms(cls, given: Any) -> Any:
        """What is not of the right kind is left for the fields' own errors."""
        if not isinstance(given, dict) or not isinstance(terms := given.get("terms", {}), dict):
            return given

        def expanded(value: Any) -> Any:
            if isinstance(value, dict) and "regex" in value:
                return value | {"regex": expanded(value["regex"])}
            if isinstance(value, list):
                return list(map(expanded, value))
            return _expanded(value, terms) if isinstance(value, str) else value

        return given | {key: expanded(given[key]) for key in ("stamp", "detect", "patterns") if key in given}

    @model_validator(mode="after")
    def _usable(self, info: ValidationInfo) -> "FormatFile":
        if info.context == "built in":
            return self
        for regex in (*self.stamp, *as_list(self.detect)):
            try:
                Pattern.model_construct(regex=regex).compile()
            except ValueError as error:
                raise ValueError(f"`{'detect' if regex == self.detect else 'stamp'}` {error}") from None
        allowed = {"date", "year", "time", "world", "body"}
        if not all({"time"} <= set(stamp.groups) <= allowed for stamp in self.stamps):
            raise ValueError("`stamp` should have a group (?P<time>...), and may have date, year and world")
        if not self.stamp and not all("time" in p.groups or p.skip or p.states_day for p in self.patterns):
            raise ValueError("should have a `stamp`, or a group (?P<time>...) in each pattern")
        if all(pattern.skip or pattern.states_day for pattern in self.patterns):
            raise ValueError("should have a pattern of chat or of an event")
        if not all(0 <= seconds <= 120 for seconds in self.repeats.values()):
            raise ValueError("`repeats` should give from 0 to 120 seconds")
        return self


def _expanded(regex: str, terms: dict[str, Any], within: tuple[str, ...] = ()) -> str:
    def term(found: re.Match[str]) -> str:
        if found[1] not in terms or found[1] in within:
            raise ValueError(f"`{found[0]}` should be defined under `terms`, and not by itself")
        forms = terms[found[1]]
        text = "|".join(map(str, forms.values())) if isinstance(forms, dict) else str(forms)
        return f"(?:{_expanded(text, terms, (*within, found[1]))})"

    return _TERM.sub(term, regex)
