"""Text for people: counted nouns, and players' text made safe for a terminal."""

import re
from collections.abc import Sequence

STEERING = "\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
"""Control characters, line breaks, and the marks that turn the direction of text. Joiners are harmless."""
_UNPRINTABLE = re.compile(f"[{STEERING}\ud800-\udfff]")
_CLASSES = {"<number>": "(any number)", "<link>": "(any link)"}
# For character classes: the scripts that put no spaces between words. Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U0002fa1f"
)
# Korean has spaces, but its words are as short, and endings join them.
HANGUL = "\uac00-\ud7af"

# Phones and word processors curl them.
_QUOTES = {"'": "\u2018\u2019\u201a\u201b\u02bc", '"': "\u201c\u201d\u201e\u201f"}
_STRAIGHT = {ord(curly): plain for plain, curled in _QUOTES.items() for curly in curled}


def straight(text: str) -> str:
    return text.translate(_STRAIGHT)


def word_pattern(typed: str, starts: bool = True, ends: bool = True) -> str:
    """For Arrow and DuckDB: this text in any case and with any quotes, where a word `starts` and `ends`."""
    pattern, edge = r"[\s\pZ]+".join(map(re.escape, straight(typed).split())), rf"[^\pL\pN]|[{UNSPACED}]"
    for plain, curled in _QUOTES.items():
        pattern = pattern.replace(plain, f"[{plain}{curled}]")
    first, last = (re.match(rf"[^\W{UNSPACED}]", end) for end in (typed.strip()[:1], typed.strip()[-1:]))
    return (
        f"(?i:{f'(^|{edge})' if starts and first else ''}{pattern}{f'($|{edge})' if ends and last else ''})"
    )


def counted(number: float, noun: str) -> str:
    """1 event, and 1,234 events."""
    return f"{number:,.0f} {noun}{'s' * (round(number) != 1)}"


def some(items: Sequence[object], most: int = 3) -> str:
    """Such as a, b, c and 2 more."""
    return ", ".join(map(str, items[:most])) + f" and {len(items) - most:,} more" * (len(items) > most)


def as_typed(value: object) -> str:
    """A setting's value as a config has it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def short(text: str, length: int = 40) -> str:
    return text if len(text) <= length else text[:length] + "…"


def readable(text: str) -> str:
    """Spells out the tokens that stand for a class of words, which no player typed."""
    for token, meaning in _CLASSES.items():
        text = text.replace(token, meaning)
    return text


def printable(text: str, keep: str = "") -> str:
    """Spells out the characters with which a player could steer a terminal or forge a line."""
    return _UNPRINTABLE.sub(lambda c: c[0] if c[0] in keep else c[0].encode("unicode_escape").decode(), text)
