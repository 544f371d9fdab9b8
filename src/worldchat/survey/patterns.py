"""Entries for `input.patterns` that would read lines which were skipped, or a file in no known format."""

import re
from typing import Any

from worldchat.logs.skipped import SPOKEN, Shape
from worldchat.wording import printable

_NUMBER = r"-?[\d.,]+"
_NAME = r"[\w.]+"
# What follows was cut off for being private, or a command.
_HIDDEN = re.compile(r"^\[\S+:$|\[(?:arguments|address|account)\]|command")
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?"
_STAMPS = (rf"\d+[-/.]\w+[-/.]\d+,?[ T]{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?", _CLOCK)
# In order of preference, since the later ones fit more than chat.
_SPEAKERS = (
    r"<(?P<speaker>[^>]+)> ",
    r"(?P<speaker>[^\s:\[]+): ",
    r"(?P<speaker>[^:\[]+?) says?:? ",
    r"(?P<speaker>[^:\[]+): ",
)


def for_shape(found: Shape, stamp_is_read: bool = True) -> dict[str, Any] | None:
    """Chat where a player's name leads up to free text, and else an event. None if it hides a part."""
    if "PLAYER" not in found.shape or _HIDDEN.search(found.shape) or printable(found.shape) != found.shape:
        return None
    regex = "^"
    if not stamp_is_read:
        stamps = (rf"^[\[(]?(?P<time>{stamp})[\])]? +" for stamp in _STAMPS)
        if not (stamp := next(filter(None, (re.match(form, found.example) for form in stamps)), None)):
            return None
        regex, rest = stamp.re.pattern, found.shape.split(" ", len(stamp[0].split()))[-1]
        found = found._replace(shape=rest, example=found.example[stamp.end() :])
    is_chat, players = bool(SPOKEN.search(found.shape)), found.shape.count("PLAYER")
    parts = re.split(r"(PLAYER|N| )", found.shape.removesuffix(" ..."))
    # The example tells an N that stands for a number from one that is a letter.
    either = {"PLAYER": _NAME, "N": f"{_NUMBER}|N", " ": " +"}
    fit = re.match("".join(f"({either.get(part) or re.escape(part)})" for part in parts), found.example)
    if not fit:
        return None
    names = (f"(?P<participant{number}>{_NAME})" for number in range(1, players + 1))
    if is_chat:
        names = (f"(?P<speaker>{_NAME})" if number == players else _NAME for number in range(1, players + 1))
    for part, text in zip(parts, fit.groups(), strict=True):
        if part == "PLAYER":
            regex += next(names)
        elif part == "N" and text != "N":
            regex += _NUMBER
        else:
            regex += " +" if part == " " and text != " " else re.sub(r"([\\.^$*+?()\[\]{}|])", r"\\\1", text)
    if is_chat:
        return {"regex": f"{regex} +(?P<text>.*)"}
    words = re.findall(r"[^\W\d_]{2,}", re.sub(r"PLAYER|'s\b", " ", found.shape))
    return {"regex": regex, "type": "_".join(words[:3]).lower() or "event"}


def for_unknown_lines(lines: list[str]) -> str | None:
    """The usual form of chat that fits most of them, if that is a fair share."""
    lines = [line for line in lines if line.strip()]
    forms = [
        rf"^[\[(]?(?P<time>{stamp})[\])]?[ :|-]*{tags}{speaker}(?P<text>.*)"
        for speaker in _SPEAKERS
        for stamp in _STAMPS
        for tags in ("", r"(?:\[[^\]]*\]:? ?)*")
    ]
    fitting = {form: sum(bool(re.match(form, line[:500])) for line in lines) for form in forms}
    enough = max(0.8 * max(fitting.values()), len(lines) / 10, 1)
    return next((form for form in forms if fitting[form] >= enough), None)
