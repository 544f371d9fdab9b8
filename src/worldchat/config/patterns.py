"""The user's own line formats."""

import datetime
import re
from functools import cached_property
from typing import Any

from pydantic import Field, model_validator

from worldchat.config.fields import Section

PARTICIPANT = re.compile(r"participants|participant\d*")
_EITHER = ("time", "date", "world", "id", "x", "y")
_OF_CHAT = ("speaker", "text", "channel", "recipient")
_OF_EVENTS = ("type", "name", "participants")
_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\(\?P?<(\w+)>|\(\?|\(", re.DOTALL
)
# RE2's own \w is ASCII, and would pass over a player called Zoë without a word.
_WORD = r"\w\x{C0}-\x{1FFF}\x{3040}-\x{D7FF}"


def _for_re2(token: re.Match[str]) -> str:
    text = token[0]
    if text.startswith("["):
        return re.sub(r"\\.", lambda escape: _WORD if escape[0] == r"\w" else escape[0], text)
    return f"(?P<{token[1]}>" if token[1] else {"(": "(?:", r"\w": f"[{_WORD}]"}.get(text, text)


class Pattern(Section):
    """A kind of line. A plain text stands for `{regex: ...}`."""

    regex: str
    """An RE2 expression. Chat has the groups `speaker` and `text`, and may have `channel` and `recipient`.
    An event may have `type`, `name`, and `participants` or `participant1`, `participant2` and so on. Either
    may have `date`, `world`, `id`, `x` and `y`, and has `time` unless it adds to a known format. One with only
    a `date` dates the lines after it."""
    type: str | None = None
    """The type of its events, where no group gives it."""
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

    def respelt(self, stamp: str) -> str:
        """A stamp in `time_format` as ISO 8601, or only its time of day where the format has no date."""
        try:
            moment = datetime.datetime.strptime(stamp, self.time_format or "")
        except ValueError:
            return ""
        return moment.isoformat() if moment.year > 1900 else moment.time().isoformat()

    @cached_property
    def groups(self) -> list[str]:
        return [token[1] for token in _TOKEN.finditer(self.regex) if token[1]]

    @cached_property
    def for_re2(self) -> str:
        """The expression as Arrow takes it, in which every group that captures has a name."""
        return _TOKEN.sub(_for_re2, self.regex)

    @model_validator(mode="before")
    @classmethod
    def _plain_text(cls, value: Any) -> Any:
        return {"regex": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _usable(self) -> "Pattern":
        self._compile()
        if self.multiline and "text" not in self.groups:
            raise ValueError("should have a group (?P<text>...) to go with `multiline`")
        if self.states_day:
            return self
        groups = ["participants" if PARTICIPANT.fullmatch(name) else name for name in self.groups]
        is_event = bool(self.type) or "type" in groups
        if not is_event and not {"speaker", "text"} <= set(groups):
            raise ValueError(
                "should have the groups (?P<speaker>...) and (?P<text>...), or a `type` of event, "
                "or only (?P<date>...)"
            )
        known = _EITHER + (_OF_EVENTS if is_event else _OF_CHAT)
        if unknown := [name for name in groups if name not in known]:
            kind = "an event" if is_event else "chat"
            raise ValueError(f"has a group `{unknown[0]}`, but those of {kind} are {', '.join(known)}")
        if len(set(self.groups)) < len(self.groups):
            raise ValueError("should name each group once; give each form of line a pattern of its own")
        if ("date" in groups or self.time_format) and "time" not in groups:
            raise ValueError("should have a group (?P<time>...) to go with `date` or `time_format`")
        if (
            self.time_format
            and re.search("%[djbBm]", self.time_format)
            and not re.search("%[yY]", self.time_format)
        ):
            raise ValueError("should have a year in `time_format`, or only the time of day")
        return self

    def _compile(self) -> None:
        # Imported here, so that only configs with patterns wait for it.
        import pyarrow as pa
        import pyarrow.compute as pc

        try:
            pc.match_substring_regex(pa.array([""]), self.for_re2)
        except (pa.ArrowInvalid, UnicodeError) as error:
            fault = str(error).removeprefix("Invalid regular expression: ")
            raise ValueError(
                f"should be an RE2 expression, without look-arounds or back-references: {fault}"
            ) from None
