"""What is kept out of what gets sent: contact details, passwords, slurs, the admin channel, and on request names.

These also hide among telling words, in event names, notes and settings. So every text that reaches a
template passes `redact`, and a word from the chat has to pass `allows`.
"""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from worldchat.corpus.messages import Messages
from worldchat.corpus.tokenisers import TOKENISERS
from worldchat.corpus.words import Words
from worldchat.history.flagged import Item
from worldchat.history.gathering import Happening
from worldchat.history.logbook import Logbook
from worldchat.history.overview import Overview, is_public
from worldchat.logs.redaction import MAY_GIVE_AWAY, mask_contacts, mask_slurs
from worldchat.logs.schema import ADMIN_CHANNEL
from worldchat.names import Lookalikes, is_english
from worldchat.results.tables import Row

HIDDEN = "[hidden]"
Finding = tuple[Happening, list[Row]]
"""With the lines that may be quoted."""
_FEWEST_SPEAKERS = 3
# A password gives nothing away if it is also a word that is said this many times as often.
_COMMON = 10
_SAMPLE = 500_000
# Tokens lack the marks within a word.
_IN_PUBLIC = """
    SELECT count(*) FROM chat WHERE channel IS DISTINCT FROM $1
        AND (contains(lower(text), $2) OR contains(replace(lower(text), '''', ''), $2))
"""
_PATH = re.compile(r"\w[/\\]\w|^\W*[/\\~]\w|\w@\w")


class Privacy:
    """Given the chat's `words`, it lets no name through either, as for `report.quotes: false`."""

    def __init__(self, book: Logbook, words: Words | None = None) -> None:
        self._book, self.quotes = book, words is None
        if words is not None:
            self._names = Lookalikes(_all_names(book), is_english)
            self._widespread = _widespread(book.messages, words)
        self._given_away: Counter[str] = Counter()
        suspects = book.query("SELECT text FROM chat WHERE regexp_matches(text, ?)", MAY_GIVE_AWAY)
        for text in suspects["text"].to_pylist():
            if (masked := mask_contacts(text)) != text:
                self._given_away.update(_tokens(text) - _tokens(masked))
        private = book.query("SELECT id, text FROM chat WHERE channel = ?", ADMIN_CHANNEL).to_pydict()
        self.withheld, self.confided = set(private["id"]), set(private["text"])
        """The ids and the texts of the admin channel."""
        self._confided_words = set().union(*map(_tokens, self.confided))

    def redact(self, text: str) -> str:
        """Without quotes, it also hides any run of characters that holds a name or a path."""
        text = mask_slurs(mask_contacts(text))
        return text if self.quotes else re.sub(r"\S+", lambda run: self._nameless(run[0]), text)

    def _nameless(self, run: str) -> str:
        return HIDDEN if _PATH.search(run) or self._names.holds_name(run) else run

    def allows(self, term: str) -> bool:
        """Without quotes, a word or phrase must be said by several players, and be no name or nickname."""
        for word in _tokens(term):
            needed = max(_COMMON * self._given_away[word], word in self._confided_words)
            if needed and self._book.query(_IN_PUBLIC, ADMIN_CHANNEL, word)[0][0].as_py() < needed:
                return False
        return self.quotes or all(
            w in self._widespread and not self._names.is_nickname(w) for w in term.split()
        )

    def shareable(self, one: Happening) -> Happening:
        text = "" if one.text in self.confided else one.text
        return replace(one, words=[*filter(self.allows, one.words)], text=text)

    def findings(self, overview: Overview, lines: int) -> tuple[list[Finding], list[Finding]]:
        """Its flagged items, and the rest."""
        shown = (
            [line for line in item.flags if line["id"] not in self.withheld] for item in overview.flagged
        )
        flagged = [_as_finding(Item(flags), lines) for flags in shown if flags]
        return flagged, [(self.shareable(one), said) for one, said in overview.top]


def _as_finding(item: Item, lines: int) -> Finding:
    players = [item.speaker, item.target] if item.target and item.target_named else [item.speaker]
    one = Happening("", "flagged", item.activity, item.start, item.end, players, item.world or "")
    return replace(one, messages=len(item.lines), mutual=item.mutual), item.worst(lines, is_public)


def shown(rows: list[Row], column: str, privacy: Privacy | None) -> list[Row]:
    """The rows whose word in this column may be shown."""
    return [row for row in rows if not privacy or privacy.allows(row[column])]


def _tokens(text: str) -> set[str]:
    tokens = {token for tokenise in TOKENISERS.values() for token in tokenise(text) if token[0] != "<"}
    return tokens.union(re.findall(r"[^\W_]+", text.lower()))


def _all_names(book: Logbook) -> set[str]:
    """Of everyone who spoke, was spoken to, took part in an event or is in the settings, also as logged."""
    given, recipients = book.settings.input, book.query("SELECT DISTINCT recipient FROM chat")[0].drop_null()
    names = {*book.players, *book.other_names, *recipients.to_pylist(), *book.mask.names}
    return names.union(given.ignore_speakers, *((alias.name, *alias.also) for alias in given.aliases))


def _widespread(messages: Messages, words: Words) -> set[str]:
    """The words that several players use, in an even sample. What only one or two say may identify them."""
    rows = np.arange(0, len(messages), len(messages) // _SAMPLE + 1)
    said, players = words[rows], max(len(messages.speakers), 1)
    pairs = np.unique(said.flat.astype(np.int64) * players + np.repeat(messages.speaker[rows], said.lengths))
    enough = np.bincount(pairs // players) >= min(_FEWEST_SPEAKERS, players)
    return {words.vocabulary[word] for word in np.flatnonzero(enough).tolist()}
