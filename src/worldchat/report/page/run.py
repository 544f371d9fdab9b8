"""A finished run, as the sections of the page see it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.history.logbook import Row
from worldchat.history.overview import History, Overview
from worldchat.report.page.privacy import Privacy
from worldchat.report.prose import Standout, standouts

__all__ = ["Row", "Run", "grouped"]
_LINES_OF_A_HAPPENING = 6


class Run:
    """`privacy` is None when the page may quote players."""

    def __init__(self, history: History, tasks: Sequence[str] = (), privacy: Privacy | None = None) -> None:
        self.history, self.tasks, self.privacy = history, tasks, privacy
        self.book = book = history.book
        self.results, self.settings, self.messages = book.results, book.settings, book.messages
        self.quotes = privacy is None

    @cached_property
    def events(self) -> Events:
        return self.history.happenings.all[np.flatnonzero(self.history.happenings.is_event)]

    @cached_property
    def overview(self) -> Overview:
        return self.history.overview(self.book.whole, lines=_LINES_OF_A_HAPPENING if self.quotes else 0)

    @cached_property
    def standouts(self) -> list[Standout]:
        return standouts(self.history) if self.quotes else []

    def shown(self, rows: list[Row], column: str) -> list[Row]:
        """The rows whose word in this column may be shown."""
        return [row for row in rows if self.allows(row[column])]

    def allows(self, word: str) -> bool:
        return self.privacy is None or self.privacy.allows(word)


def grouped(rows: list[Row], *columns: str) -> dict[Any, list[Row]]:
    """The rows under their value in one column, or their values in several, in order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        key = tuple(row[column] for column in columns)
        groups.setdefault(key if len(key) > 1 else key[0], []).append(row)
    return groups
