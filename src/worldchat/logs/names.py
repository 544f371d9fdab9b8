"""Players' names: where a text holds one, and which name the normalised logs give them."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs.cells import Column, map_distinct, one_label, with_columns, with_items
from worldchat.logs.pseudonyms import local_secret, pseudonym
from worldchat.logs.schema import CONSOLE
from worldchat.results.parquet import read_parquet, write_parquet

# How a word matches a name, the surest first.
FULL, PART, LOOSE = range(3)
LONGEST_NAME = 32
_SHORTEST_PART = 3


_STORED = "names.parquet"
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"
# In scripts without spaces a name may start at any character.
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}+")
_INSIDE_WORD = re.compile(rf"(?<={_LETTER}){_LETTER}")
# Shorter names, in another letter case, are more likely words.
_ANY_CASE_FROM = 3
# Those of Minecraft and its plugins, of terminals, and of Quake's and Source's descendants.
_COLOUR = re.compile(r"(?i)[§&]#[0-9a-f]{6}|[§&?][0-9a-fk-orx]|\x1b\[[\d;]*m|\^\d|\x07[0-9a-f]{6}")


class Mention(NamedTuple):
    start: int
    end: int
    name: str


class NameFinder:
    """Finds names as whole words in text, the longest first."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_first_word: dict[str, list[tuple[str, int]]] = {}
        self.update(names)

    def update(self, names: Iterable[str]) -> None:
        for name in names:
            if word := _WORD.search(name):
                self._by_first_word.setdefault(word[0].lower(), []).append((name, word.start()))

    def may_start_in(self, text: str) -> bool:
        words = _WORD.findall(f"{text} {_COLOUR.sub('', text)}" if _COLOUR.search(text) else text)
        return any(word.lower() in self._by_first_word for word in words)

    def find(self, text: str, any_case: bool = True) -> list[Mention]:
        """Colour codes may stand before a name or inside it."""
        found = self._in_plain(text, any_case)
        if not (codes := list(_COLOUR.finditer(text))):
            return found
        places = sorted(set(range(len(text))).difference(*(range(*code.span()) for code in codes)))
        for start, end, name in self._in_plain("".join(text[place] for place in places), any_case):
            found.append(Mention(places[start], places[end - 1] + 1, name))
        apart: list[Mention] = []
        for mention in sorted(found, key=lambda mention: (mention.start, -mention.end)):
            if not apart or mention.start >= apart[-1].end:
                apart.append(mention)
        return apart

    def _in_plain(self, text: str, any_case: bool) -> list[Mention]:
        found, done = [], 0
        for word in _WORD.finditer(text):
            fits = []
            for name, lead in self._by_first_word.get(word[0].lower(), ()):
                start = word.start() - lead
                seen = text[start : start + len(name)]
                loosely = any_case and len(name) >= _ANY_CASE_FROM and seen.lower() == name.lower()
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

    def replace(self, text: str, change: Callable[[str], str], any_case: bool = True) -> str:
        for start, end, name in reversed(self.find(text, any_case)):
            text = text[:start] + change(name) + text[end:]
        return text


def other_names(folder: Path) -> dict[str, str]:
    """The former names, nicknames and aliases in a folder of normalised logs, each with its player."""
    if not (folder / _STORED).exists():
        return {}
    return dict(zip(*read_parquet(folder / _STORED).to_pydict().values(), strict=True))


class PlayerNames:
    """From a name as logged to the name in the normalised logs, by `input.aliases`, `input.pseudonymise`
    and, given their `folder`, the renames that the logs showed."""

    def __init__(self, settings: Input, folder: Path | None = None) -> None:
        self._kept: dict[str, str] = {}
        self._stored = other_names(folder) if folder else {}
        self._secret = local_secret() if settings.pseudonymise else None
        self._logged: set[str] = set()
        for alias in settings.aliases:
            name = one_label(alias.name)
            for other in set(map(one_label, alias.also)) - {name}:
                if self._kept.setdefault(other, name) != name:
                    raise WorldchatError(
                        f"Setting `input.aliases`: {other} is listed under both {self._kept[other]} and {name}."
                    )
        self._kept = {other: self._last_in_chain(other) for other in self._kept}

    def _last_in_chain(self, name: str) -> str:
        for _ in range(len(self._kept) + 1):
            if name not in self._kept:
                return name
            name = self._kept[name]
        raise WorldchatError(
            f"Setting `input.aliases`: the names of {name} go in a circle. Keep one of them."
        )

    def learn(self, others: dict[str, str], logged: Iterable[str]) -> None:
        """Takes the other names that the logs show. An alias of a former name holds for its player."""
        aliased = {*self._kept, *self._kept.values()}
        for other, player in others.items():
            if other not in aliased:
                self._kept[other] = player
            elif (alias := self._last_in_chain(other)) != (name := self._last_in_chain(player)):
                self._kept[name] = alias
        self._kept = {other: self._last_in_chain(other) for other in self._kept}
        self._logged = set(logged)

    def pseudonyms(self) -> dict[str, str]:
        """Of every name that the logs or the aliases know. Empty without `pseudonymise`."""
        known = {*self._logged, *self._kept, *self._kept.values()} if self._secret else ()
        return {name: self.of(name) for name in known}

    def save(self, path: Path) -> None:
        names = sorted((self._masked(other), self.of(other)) for other in self._kept)
        columns = [pa.array([pair[side] for pair in names], pa.string()) for side in (0, 1)]
        write_parquet(path, pa.table(columns, ["name", "player"]))

    @property
    def changes_any(self) -> bool:
        return bool(self._kept or self._secret)

    def kept(self, logged: str) -> str:
        """The name after aliases, before pseudonyms."""
        return self._kept.get(name := one_label(logged), name)

    def kept_in_any_case(self, typed: str) -> set[str]:
        folded = one_label(typed).casefold()
        return {self.kept(typed), *(name for other, name in self._kept.items() if other.casefold() == folded)}

    def of(self, logged: str) -> str:
        stored = self._stored and self._stored.get(self._masked(one_label(logged)))
        return stored or self._masked(self.kept(logged))

    def _masked(self, name: str) -> str:
        return pseudonym(name, self._secret) if self._secret else name

    def column(self, logged: Column) -> pa.StringArray:
        return map_distinct(logged, self.of)

    def apply(self, rows: pa.Table) -> pa.Table:
        """Chat or events with the speakers, recipients and participants renamed."""
        if not self.changes_any:
            return rows
        changed = {}
        for name, column in zip(rows.column_names, rows.columns, strict=True):
            if name in ("speaker", "recipient"):
                changed[name] = self.column(column)
            elif name == "participants":
                changed[name] = with_items(column, self.column)
            elif name == "by":
                changed[name] = map_distinct(column, lambda by: by if by == CONSOLE else self.of(by))
        return with_columns(rows, **changed)


def rows_that_may_mention(text: pa.StringArray, finder: NameFinder) -> np.ndarray:
    """Looks at each distinct token once, so that only messages with a name's first word reach Python."""
    tokens = pc.ascii_split_whitespace(text)
    coded = tokens.flatten().dictionary_encode()
    suspect = np.array([finder.may_start_in(token) for token in coded.dictionary.to_pylist()], bool)
    rows = np.zeros(len(text), bool)
    rows[pc.list_parent_indices(tokens).to_numpy()[suspect[coded.indices.to_numpy()]]] = True
    return rows


def name_words(name: str, tokenise: Callable[[str], list[str]]) -> list[str]:
    """The words that a name becomes in a message, without classes such as <number>."""
    return [word for word in tokenise(name) if not word.startswith("<")]


def name_forms(name: str, tokenise: Callable[[str], list[str]]) -> dict[str, int]:
    """The words that may stand for a name, each with how it matches."""
    whole = "".join(name_words(name, tokenise))[:LONGEST_NAME]
    forms = {whole[:end]: LOOSE for end in range(_SHORTEST_PART, len(whole))}
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    forms |= {part: LOOSE for part in parts if len(part) >= _SHORTEST_PART}
    forms |= {part: PART for part in [*parts[:1], "".join(parts)] if len(part) >= _SHORTEST_PART}
    if not name.isascii():
        # The tokeniser cuts scripts without spaces into pairs of characters.
        forms |= {piece: PART for piece in tokenise(name)[:1] if len(piece) > 1}
    if len(whole) > 1:
        forms[whole] = FULL
    return forms


def slips_of(word: str, kept: int = 0) -> list[str]:
    """Two words one letter or one swap apart share one of these, if their first `kept` letters agree."""
    return [word, *(word[:gap] + word[gap + 1 :] for gap in range(kept, len(word)))]
