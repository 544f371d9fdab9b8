"""The one error that users see, and text that is safe to show them."""

import unicodedata

# The marks that turn the direction of text. Other invisible characters, such as joiners, are harmless.
_DIRECTIONS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


class WorldchatError(Exception):
    """A fault in the user's input or settings. Its message names the place and the cure."""

    def __str__(self) -> str:
        return printable(super().__str__(), keep="\n")


def printable(text: str, keep: str = "") -> str:
    """Spells out the characters with which a player could steer a terminal or forge a line."""
    return "".join(c.encode("unicode_escape").decode() if _steers(c) and c not in keep else c for c in text)


def _steers(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(character) in _DIRECTIONS
    )
