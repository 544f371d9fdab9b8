"""The interface of every model: it trains on messages and events, and scores groups from messages alone."""

import json
import pkgutil
import tempfile
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups, in_positive_groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import offsets_of
from worldchat.corpus.words import Vocabulary, Words
from worldchat.detection.models.specs import Spec, kind_named
from worldchat.errors import WorldchatError
from worldchat.own_code import is_own
from worldchat.results.arrays import Arrays, read_arrays, write_arrays
from worldchat.results.migrations import upgrade_model

Weighted = list[tuple[str, float]]
_STRETCH_ROWS = 1 << 21
# A message in a positive group has its nearest event within so many spans.
_NEAR_SPANS = 2


@dataclass(frozen=True)
class Training:
    """The training side under one grid. Models of one job share what is worked out here."""

    messages: Messages
    events: Mapping[str, Events]
    """Under the name of each activity."""
    grid: Grid
    tested: Callable[[], Messages] | None = None
    """The test side's chat, only for a model that cannot be stored and so has to score it at once."""
    shared: Mapping[str, Path] = field(default_factory=dict)
    """Under a model's name, the folder of what it has learnt for all grids. See `Model.fit_shared`."""

    @cached_property
    def positive(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each activity, the rows that lie in a positive group, and in how many each lies."""
        return in_positive_groups(self.messages, self.events, self.grid)

    def stretches(self, size: int | None = None) -> Iterator["Training"]:
        """The same a stretch of time after the other, for what can be counted and added."""
        if len(self.messages) <= (size := size or _STRETCH_ROWS):
            yield self
            return
        margin = _NEAR_SPANS * self.grid.span_us
        for rows in self.messages.stretches(size):
            said = self.messages[rows]
            near = int(said.time[0]) - margin, int(said.time[-1]) + margin
            events = {name: happened.between(*near) for name, happened in self.events.items()}
            yield replace(self, messages=said, events=events)

    @cached_property
    def lacking(self) -> dict[str, str]:
        """The activities that cannot be learnt, each with the kind of group that is missing."""
        missing = {activity: {"positive", "negative"} for activity in self.events}
        # The first stretch mostly settles it, so they are short.
        for stretch in self.stretches(_STRETCH_ROWS // 8):
            everything = self.grid.overlap * len(stretch.messages.time[self.grid.placed(stretch.messages)])
            for activity, (_, counts) in stretch.positive.items():
                if held := counts.sum():
                    missing[activity].discard("positive")
                if held < everything:
                    missing[activity].discard("negative")
            if not any(missing.values()):
                break
        # Where both are missing, it is the positive ones that are told.
        return {name: max(kinds) for name, kinds in missing.items() if kinds}


@dataclass(frozen=True)
class Scores:
    values: np.ndarray
    """A row for each activity, or one row for all. A column for each group, or if `summed` each half-cell."""
    summed: bool = False
    """Whether a group's score is the sum of its half-cells', which are far fewer to store."""

    def of(self, activity: int, groups: Groups) -> np.ndarray:
        row = self.values[activity if len(self.values) > 1 else 0]
        return groups.sum_cells(row) if self.summed else row

    def at(self, activity: int, groups: Groups, chosen: np.ndarray) -> np.ndarray:
        """The scores of a few groups, without working out the others."""
        row = self.values[activity if len(self.values) > 1 else 0]
        if not self.summed:
            return row[chosen]
        cells = groups.cells_of(chosen)
        return np.where(cells >= 0, row[cells], 0).sum(axis=1, dtype=float)

    def save(self, folder: Path) -> None:
        write_arrays(folder, {"values": self.values}, {"summed": self.summed})

    @classmethod
    def load(cls, folder: Path) -> "Scores":
        arrays, about = read_arrays(folder)
        return cls(arrays["values"], about["summed"])


class Terms(NamedTuple):
    """What a model's weights for one activity are weights of: words, or words and pairs."""

    spelling: Vocabulary
    weights: np.ndarray
    find: Callable[[Words], Words] | None = None
    """The terms of each message, unless they are just its words."""
    ranked: Sequence[int] | np.ndarray | None = None
    """The most telling, where by their weights alone terms that were said once would lead."""

    def of(self, words: Words) -> Words:
        if self.find:
            return self.find(words)
        ids = words.ids_in(self.spelling)
        return Words(ids[ids >= 0], offsets_of(ids >= 0)[words.offsets - words.offsets[0]], self.spelling)

    def largest(self, terms: np.ndarray, values: np.ndarray, count: int) -> Weighted:
        """Terms that are spelt alike add up."""
        totals: dict[str, float] = defaultdict(float)
        for term, value in zip(terms, values.tolist(), strict=True):
            totals[self.spelling[term]] += value
        return sorted((pair for pair in totals.items() if pair[1] > 0), key=lambda pair: -pair[1])[:count]


@dataclass
class Model(ABC):
    """One model for one grid and all activities. What it learns goes into `arrays` and `learnt`."""

    spec: Spec
    grid: Grid
    activities: list[str]
    lacking: dict[str, str]
    """See `Training.lacking`. The scores of these activities are never read."""
    arrays: Arrays = field(default_factory=dict, repr=False)
    learnt: dict[str, Any] = field(default_factory=dict, repr=False)
    """Anything that JSON can hold."""
    validation: dict[str, float] = field(default_factory=dict)
    """Each activity's AUC on a held-out part of the training side, if it has one. It picks the headline."""

    definitions: list[dict[str, Any]] = field(default_factory=list)
    """The activities as in the settings, so that a stored model can be judged on other events."""

    calibrated: ClassVar[bool] = False
    """Whether scores are the log-odds of a probability."""

    @classmethod
    def fit_shared(cls, spec: Spec, messages: Messages, events: Mapping[str, Events], folder: Path) -> None:
        """For a `shared` kind: stores what does not depend on the grid. `fit` finds it in `Training.shared`."""
        raise NotImplementedError

    @abstractmethod
    def fit(self, training: Training) -> None: ...

    def prepared(self, messages: Messages) -> Messages:
        """With what it makes of each message by itself, whatever the grid, so that `score` need not do so again.

        They then suit only this model and those of its name and fold on other grids.
        """
        return messages

    @abstractmethod
    def score(self, messages: Messages, groups: Groups) -> Scores: ...

    def why_unscored(self, activity: str) -> str | None:
        """Why this model, unlike the others, has no scores for the activity."""
        return None

    @cached_property
    def terms(self) -> dict[str, Terms]:
        """Under each activity for which it reads words. The three methods below follow from it."""
        return {}

    def telling_words(self, activity: str, count: int) -> Weighted:
        """The words that speak most for the activity, each with its weight."""
        if not (terms := self.terms.get(activity)):
            return []
        if terms.ranked is not None:
            ranked = {terms.spelling[term]: float(terms.weights[term]) for term in terms.ranked[: 2 * count]}
            return [*ranked.items()][:count]
        best = np.argsort(-terms.weights, kind="stable")[: 4 * count]
        return terms.largest(best, terms.weights[best], count)

    def message_scores(self, activity: str, messages: Messages) -> np.ndarray:
        """How much each message by itself sounds like the activity."""
        terms = self.terms.get(activity)
        return terms.of(self.words_of(messages)).sums(terms.weights) if terms else np.zeros(len(messages))

    def explain(self, activity: str, messages: Messages, count: int) -> Weighted:
        """The words of these messages, a group's, that add most to its score, each with what it adds."""
        if not (terms := self.terms.get(activity)):
            return []
        said, times = np.unique(terms.of(self.words_of(messages)).flat, return_counts=True)
        return terms.largest(said, times * terms.weights[said], count)

    def words_of(self, messages: Messages) -> Words:
        return messages.words[self.spec["tokeniser"]]

    def save(self, folder: Path) -> None:
        kept = "spec", "activities", "lacking", "learnt", "validation", "definitions"
        write_arrays(
            folder, self.arrays, {name: vars(self)[name] for name in kept} | {"grid": self.grid.name}
        )


def train_model(spec: Spec, training: Training, definitions: Sequence[dict[str, Any]] = ()) -> Model:
    model = class_of(spec)(spec, training.grid, [*training.events], training.lacking)
    model.definitions = [*definitions]
    if kind_named(spec["kind"]).shared and spec["name"] not in training.shared:
        with tempfile.TemporaryDirectory() as folder:
            model.fit_shared(spec, training.messages, training.events, Path(folder))
            model.fit(replace(training, shared={spec["name"]: Path(folder)}))
    else:
        model.fit(training)
    return model


def load_model(folder: Path, tokenisers: Collection[str] | None = None) -> Model:
    """To score new chat, give the `tokenisers` that the user has named: a stored model must not name code."""
    arrays, about = upgrade_model(*read_arrays(folder))
    if tokenisers is not None:
        if is_own(about["spec"]["kind"]):
            raise WorldchatError(
                f"{folder} holds only the test scores of your own estimator. To score new chat, fit it on "
                "`worldchat.groups`."
            )
        if is_own(tokeniser := about["spec"].get("tokeniser", "")) and tokeniser not in tokenisers:
            raise WorldchatError(
                f"{folder} was trained with the tokeniser `{tokeniser}`, which is code. If you trust it, name it: "
                "in the config, or as `tokeniser` of `load_model`."
            )
    about["grid"] = Grid.named(about["grid"])
    return class_of(about["spec"])(**about, arrays=arrays)


def files_of_model(folder: Path) -> set[str]:
    """Those of the model that is stored there. None, if its about.json is missing or something else."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        index = json.loads((folder / "about.json").read_bytes())
        if "format_version" in index and {"spec", "grid", "activities"} <= {*index["about"]}:
            return {"about.json", *(Path(f"{name}.npy").name for name in index["arrays"])}
    return set()


def class_of(spec: Spec) -> type[Model]:
    return pkgutil.resolve_name(kind_named(spec["kind"]).path)
