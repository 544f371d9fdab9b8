"""Where a text names a player: in full, inside a word, by a part of the name, or with a slip of the keys."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from worldchat.wording import HANGUL, UNSPACED

# How a word matches a name, the surest first.
FULL, PART, LOOSE = range(3)
LONGEST_NAME = 32
# Shorter parts of names, and shorter names in another letter case, are more likely words.
_SHORTEST = 3
# Inside a word a shorter name is mostly chance: at a change of case or beside a digit, and anywhere.
_SHORTEST_AT_SEAM, _SHORTEST_INSIDE = 4, 7
# The same where hiding too much costs little.
_SHORTEST_SUSPECT = 5
_SEAM = re.compile(r"[a-z][A-Z]|\d\D|\D\d|[\W_]|^.?$")
_LETTER = rf"[^\W_{UNSPACED}{HANGUL}]"
# In scripts without spaces a name may start at any character.
_WORD = re.compile(rf"[{UNSPACED}{HANGUL}]|{_LETTER}+")
_INSIDE_WORD = re.compile(rf"(?<={_LETTER}){_LETTER}")
_PIECE = re.compile(r"[A-Z][a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Z]+")
# Those of Minecraft and its plugins, of terminals, and of Quake's and Source's descendants.
_COLOUR = re.compile(r"(?i)[§&]#[0-9a-f]{6}|[§&?][0-9a-fk-orx]|\x1b\[[\d;]*m|\^\d|\x07[0-9a-f]{6}")
# Parts of names such as TheBest that identify nobody, and that the page's own wording needs.
_COMMON_PIECES = {"a", "the", "and", "for", "not", "you", "are", "was", "with", "from", "that", "this"}


class Mention(NamedTuple):
    start: int
    end: int
    name: str


class NameFinder:
    """Finds names as whole words, the longest first. With `inside_words`, also in MiraBase and mira2024."""

    def __init__(self, names: Iterable[str] = (), inside_words: bool = False) -> None:
        self._by_first_word: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._by_start: dict[str, list[str]] = defaultdict(list)
        self._inside_words = inside_words
        self.update(names)

    def update(self, names: Iterable[str]) -> None:
        for name in sorted(names, key=lambda name: (-len(name), name)):
            if word := _WORD.search(name):
                self._by_first_word[word[0].lower()].append((name, word.start()))
            if self._inside_words and len(name) >= _SHORTEST_AT_SEAM and not name.isdigit():
                self._by_start[name[:_SHORTEST_AT_SEAM].lower()].append(name)

    def may_start_in(self, text: str) -> bool:
        words = _WORD.findall(f"{text} {_COLOUR.sub('', text)}" if _COLOUR.search(text) else text)
        return any(word.lower() in self._by_first_word for word in words) or any(self._within(text))

    def find(self, text: str, any_case: bool = True) -> list[Mention]:
        """Colour codes may stand before a name or inside it."""
        found = self._whole_words(text, any_case)
        if codes := list(_COLOUR.finditer(text)):
            places = sorted(set(range(len(text))).difference(*(range(*code.span()) for code in codes)))
            for start, end, name in self._whole_words("".join(text[place] for place in places), any_case):
                found.append(Mention(places[start], places[end - 1] + 1, name))
        apart: list[Mention] = []
        for one in [*sorted(found, key=lambda one: (one.start, -one.end)), *self._within(text)]:
            if all(one.end <= other.start or other.end <= one.start for other in apart):
                apart.append(one)
        return sorted(apart)

    def _whole_words(self, text: str, any_case: bool) -> list[Mention]:
        found, done = [], 0
        for word in _WORD.finditer(text):
            fits = []
            for name, lead in self._by_first_word.get(word[0].lower(), ()):
                start = word.start() - lead
                seen = text[start : start + len(name)]
                loosely = any_case and len(name) >= _SHORTEST and seen.lower() == name.lower()
                if (
                    start >= done
                    and (seen == name or loosely)
                    and not _INSIDE_WORD.match(text, start + len(name))
                ):
                    fits.append((len(name), seen == name, start, name))
            if fits:
                length, _, start, name = max(fits)
                found.append(Mention(start, done := start + length, name))
        return found

    def _within(self, text: str) -> Iterator[Mention]:
        lower = text.replace("İ", "I").lower() if self._by_start else ""
        for start in range(len(lower) - _SHORTEST_AT_SEAM + 1):
            for name in self._by_start.get(lower[start : start + _SHORTEST_AT_SEAM], ()):
                end = start + len(name)
                edges = (text[max(start - 1, 0) : start + 1], text[end - 1 : end + 1])
                stands_out = len(name) >= _SHORTEST_INSIDE or all(map(_SEAM.search, edges))
                if stands_out and lower[start:end] == name.lower():
                    yield Mention(start, end, name)

    def replace(self, text: str, change: Callable[[str], str], any_case: bool = True) -> str:
        for start, end, name in reversed(self.find(text, any_case)):
            text = text[:start] + change(name) + text[end:]
        return text


class Lookalikes:
    """Whether a word might give a player away. It errs towards yes, but `is_ordinary` words need more."""

    def __init__(self, names: Iterable[str], is_ordinary: Callable[[str], object]) -> None:
        names, self._is_ordinary = set(names) - {""}, is_ordinary
        self._whole = {_squash(name) or name for name in names}
        words = [
            {piece for piece in _pieces(word) if len(piece) >= _SHORTEST} - _COMMON_PIECES
            for name in names
            for word in name.split()
        ]
        self._parts = self._whole.union(*words)
        # DeathKnight is no reason to hide the event type "death", though Death99 is.
        self._telling = (self._whole - _COMMON_PIECES) | {
            piece for pieces in words for piece in pieces if len(pieces) == 1 or not is_ordinary(piece)
        }
        self._listed = " ".join(self._whole)
        self._slips = {slip for part in self._parts if 4 <= len(part) <= 30 for slip in slips_of(part)}
        self._longest = min(40, max(map(len, self._whole), default=0))

    def holds_name(self, run: str) -> bool:
        """Whether some characters without a space hold a name, or a telling part of one."""
        squashed = _squash(run)
        if not self._telling.isdisjoint([run, squashed, *_pieces(run), *map(_squash, re.split(r"\W", run))]):
            return True
        # Scripts without spaces have short names, inside long runs.
        shortest = _SHORTEST_SUSPECT if squashed.isascii() else 2
        return any(
            squashed[start : start + length] in self._whole
            for length in range(shortest, self._longest + 1)
            for start in range(len(squashed) - length + 1)
        )

    def is_nickname(self, word: str) -> bool:
        """Also any part of a name, and what is a slip of the finger away from one."""
        if word in self._parts or self.holds_name(word):
            return True
        if not word.isascii():
            # The tokeniser `chat` cuts a name in a script without spaces into pairs of characters.
            word = _squash(word) or word
        elif len(word) < _SHORTEST or word in _COMMON_PIECES or self._is_ordinary(word):
            return False
        return word in self._listed or not self._slips.isdisjoint(slips_of(word))


def is_english(word: str) -> bool:
    # Its tables take a moment to load, which most commands are spared.
    from lemminflect import getAllLemmas

    return bool(getAllLemmas(word))


def _squash(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _pieces(text: str) -> list[str]:
    """xX_DarkMira99 has x, x, dark and mira."""
    return [squashed for piece in _PIECE.findall(text) if (squashed := _squash(piece))]


def name_words(name: str, tokenise: Callable[[str], list[str]]) -> list[str]:
    """The words that a name becomes in a message, without classes such as <number>."""
    return [word for word in tokenise(name) if not word.startswith("<")]


def name_forms(name: str, tokenise: Callable[[str], list[str]]) -> dict[str, int]:
    """The words that may stand for a name, each with how it matches."""
    whole = "".join(name_words(name, tokenise))[:LONGEST_NAME]
    forms = {whole[:end]: LOOSE for end in range(_SHORTEST, len(whole))}
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    forms |= {part: LOOSE for part in parts if len(part) >= _SHORTEST}
    forms |= {part: PART for part in [*parts[:1], "".join(parts)] if len(part) >= _SHORTEST}
    if not name.isascii():
        # The tokeniser cuts scripts without spaces into pairs of characters.
        forms |= {piece: PART for piece in tokenise(name)[:1] if len(piece) > 1}
    if len(whole) > 1:
        forms[whole] = FULL
    return forms


def slips_of(word: str, kept: int = 0) -> list[str]:
    """Two words one letter or one swap apart share one of these, if their first `kept` letters agree."""
    return [word, *(word[:gap] + word[gap + 1 :] for gap in range(kept, len(word)))]
