"""The messages that the user wants left out: those of bots, and key-bound phrases."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs.cells import flags, label, whole
from worldchat.logs.combine.merging import count_rows
from worldchat.logs.log_file import LogFile
from worldchat.logs.names import PlayerNames


class Ignoring:
    def __init__(self, settings: Input, names: PlayerNames) -> None:
        self._names = names
        self._speakers = {
            kept.casefold(): name
            for name in settings.ignore_speakers
            for kept in names.kept_in_any_case(name)
        }
        self._patterns = [
            text for text in settings.ignore_text if len(text) > 2 and text[0] == text[-1] == "/"
        ]
        self._texts = _plain(pa.array(settings.ignore_text, pa.string()))
        self.unused_speakers = dict.fromkeys(self._speakers.values())
        for pattern in self._patterns:
            try:
                _matching(pa.array([""]), pattern)
            except pa.ArrowInvalid as error:
                raise WorldchatError(
                    f"Setting `input.ignore_text`: {pattern} is not valid ({error})."
                ) from None

    def without(self, chat: pa.Table, logs: Sequence[LogFile]) -> pa.Table:
        """The others count as skipped."""
        ignored = np.zeros(len(chat), bool)
        if self._speakers:
            coded = whole(chat["speaker"]).dictionary_encode()
            keys = [self._names.kept(name).casefold() for name in coded.dictionary.to_pylist()]
            ignored |= np.array([key in self._speakers for key in keys], bool)[coded.indices.to_numpy()]
            for key in self._speakers.keys() & keys:
                self.unused_speakers.pop(self._speakers[key], None)
        if len(self._texts):
            ignored |= flags(pc.is_in(_plain(whole(chat["text"])), self._texts))
        for pattern in self._patterns:
            ignored |= _matching(chat["text"], pattern)
        count_rows(logs, chat["file"].filter(ignored), "skipped")
        return chat.filter(~ignored) if ignored.any() else chat


def _plain(text: pa.Array) -> pa.Array:
    return pc.utf8_lower(label(text))


def _matching(text: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(text, pattern[1:-1], ignore_case=True))
