"""A finished run, as the sections of the page see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from worldchat.config.settings import Settings
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.report.page.privacy import Privacy
from worldchat.results.folder import Results

Row = dict[str, Any]


@dataclass(frozen=True)
class Run:
    results: Results
    settings: Settings
    tasks: Sequence[str]
    messages: Messages
    events: Events
    privacy: Privacy | None
    """None when the page may quote players."""

    @property
    def quotes(self) -> bool:
        return self.privacy is None

    def shown(self, rows: list[Row], column: str) -> list[Row]:
        """The rows whose word in this column may be shown."""
        return [row for row in rows if self.privacy is None or self.privacy.allows(row[column])]


def grouped(rows: list[Row], *columns: str) -> dict[Any, list[Row]]:
    """The rows under their value in one column, or their values in several, in order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        key = tuple(row[column] for column in columns)
        groups.setdefault(key if len(key) > 1 else key[0], []).append(row)
    return groups
