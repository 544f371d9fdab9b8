"""What `pseudonymise` does beyond the columns of players: names and contact details in text, ids and settings."""

import json
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.config.settings import Settings
from worldchat.logs.cells import flags, map_distinct, map_rows, one_label, whole, with_columns
from worldchat.logs.ids import MADE, keyed
from worldchat.logs.names import PlayerNames
from worldchat.logs.pseudonyms import decrypt, encrypt, local_secret
from worldchat.logs.redaction import mask_contacts, without_contacts
from worldchat.names import PART, NameFinder, is_english, name_forms
from worldchat.results.files import FORMAT_VERSION, check_version
from worldchat.results.folder import Results

# Readers write these and the tasks go by them. They stay even if a player has taken one for a name.
_KEYWORDS = re.compile(
    "kill|death|join|leave|reconnect|kick|ban|pardon|mute|fight|build|break|container|advancement"
    "|say|tell|whisper|shout|team|everyone|system|action|admin",
    re.IGNORECASE,
)
VALUES = ("world", "channel", "type", "name")
"""With `text`, `reason` and `id`, the columns that may hold a name without being a player's."""
_NAMES_A_PATTERN = 500
_SHORTEST_PART = 5


def with_parts(shown: dict[str, str], taken: set[str]) -> dict[str, str]:
    """Quillon_7 is also called quillon, unless that is a word, or `taken` by another player."""
    parts: dict[str, str] = {}
    for name in sorted(shown):
        for part, match in name_forms(name, lambda text: [text.lower()]).items():
            if match == PART and len(part) >= _SHORTEST_PART and part not in taken and not is_english(part):
                parts.setdefault(part, shown[name])
    return parts | shown


class Mask:
    """Without pseudonyms it changes nothing."""

    def __init__(self, pseudonyms: Mapping[str, str], secret: bytes | None = None) -> None:
        self._pseudonyms, self._secret = dict(pseudonyms), secret
        self._finder = NameFinder(pseudonyms, inside_words=True)
        self._shown: dict[str, dict[str, str]] = {"world": {}, "other": {}}
        """Every world as logged, and the other values that changed, each with what the results show."""

    @classmethod
    def of(cls, names: PlayerNames, settings: Input) -> "Mask":
        if not settings.pseudonymise:
            return cls({})
        known = set(map(str.lower, names.known))
        ignored = (name for name in settings.ignore_speakers if name.lower() not in known)
        pseudonyms = {name: names.of(name) for name in (*names.known, *ignored)}
        return cls(with_parts(pseudonyms, known), local_secret())

    @property
    def names(self) -> list[str]:
        return [*self._pseudonyms]

    def text(self, text: str) -> str:
        return self._finder.replace(text, self._pseudonyms.__getitem__) if self._pseudonyms else text

    def texts(self, text: pa.StringArray) -> pa.StringArray:
        """Looks at each distinct token once, so that only texts with a name's first word reach Python."""
        tokens = pc.ascii_split_whitespace(text)
        coded = tokens.flatten().dictionary_encode()
        suspect = np.array([self._finder.may_start_in(token) for token in coded.dictionary.to_pylist()], bool)
        rows = np.zeros(len(text), bool)
        rows[pc.list_parent_indices(tokens).to_numpy()[suspect[coded.indices.to_numpy()]]] = True
        return map_rows(text, rows, self.text)

    def value(self, logged: str) -> str:
        """A world, a channel, or an event's type or name."""
        return logged if _KEYWORDS.fullmatch(logged) else self.text(logged)

    def ids(self, ids: pa.StringArray) -> pa.StringArray:
        """Keys those that were made, and the user's own where they hold a name."""
        if self._secret is None:
            return ids
        telling = flags(pc.match_substring_regex(ids, MADE))
        if not telling.all():
            # Colour codes may cut a name in two.
            telling |= flags(pc.match_substring_regex(ids, r"[§&^\x1b]"))
            patterns = [_as_pattern(name) for name in self._pseudonyms]
            for start in range(0, len(patterns), _NAMES_A_PATTERN):
                pattern = "|".join(patterns[start : start + _NAMES_A_PATTERN])
                telling |= flags(pc.match_substring_regex(ids, pattern, ignore_case=True))
        return pc.replace_with_mask(ids, pa.array(telling), keyed(ids.filter(telling), self._secret))

    def apply(self, rows: pa.Table) -> pa.Table:
        """Chat or events, whose players have their pseudonyms already."""
        if self._secret is None:
            return rows
        changed = {"id": self.ids(whole(rows["id"]))}
        for name in rows.column_names:
            if name in ("text", "reason"):
                changed[name] = self.texts(without_contacts(whole(rows[name])))
            elif name in VALUES:
                changed[name] = self._values(whole(rows[name]), name == "world")
        return with_columns(rows, **changed)

    def _values(self, logged: pa.StringArray, are_worlds: bool) -> pa.StringArray:
        # An event's name may be any line of a log. Worlds that are named by their address must stay apart.
        masked = str if are_worlds else mask_contacts
        shown = {value: self.value(masked(value)) for value in logged.unique().drop_null().to_pylist()}
        if are_worlds:
            self._shown["world"] |= shown
        self._shown["other"] |= {value.casefold(): own for value, own in shown.items() if own != value}
        return map_distinct(logged, shown.get)

    def in_settings(self, settings: Any, values: Iterable[str], globs: Iterable[str]) -> Any:
        """Any JSON, with these values as logged, and these globs of worlds, put as the results have them."""
        worlds, shown = self._shown["world"], {}
        for typed in values:
            own = worlds.get(typed) or self._shown["other"].get(one_label(typed).casefold())
            shown[typed] = [own or self.value(typed)]
        renamed = worlds if any(logged != own for logged, own in worlds.items()) else {}
        for glob in globs:
            fitting = {renamed[world] for world in renamed if world == glob or fnmatchcase(world, glob)}
            shown[glob] = sorted(fitting) or [self.text(glob)]
        return _replaced(settings, shown)

    def save(self, path: Path) -> None:
        content = {"format_version": FORMAT_VERSION, "pseudonyms": self._pseudonyms, "shown": self._shown}
        path.write_bytes(encrypt(json.dumps(content, sort_keys=True).encode()))

    @classmethod
    def load(cls, results: Results) -> "Mask":
        """One that changes nothing, if the logs have not been read with this secret."""
        if not results.mask.exists() or (plain := decrypt(results.mask.read_bytes())) is None:
            return cls({})
        content = json.loads(plain)
        check_version(content["format_version"], results.mask)
        mask = cls(content["pseudonyms"], local_secret())
        mask._shown = content["shown"]
        return mask


def as_shown(settings: Settings, mask: Mask) -> Settings:
    """The settings for a command that reads pseudonymised results."""
    sections = settings.model_dump(include={"activities", "map", "split", "conversations"})
    changed = Settings.model_validate(mask.in_settings(sections, **settings.logged_values))
    return settings.model_copy(update={name: getattr(changed, name) for name in sections})


def _as_pattern(name: str) -> str:
    letters = "".join(letter if letter.isalnum() else rf"\x{{{ord(letter):x}}}" for letter in name)
    if name.isdigit():
        return rf"(?:^|\D){letters}(?:$|\D)"
    return letters if len(name) >= 3 else rf"(?:^|\PL){letters}(?:$|\PL)"


def _replaced(value: Any, shown: Mapping[str, list[str]]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, shown) for key, item in value.items()}
    if isinstance(value, list):
        lists = (shown.get(one, [one]) if isinstance(one, str) else [_replaced(one, shown)] for one in value)
        return list(chain(*lists))
    return shown.get(value, [value])[0] if isinstance(value, str) else value
