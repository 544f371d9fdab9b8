"""What a run has stored: its models, and each part of each fold's test side with their scores."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Portion, Split, portions
from worldchat.detection.models.base import Model, Scores, load_model
from worldchat.detection.models.specs import Spec, batch_of, reach_of, tokenisers_of
from worldchat.results.folder import Results
from worldchat.results.migrations import stored_batch


@dataclass(frozen=True)
class Trial:
    """Its groups and scores are read when first needed, so that only the trial in hand takes memory."""

    portion: Portion
    chat: Messages
    """What the test side is a stretch of."""
    models: Mapping[str, Model]
    read_groups: Callable[[], Groups]
    read_scores: Callable[[str], Scores]
    _truths: dict[str, "Truth"] = field(default_factory=dict)

    @cached_property
    def rows(self) -> slice:
        return self.portion.rows(self.chat)

    @cached_property
    def messages(self) -> Messages:
        return self.chat[self.rows]

    @cached_property
    def groups(self) -> Groups:
        return self.read_groups()

    @cached_property
    def in_part(self) -> slice:
        """The groups that are this part's to judge. The others are its neighbours'."""
        return self.groups.during(self.portion.first, self.portion.end)

    def truth(self, activity: str, events: Events) -> "Truth":
        """`events` are the activity's on every side, and `Truth.event` counts among those."""
        if activity not in self._truths:
            start, end = self.portion.times(context=self.portion.grid.span_us)
            near, part = events.between(start, end), self.in_part
            event, group = self.groups.holding(near)
            labels, rivals = np.zeros((2, len(self.groups)), bool)
            labels[group] = rivals[self.groups.judged(near)] = True
            judged = part.start + np.flatnonzero(rivals[part]) if self.groups.grid.by_speaker else part
            here = (part.start <= group) & (group < part.stop)
            pairs = event[here] + np.searchsorted(events.time, start), group[here]
            self._truths[activity] = Truth(labels, rivals, judged, *pairs, self.groups.moments(judged))
        return self._truths[activity]

    def scores(self, model: str, activity: str, chosen: np.ndarray | None = None) -> np.ndarray:
        stored, row = self.read_scores(model), self.models[model].activities.index(activity)
        return stored.of(row, self.groups) if chosen is None else stored.at(row, self.groups, chosen)

    def lacks(self, activity: str) -> str | None:
        """The kind of group that the training side had none of."""
        return next(iter(self.models.values())).lacking.get(activity)

    def close(self) -> None:
        vars(self).pop("groups", None)
        self._truths.clear()
        self.chat.release()


def score_portion(model: Model, chat: Messages, portion: Portion, groups: Groups) -> Scores:
    """Gives the model as much of the neighbouring parts as it reads."""
    grouped, read = portion.rows(chat), portion.rows(chat, reach_of([model.spec], model.grid.span))
    return model.score(chat[read], groups.amid(grouped.start - read.start, read.stop - grouped.stop))


def _batch(results: Results, grid: str, spec: Spec) -> str:
    return stored_batch(results.root / "models" / grid, spec["name"], batch_of(spec))


def load_trials(results: Results, grid: Grid, specs: list[Spec], chat: Messages) -> list[Trial]:
    """In order of time."""
    folds = Split.load(results.split).folds
    batches = {spec["name"]: _batch(results, grid.name, spec) for spec in specs}
    folders = {name: results.models(grid.name, batch) / name for name, batch in batches.items()}
    models = [{name: load_model(at / str(k)) for name, at in folders.items()} for k in range(len(folds))]
    chats = [fold.tested_chat(chat) for fold in folds]

    def scores(part: str, fold: str, name: str) -> Scores:
        return Scores.load(results.scores(grid.name, batches[name], part) / name / fold)

    return [
        Trial(
            portion,
            chats[portion.number],
            models[portion.number],
            partial(Groups.load, results.groups(grid.name, part.name) / str(portion.number)),
            partial(scores, part.name, str(portion.number)),
        )
        for part in results.parts()
        for portion in portions(part, folds, grid)
    ]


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


@dataclass(frozen=True)
class Truth:
    """What an activity's events make of one trial's groups."""

    labels: np.ndarray
    rivals: np.ndarray
    """True for the groups that are judged, here or in a neighbouring part."""
    judged: slice | np.ndarray
    """Those that are judged here."""
    event: np.ndarray
    group: np.ndarray
    """Each pair of an event and a group of this part that it makes positive."""
    moments: tuple[np.ndarray, np.ndarray, np.ndarray]
    """`Groups.moments` of those that are judged here."""


def trained_models(results: Results, grids: list[str], specs: list[Spec]) -> list[Model]:
    """Each from the fold that learnt from the most, in the order of the specs and then of the grids."""
    models = []
    for spec, grid in itertools.product(specs, grids):
        folder = results.models(grid, _batch(results, grid, spec)) / spec["name"]
        if folds := [int(fold.name) for fold in folder.glob("[0-9]*")]:
            models.append(load_model(folder / str(max(folds)), tokenisers_of(specs)))
    return models
