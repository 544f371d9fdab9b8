"""A finished run, as the sections of the page see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldchat.config.settings import Settings
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.report.page.privacy import Privacy
from worldchat.results.documents import read_document
from worldchat.results.tables import read_table

Row = dict[str, Any]


@dataclass(frozen=True)
class Run:
    results: Path
    settings: Settings
    tasks: Sequence[str]
    messages: Messages
    events: Events
    privacy: Privacy | None
    """None when the page may quote players."""

    @property
    def quotes(self) -> bool:
        return self.privacy is None

    def rows(self, table: str, numbers: str = "") -> list[Row]:
        """A table under tables/. Columns are text but those in `numbers`, which are None where empty."""
        typed = read_table(self.results / "tables" / f"{table}.csv")
        for place, name in enumerate(typed.column_names):
            column = (
                typed[name].cast("double")
                if name in numbers.split()
                else typed[name].cast("string").fill_null("")
            )
            typed = typed.set_column(place, name, column)
        return typed.to_pylist()

    def document(self, path: str) -> Row:
        return read_document(self.results / path)

    def reason(self, task: str) -> str | None:
        """Why the task had nothing to work on, if so."""
        return self.document(f"status/{task}.json")["reason"]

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
