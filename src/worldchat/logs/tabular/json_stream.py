"""The items of a JSON list, with only a few MB of the file in memory.

This steps the standard decoder, because ijson 3.6 was no faster, gives no line numbers, refuses the `NaN` and
the half emoji that exports hold, and took 970 MiB on 20,000 opening brackets.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from worldchat.errors import WorldchatError
from worldchat.logs.lines import LONGEST_LINE
from worldchat.logs.log_file import LogFile

DEEPEST = 64
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")


class JsonStream:
    def __init__(self, log: LogFile, decoder: json.JSONDecoder) -> None:
        self._log, self._chunks, self._decoder = log, log.chunks(), decoder
        self._text, self._position, self._counted, self._line = "", 0, 0, 1
        self.about: dict[str, Any] = {}
        """The document's other keys, as far as it has been read."""
        self.key: tuple[str, ...] = ()
        """The keys that lead to the list being read."""

    def items(self, is_wanted: Callable[[str], bool], wrapped: bool = False) -> Iterator[tuple[int, Any]]:
        """Each item with its line: of the list that the document is, or of its lists under wanted keys.

        With `wrapped`, a document that is a list holds objects with such keys.
        """
        while self._take("["):
            place = 0
            while wrapped and self._take("{"):
                yield from self._rest_of_object(is_wanted, (str(place := place + 1),))
            yield from self._rest_of_list()
        while self._take("{"):
            yield from self._rest_of_object(is_wanted, ())

    def values(self) -> Iterator[tuple[int, Any]]:
        """Each value with its line, where one follows another with no list around them."""
        while not self._take("\0") and self._position < len(self._text):
            yield self._line, self._value()

    def _rest_of_object(
        self, is_wanted: Callable[[str], bool], path: tuple[str, ...]
    ) -> Iterator[tuple[int, Any]]:
        while not self._take("}"):
            key = str(self._value())
            wanted = is_wanted(key) and len(path) < DEEPEST
            if self._take("[" if wanted else "\0"):
                self.key = (*path, key)
                yield from self._rest_of_list()
            elif wanted and self._take("{"):
                yield from self._rest_of_object(is_wanted, (*path, key))
            else:
                self.about[key] = self._value()

    def _rest_of_list(self) -> Iterator[tuple[int, Any]]:
        while not self._take("]"):
            yield self._line, self._value()

    def _take(self, mark: str) -> bool:
        """Steps over a bracket, if it comes next."""
        while (
            len(self._text) - self._position <= LONGEST_LINE
            and (more := next(self._chunks, None)) is not None
        ):
            self._text = self._text[self._counted :] + more.decode()
            self._position, self._counted = self._position - self._counted, 0
            self._log.position += more.count(b"\n")
        self._position = _BETWEEN.match(self._text, self._position).end()  # type: ignore[union-attr]
        self._line += self._text.count("\n", self._counted, self._position)
        self._counted = self._position
        found = self._text.startswith(mark, self._position)
        self._position += found
        return found

    def _value(self) -> Any:
        """The value that a failed `_take` has stopped at."""
        text, start = self._text, self._position
        try:
            value, self._position = self._decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            check_depth(text[start : start + LONGEST_LINE], self._log, self._line)
            raise WorldchatError(
                f"{self._log.path}, line {self._line}: the JSON is truncated or damaged, or a record is over "
                "1 MiB. Export it again."
            ) from None
        if text.count("{", start, self._position) + text.count("[", start, self._position) > DEEPEST:
            check_depth(text[start : self._position], self._log, self._line)
        return value


def check_depth(text: str, log: LogFile, line: int) -> None:
    brackets = np.frombuffer(re.sub(r"[^\[\]{}]+", "", _STRING.sub("", text)).encode(), np.uint8)
    if np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0) > DEEPEST:
        raise WorldchatError(
            f"{log.path}, line {line}: the JSON is nested deeper than {DEEPEST}, which is the limit. "
            "Remove the record, or leave the file out."
        )
