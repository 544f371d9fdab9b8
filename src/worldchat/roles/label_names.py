"""Labels as people type them: `Story_Telling` is the taxonomy's `story telling`."""

import difflib
import logging
import unicodedata
from collections import Counter
from collections.abc import Sequence

from worldchat.config.roles import TaxonomyEntry
from worldchat.roles.scheme import TASKS, listed_names

log = logging.getLogger("worldchat")


class LabelNames:
    def __init__(self, taxonomy: Sequence[TaxonomyEntry]) -> None:
        self._listed = listed_names(taxonomy)
        self._names = {task: {_key(name): name for name in self._listed[task]} for task in TASKS}
        self._uses: dict[str, Counter[str]] = {task: Counter() for task in TASKS}
        self._first_place: dict[tuple[str, str], str] = {}
        self.as_typed: dict[str, dict[str, str]] = {task: {} for task in TASKS}
        """For each task, how each name was first typed."""

    def read(self, task: str, typed: str, place: str) -> str:
        name = self._names[task].setdefault(_key(typed), typed)
        self._uses[task][name] += 1
        self._first_place.setdefault((task, name), place)
        self.as_typed[task].setdefault(name, typed)
        return name

    def warn_of_slips(self) -> None:
        """A rare name of the user's own that looks like a common or listed one, or is the other task's."""
        for task, other_task in zip(TASKS, reversed(TASKS), strict=True):
            uses = self._uses[task]
            usual = [*self._listed[task], *(name for name in uses if uses[name] > 10)]
            for name in (name for name in uses if name not in usual and uses[name] <= 3):
                hints = [
                    f"Did you mean {near!r}?"
                    for near in difflib.get_close_matches(name.lower(), usual, 1, 0.8)
                ]
                if name.lower() in self._listed[other_task]:
                    hints = [f"Does it belong in the column `{other_task}`?"]
                for hint in hints:
                    log.warning(
                        "%s: %r is read as a new %s. %s", self._first_place[task, name], name, task, hint
                    )


def _key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").replace("_", " ").split())
