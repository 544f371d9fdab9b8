"""What the user wants left out: bots, key-bound phrases, and players who are to be forgotten."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.config.settings import shareable
from worldchat.errors import WorldchatError
from worldchat.logs.cells import flags, label, map_distinct, one_label, whole, with_columns
from worldchat.logs.identities import renamed
from worldchat.logs.log_file import LogFile
from worldchat.logs.masking import VALUES, Mask, with_parts
from worldchat.logs.merging import count_rows
from worldchat.logs.names import PlayerNames
from worldchat.logs.pseudonyms import FORGOTTEN

# In the games' own logs these name who did it or who died first, and would say something else without them.
_ORDERED = pa.array(["kill", "death"])


class Ignoring:
    def __init__(self, settings: Input, names: PlayerNames) -> None:
        self._names = names
        typed = settings.ignore_speakers
        self._speakers = {kept.casefold(): name for name in typed for kept in names.kept_in_any_case(name)}
        self._patterns = [text for text in settings.ignore_text if re.fullmatch("(?s)/.+/", text)]
        self._texts = _plain(pa.array(settings.ignore_text, pa.string()))
        self.unused_speakers = dict.fromkeys(self._speakers.values())
        for pattern in self._patterns:
            try:
                _matching(pa.array([""]), pattern)
            except pa.ArrowInvalid as error:
                raise WorldchatError(
                    f"Setting `input.ignore_text`: {pattern} is not valid ({error})."
                ) from None

    def _is_ignored(self, logged: str) -> bool:
        if (typed := self._speakers.get(self._names.kept(logged).casefold())) is not None:
            self.unused_speakers.pop(typed, None)
        return typed is not None

    def without(self, rows: pa.Table, logs: Sequence[LogFile]) -> pa.Table:
        """Chat or events, with `file`. The others count as skipped."""
        ignored = np.zeros(len(rows), bool)
        if self._speakers:
            from_game = np.array([log.is_game for log in logs])[rows["file"].to_numpy()]
            rows, ignored = _without_players(rows, rows, self._is_ignored, from_game)
        if "text" in rows.column_names and len(self._texts):
            ignored |= flags(pc.is_in(_plain(whole(rows["text"])), self._texts))
            for pattern in self._patterns:
                ignored |= _matching(rows["text"], pattern)
        count_rows(logs, rows["file"].filter(ignored), "skipped")
        return rows.filter(~ignored) if ignored.any() else rows


class Forgetting:
    """Finds all names of the players in `input.forget`, and drops them from `names`.

    `earlier` is the `checksums` of the last run. They stand in for the pruned logs that showed a rename.
    """

    def __init__(self, settings: Input, names: PlayerNames, earlier: Mapping[str, list[str]]) -> None:
        self.names: set[str] = set()
        self.checksums: dict[str, list[str]] = {}
        known = names.known if settings.forget else set()
        for typed in map(one_label, settings.forget):
            wanted = {key := _checksum(typed), *earlier.get(key, ())}
            players = {names.kept(name) for name in (typed, *known) if _checksum(name) in wanted}
            self.names |= (theirs := {typed} | {name for name in known if names.kept(name) in players})
            self.checksums[key] = sorted(wanted.union(map(_checksum, theirs)))
        names.drop(self.names)
        # A longer name of somebody else's stays whole.
        lower, taken = ({name.lower() for name in own} for own in (self.names, known))
        others = {name: name for name in known - self.names if any(part in name.lower() for part in lower)}
        self.mask = Mask(others | with_parts(dict.fromkeys(self.names, FORGOTTEN), taken))

    def rows(self, rows: pa.Table, log: LogFile) -> pa.Table:
        """Chat or events as logged."""
        players = renamed(rows, log.settled.accounts, log.settled.holders)
        rows, dropped = _without_players(rows, players, self.names.__contains__, log.is_game)
        rows, masked = rows.filter(~dropped), {}
        for name in {"id", "text", "reason", "recipient", "by", *VALUES}.intersection(rows.column_names):
            column = whole(rows[name])
            masked[name] = (
                map_distinct(column, self.mask.value) if name in VALUES else self.mask.texts(column)
            )
        return with_columns(rows, **masked)

    def within(self, value: Any) -> Any:
        """Any JSON, with its texts masked."""
        return shareable(value, self.mask.value)


def _checksum(name: str) -> str:
    return hashlib.sha256(name.casefold().encode()).hexdigest()[:12]


def _without_players(
    rows: pa.Table, players: pa.Table, is_out: Callable[[str], bool], from_game: np.ndarray | bool
) -> tuple[pa.Table, np.ndarray]:
    """Events without these participants, and which rows are to go. `players` has the names to judge the rows by."""
    if "speaker" in rows.column_names:
        return rows, flags(map_distinct(players["speaker"], is_out, pa.bool_())).copy()
    parties = whole(players["participants"])
    event = pc.list_parent_indices(parties).to_numpy()
    out = flags(map_distinct(parties.flatten(), is_out, pa.bool_()))
    left, numbers = np.bincount(event[~out], minlength=len(rows)), np.arange(len(rows))
    dropped = np.isin(numbers, event[out & (np.diff(event, prepend=-1) > 0)])
    dropped &= (left == 0) | (from_game & flags(pc.is_in(rows["type"], _ORDERED)))
    for name in {"participants", "accounts"}.intersection(rows.column_names):
        given = flags((lists := whole(rows[name])).is_valid())
        offsets = np.append(0, left * given).cumsum(dtype=np.int32)
        items = lists.flatten().filter(~out[given[event]])
        rows = with_columns(rows, **{name: pa.ListArray.from_arrays(offsets, items, mask=pa.array(~given))})
    return rows, dropped


def _plain(text: pa.Array) -> pa.Array:
    return pc.utf8_lower(label(text))


def _matching(text: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(text, pattern[1:-1], ignore_case=True))
