"""What `report.quotes: false` keeps off the page, beyond the messages and lists of players.

Names also hide among telling words, in event names, notes and settings. So every text that reaches a
template passes `redact`, and a word from the chat has to pass `allows`.
"""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from lemminflect import getAllLemmas

from worldchat.config.settings import Settings
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.logs.names import other_names, slips_of
from worldchat.results.parquet import read_parts

HIDDEN = "[hidden]"
_FEWEST_SPEAKERS = 3
_SAMPLE = 500_000
_SHORTEST_PIECE = 3
# Inside a longer word, a shorter name is mostly chance.
_SHORTEST_INSIDE = 5
_PIECE = re.compile(r"[A-Z][a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Z]+")
_PATH = re.compile(r"\w[/\\]\w|^\W*[/\\~]\w|\w@\w")
# Parts of names such as TheBest that identify nobody, and that the page's own wording needs.
_COMMON_PIECES = {"a", "the", "and", "for", "not", "you", "are", "was", "with", "from", "that", "this"}


def privacy_for(settings: Settings, messages: Messages, words: Words, chat: Path, events: Path) -> "Privacy":
    """Hides all names of everyone who spoke, was spoken to, took part in an event or is in the settings."""
    names = {*messages.speakers, *other_names(chat.parent), *settings.input.ignore_speakers}
    names.update(name for alias in settings.input.aliases for name in (alias.name, *alias.also))
    for part in read_parts(chat, ["recipient"]):
        names.update(pc.unique(part["recipient"]).drop_null().to_pylist())
    for part in read_parts(events, ["participants"]):
        names.update(pc.unique(pc.list_flatten(part["participants"])).drop_null().to_pylist())
    return Privacy(names, messages, words)


class Privacy:
    def __init__(self, names: Iterable[str], messages: Messages, words: Words) -> None:
        names = set(names) - {""}
        self._whole = {_squash(name) or name for name in names}
        pieces = [
            {piece for piece in _pieces(word) if len(piece) >= _SHORTEST_PIECE} - _COMMON_PIECES
            for name in names
            for word in name.split()
        ]
        self._parts = self._whole.union(*pieces)
        # DeathKnight is no reason to hide the event type "death", though Death99 is.
        self._telling = (self._whole - _COMMON_PIECES) | {
            piece for own in pieces for piece in own if len(own) == 1 or not getAllLemmas(piece)
        }
        self._listed = " ".join(self._whole)
        self._slips = {slip for part in self._parts if 4 <= len(part) <= 30 for slip in slips_of(part)}
        self._longest = min(40, max(map(len, self._whole), default=0))
        self._widespread = _widespread(messages, words)

    def redact(self, text: str) -> str:
        """The text without any run of characters that holds a name, a path or an address."""
        return re.sub(
            r"\S+", lambda run: HIDDEN if _PATH.search(run[0]) or self._names(run[0]) else run[0], text
        )

    def allows(self, term: str) -> bool:
        """Whether a word or phrase from the chat is said by several players, and is no name or nickname."""
        return all(
            word in self._widespread
            and not (word in self._parts or self._names(word) or self._is_nickname(word))
            for word in term.split()
        )

    def _names(self, run: str) -> bool:
        squashed = _squash(run)
        if not self._telling.isdisjoint([run, squashed, *_pieces(run), *map(_squash, re.split(r"\W", run))]):
            return True
        # Scripts without spaces have short names, inside long runs.
        shortest = _SHORTEST_INSIDE if squashed.isascii() else 2
        return any(
            squashed[start : start + length] in self._whole
            for length in range(shortest, self._longest + 1)
            for start in range(len(squashed) - length + 1)
        )

    def _is_nickname(self, word: str) -> bool:
        """A part of a name or a slip of the finger away from one, unless it is an English word."""
        if not word.isascii():
            # The tokeniser `chat` cuts a name in a script without spaces into pairs of characters.
            word = _squash(word) or word
        elif len(word) < _SHORTEST_PIECE or word in _COMMON_PIECES or getAllLemmas(word):
            return False
        return word in self._listed or not self._slips.isdisjoint(slips_of(word))


def _squash(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _pieces(text: str) -> list[str]:
    """xX_DarkMira99 has x, x, dark and mira."""
    return [squashed for piece in _PIECE.findall(text) if (squashed := _squash(piece))]


def _widespread(messages: Messages, words: Words) -> set[str]:
    """The words that several players use, in an even sample. What only one or two say may identify them."""
    rows = np.arange(0, len(messages), len(messages) // _SAMPLE + 1)
    said, players = words[rows], max(len(messages.speakers), 1)
    pairs = np.unique(said.flat.astype(np.int64) * players + np.repeat(messages.speaker[rows], said.lengths))
    enough = np.bincount(pairs // players) >= min(_FEWEST_SPEAKERS, players)
    return {words.vocabulary[word] for word in np.flatnonzero(enough).tolist()}
