"""What `report.quotes: false` keeps off the page, beyond the messages and lists of players.

Names also hide among telling words, in event names, notes and settings. So every text that reaches a
template passes `redact`, and a word from the chat has to pass `allows`.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from lemminflect import getAllLemmas

from worldchat.config.settings import Settings
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.logs.names import other_names
from worldchat.names import Lookalikes
from worldchat.results.parquet import read_parts

HIDDEN = "[hidden]"
_FEWEST_SPEAKERS = 3
_SAMPLE = 500_000
_PATH = re.compile(r"\w[/\\]\w|^\W*[/\\~]\w|\w@\w")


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
        self._names = Lookalikes(names, getAllLemmas)
        self._widespread = _widespread(messages, words)

    def redact(self, text: str) -> str:
        """The text without any run of characters that holds a name, a path or an address."""
        return re.sub(
            r"\S+",
            lambda run: HIDDEN if _PATH.search(run[0]) or self._names.holds_name(run[0]) else run[0],
            text,
        )

    def allows(self, term: str) -> bool:
        """Whether a word or phrase from the chat is said by several players, and is no name or nickname."""
        return all(word in self._widespread and not self._names.is_nickname(word) for word in term.split())


def _widespread(messages: Messages, words: Words) -> set[str]:
    """The words that several players use, in an even sample. What only one or two say may identify them."""
    rows = np.arange(0, len(messages), len(messages) // _SAMPLE + 1)
    said, players = words[rows], max(len(messages.speakers), 1)
    pairs = np.unique(said.flat.astype(np.int64) * players + np.repeat(messages.speaker[rows], said.lengths))
    enough = np.bincount(pairs // players) >= min(_FEWEST_SPEAKERS, players)
    return {words.vocabulary[word] for word in np.flatnonzero(enough).tolist()}
