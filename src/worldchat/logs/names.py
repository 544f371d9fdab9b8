"""A player's name as logged, and the name that the normalised logs give them."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs.cells import Column, map_distinct, map_rows, one_label, whole, with_columns, with_items
from worldchat.logs.pseudonyms import Mentions, local_secret, pseudonym

# How a word matches a name, the surest first.
FULL, PART, LOOSE = range(3)
LONGEST_NAME = 32
_SHORTEST_PART = 3


class PlayerNames:
    """Applies `input.aliases` and `input.pseudonymise`, which is all of the settings that it reads."""

    def __init__(self, settings: Input) -> None:
        self._kept: dict[str, str] = {}
        self._secret = local_secret() if settings.pseudonymise else None
        self._mentions: Mentions | None = None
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

    @property
    def changes_any(self) -> bool:
        return bool(self._kept or self._secret)

    def kept(self, logged: str) -> str:
        """The name after aliases, before pseudonyms."""
        return self._kept.get(name := one_label(logged), name)

    def of(self, logged: str) -> str:
        return pseudonym(self.kept(logged), self._secret) if self._secret else self.kept(logged)

    def column(self, logged: Column) -> pa.StringArray:
        return map_distinct(logged, self.of)

    def look_for(self, players: Iterable[str]) -> None:
        """Names the players whose mentions are to be replaced."""
        self._mentions = Mentions(
            {name: self.of(name) for name in {*players, *self._kept, *self._kept.values()}}
        )

    def in_text(self, text: str, any_case: bool = True) -> str:
        return self._mentions.replace(text, any_case) if self._mentions else text

    def apply(self, rows: pa.Table) -> pa.Table:
        """Chat or events with every name replaced."""
        changed = {}
        for name, column in zip(rows.column_names, rows.columns, strict=True):
            if name in ("speaker", "recipient"):
                changed[name] = self.column(column)
            elif name == "participants":
                changed[name] = with_items(column, self.column)
            elif self._mentions and name == "text":
                changed[name] = map_rows(
                    whole(column), _may_mention(whole(column), self._mentions), self.in_text
                )
            elif self._mentions and name in ("name", "channel", "world"):
                changed[name] = map_distinct(column, lambda value: self.in_text(value, any_case=False))
        return with_columns(rows, **changed)


def _may_mention(text: pa.StringArray, mentions: Mentions) -> np.ndarray:
    """Looks at each distinct token once, so that only messages with a name's first word reach Python."""
    tokens = pc.ascii_split_whitespace(text)
    coded = tokens.flatten().dictionary_encode()
    suspect = np.array([mentions.may_start_in(token) for token in coded.dictionary.to_pylist()], bool)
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
