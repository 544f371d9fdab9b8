"""One fold's test side under one grid, with every model's scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Split
from worldchat.detection.models.base import Model, Scores, load_model
from worldchat.detection.models.specs import Spec, folder_of


@dataclass(frozen=True)
class Trial:
    messages: Messages
    first_row: int
    """The place of the first message in the whole chat."""
    events: Events
    groups: Groups
    models: Mapping[str, Model]
    scores: Mapping[str, Scores]
    _shared: dict[str, np.ndarray] = field(default_factory=dict)
    """The group scores of models that give all activities the same."""

    def scores_of(self, model: str, activity: str) -> np.ndarray:
        if len(self.scores[model].values) > 1:
            return self.scores[model].of(self.models[model].activities.index(activity), self.groups)
        if model not in self._shared:
            self._shared[model] = self.scores[model].of(0, self.groups)
        return self._shared[model]

    def lacks(self, activity: str) -> str | None:
        """The kind of group that the training side had none of."""
        return next(iter(self.models.values())).lacking.get(activity)


def load_trials(
    results: Path, grid: str, specs: list[Spec], messages: Messages, events: Events
) -> list[Trial]:
    trials = []
    for number, fold in enumerate(Split.load(results / "split" / "split.json").folds):
        rows = messages.between(*fold.test)
        groups = Groups.load(results / "groups" / grid / str(number))
        models = {s["name"]: load_model(folder_of(results / "models", grid, s) / str(number)) for s in specs}
        scores = {s["name"]: Scores.load(folder_of(results / "scores", grid, s) / str(number)) for s in specs}
        trials.append(Trial(messages[rows], rows.start, events.between(*fold.test), groups, models, scores))
    return trials


def describe_groups(groups: Groups, chosen: np.ndarray, messages: Messages) -> dict[str, Any]:
    """Columns that say when, where and whose each group is. Times are microseconds; x and y the low corner."""
    start = groups.starts(chosen)
    columns = {"start": start, "end": start + groups.grid.span_us}
    columns["world"] = np.array(messages.worlds, object)[groups.position(chosen, "world")]
    if groups.grid.square:
        columns |= {axis: groups.position(chosen, axis) * groups.grid.square / 2 for axis in "xy"}
    if groups.grid.by_speaker:
        columns["player"] = np.array(messages.speakers, object)[groups.position(chosen, "speaker")]
    return columns
