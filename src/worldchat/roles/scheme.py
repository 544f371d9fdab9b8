"""The names of activities and roles, and labels as people type them and as numbers."""

import difflib
import logging
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from worldchat.config.tasks import TaxonomyEntry

TASKS = ("activity", "role")
OTHER = "other"
# With this many labels of a task, a name of the taxonomy that nobody used is taken not to occur,
# and the starter has nothing to add.
PLENTY = 300
# Fewer labels with names of the user's own add those names to the taxonomy, and do not replace it.
_FEWEST_TO_REPLACE = 6

Labels = dict[str, np.ndarray]
"""For each task, each item's index into the scheme's names, or -1."""
log = logging.getLogger("worldchat")


@dataclass(frozen=True)
class Scheme:
    names: dict[str, list[str]]
    """For each task."""
    taxonomy: dict[str, list[str]]
    """The roles of each activity, as far as both are among the names."""

    @classmethod
    def of(cls, taxonomy: Sequence[TaxonomyEntry], used: Mapping[str, Sequence[str]]) -> "Scheme":
        """`used` holds each task's training labels. They add to the taxonomy, or replace it."""
        listed = listed_names(taxonomy)
        counts = {task: Counter(used.get(task, ())) for task in TASKS}
        foreign = {}
        for task in TASKS:
            unlisted = [name for name in counts[task].elements() if name not in listed[task]]
            most = 2 * len(unlisted) > counts[task].total() - counts[task][OTHER]
            foreign[task] = most and len(unlisted) >= _FEWEST_TO_REPLACE and len(set(unlisted)) > 1
        names = {}
        for task in TASKS:
            offered = listed[task]
            if counts[task] and (foreign[task] or counts[task].total() >= PLENTY):
                offered = [name for name in offered if name in counts[task]]
            elif not counts[task] and any(foreign.values()):
                offered = [OTHER]
            names[task] = list(dict.fromkeys([*offered, *sorted(counts[task])]))
        roles_of = {OTHER: [OTHER]} | {kind.activity: kind.roles for kind in taxonomy}
        kept = [activity for activity in roles_of if activity in names["activity"]]
        return cls(names, {name: [role for role in roles_of[name] if role in names["role"]] for name in kept})

    def number(self, task: str, labels: np.ndarray) -> np.ndarray:
        numbers = {name: number for number, name in enumerate(self.names[task])}
        return np.array([numbers.get(name, -1) for name in labels], np.int64)

    def name(self, task: str, numbers: np.ndarray) -> np.ndarray:
        return np.array(self.names[task], object)[numbers]

    def membership(self) -> np.ndarray:
        """Activities by roles: 1 where the taxonomy gives the activity that role."""
        casts = (self.taxonomy.get(activity, []) for activity in self.names["activity"])
        return np.array([np.isin(self.names["role"], cast) for cast in casts], float)


def listed_names(taxonomy: Sequence[TaxonomyEntry]) -> dict[str, list[str]]:
    roles = [role for kind in taxonomy for role in kind.roles]
    names = {"activity": [kind.activity for kind in taxonomy], "role": roles}
    return {task: list(dict.fromkeys([*listed, OTHER])) for task, listed in names.items()}


def complementary_pairs(scheme: Scheme, company: np.ndarray) -> list[tuple[str, str]]:
    """The taxonomy's pairs, and further roles of which each is mostly met with the other.

    `company` is roles by roles: the chance that another speaker has the column's role. A role is in one pair.
    """
    names = scheme.names["role"]
    listed = [(roles[0], roles[1]) for roles in scheme.taxonomy.values() if len(roles) == 2]
    others = company - np.diag(np.diag(company))
    mostly = others > 2 / 3 * others.sum(axis=1, keepdims=True)
    learned = [(names[a], names[b]) for a, b in np.argwhere(np.triu(mostly & mostly.T & (company > 0.25)))]
    pairs, taken = [], {OTHER}
    for pair in listed + learned:
        if taken.isdisjoint(pair):
            pairs.append(pair)
            taken.update(pair)
    return pairs


class LabelNames:
    """`Story_Telling` is the taxonomy's `story telling`."""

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
                near = difflib.get_close_matches(name.lower(), usual, 1, 0.8)
                hint = near and f"Did you mean {near[0]!r}?"
                if name.lower() in self._listed[other_task]:
                    hint = f"Does it belong in the column `{other_task}`?"
                if hint:
                    place = self._first_place[task, name]
                    log.warning("%s: %r is read as a new %s. %s", place, name, task, hint)


def _key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").replace("_", " ").split())
