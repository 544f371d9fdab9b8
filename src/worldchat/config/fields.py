"""What every section of the settings is built from."""

import os
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from worldchat.own_code import is_own
from worldchat.times import seconds


class Section(BaseModel):
    """A mapping of settings. The docstring under each field is its entry in docs/settings.md."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)
    # A default of 10 and a typed 10 must both be 10.0, or writing the defaults out would rerun jobs.
    model_config |= ConfigDict(validate_default=True, defer_build=True)


def _duration(text: str) -> str:
    seconds(text)
    return text


def _span(text: str) -> str:
    if seconds(text) <= 0:
        raise ValueError("should be longer than 0s")
    return text


def _name(text: str) -> str:
    if not text or text.startswith(".") or not all(c.isalnum() or c in "_-. " for c in text):
        raise ValueError("should hold only letters, digits, spaces, '_', '-' and '.'")
    return text


def _tokeniser(name: str) -> str:
    if name not in ("words", "ascii", "chat") and not is_own(name):
        raise ValueError("should be words, ascii, chat, or a function of your own as module:function")
    return name


def as_list(value: Any) -> Any:
    """Lets users write one item where a list is expected."""
    is_item = isinstance(value, str | int | float | dict | os.PathLike)
    return [] if value is None else [value] if is_item else value


LIST = BeforeValidator(as_list)
Duration = Annotated[str, AfterValidator(_duration)]
Span = Annotated[str, AfterValidator(_span)]
Name = Annotated[str, AfterValidator(_name)]
Texts = Annotated[list[str], LIST]
Tokeniser = Annotated[str, AfterValidator(_tokeniser)]
