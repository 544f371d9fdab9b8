"""Detection and forensics on tables."""

import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from worldchat.api.tables import Table, normalised
from worldchat.config import detection
from worldchat.config.detection import EVENT_FIELDS
from worldchat.config.settings import Settings, check
from worldchat.corpus.encoder import EncoderUnavailable, open_encoder
from worldchat.corpus.encoding import encode_chat, encode_events
from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.frames import group_frame, judged_of, refuse_too_much_text, text_frames
from worldchat.detection.models import base
from worldchat.detection.models.base import Model, Scores, Training, train_model
from worldchat.detection.models.specs import Spec, needs_encoder, specs_of, tokenisers_of
from worldchat.detection.trial import Trial, load_trials
from worldchat.errors import WorldchatError
from worldchat.logs.freshness import why_outdated
from worldchat.measures.chance import probability_of
from worldchat.own_code import is_own
from worldchat.results.files import read_document
from worldchat.results.folder import Results
from worldchat.times import seconds, spell

Activity: TypeAlias = str | Mapping[str, Any]


def train(
    chat: Table,
    events: Table | None,
    activities: Activity | Sequence[Activity],
    span: str | timedelta,
    square: float | None = None,
    *,
    task: str = "detection",
    model: str | Mapping[str, Any] = "best",
    seed: int = 0,
) -> Model:
    """A model of these activities on one grid, learnt from all that the tables hold.

    `activities` and `model` are written as in the config, such as `{"name": "kill3", "type": "kill",
    "min_party": 3}` and `{"kind": "paper", "smoothing": 0.99}`. An activity may also be just a type of event.
    `task` is `detection` or `forensics`. The model `described` reads each activity's `sounds_like`, and no `events`.
    """
    settings = check(Settings, {"activities": _listed(activities), "models": [model], "seed": seed})
    [spec, *more], grid = specs_of(settings), _grid(task, span, square)
    if more:
        raise WorldchatError("`train` learns one model. Call it for each value of the list in `model`.")
    if spec.get("by_role"):
        raise WorldchatError("`by_role` needs the roles that the workflow finds, so it runs only there.")
    if is_own(spec["kind"]):
        raise WorldchatError("From Python, fit an estimator of your own on the table that `groups` gives.")
    described = spec["kind"] == "described"
    key = "sounds_like" if described else "type"
    for activity in settings.activities:
        if getattr(activity, key) in (None, []):
            raise WorldchatError(f"{spec['name']} needs `{key}` of {activity.name}.")
    said, happened = normalised(chat, None if described else events)
    try:
        messages = _messages(said, spec)
    except EncoderUnavailable as error:
        if described or spec["encoder"]:
            raise
        warnings.warn(f"The descriptions count by their spelling alone. {error}", stacklevel=2)
        messages = encode_chat(said, tokenisers_of([spec]))
    definitions = [one.model_dump(include=EVENT_FIELDS) for one in settings.activities]
    everything = encode_events(happened, messages)
    training = Training(messages, {one["name"]: everything.of(one) for one in definitions}, grid)
    if described:
        if not len(messages):
            raise WorldchatError("The chat holds no messages.")
        return replace(train_model(spec, training, definitions), lacking={})
    for name, kind in training.lacking.items():
        raise WorldchatError(
            f"No group is {kind} for {name}. Check the activity, or try another span or square. "
            f"The types of event are: {', '.join(everything.types[:20]) or 'none'}."
        )
    return train_model(spec, training, definitions)


def groups(
    chat: Table,
    events: Table | None,
    activities: Activity | Sequence[Activity],
    span: str | timedelta,
    square: float | None = None,
    task: str = "detection",
) -> pd.DataFrame:
    """The rows that `score` would give, with each group's `text` (its messages, one a line) in place of a score.

    Add a column `score`, and `evaluate` judges it.
    """
    settings, grid = check(Settings, {"activities": _listed(activities)}), _grid(task, span, square)
    said, happened = normalised(chat, events)
    refuse_too_much_text(len(said), grid.overlap)
    messages = encode_chat(said, [])
    everything = encode_events(happened, messages)
    theirs = {one.name: None if events is None else everything.of(dict(one)) for one in settings.activities}
    return pd.concat(text_frames(Groups.of(messages, grid), messages, theirs), ignore_index=True)


def score(model: Model, chat: Table, events: Table | None = None) -> pd.DataFrame:
    """A row for each activity and group: its `start`, `end`, `world`, low corner or `player`, and `score`.

    `best` adds a `probability`. With `events` there is a `label`, and in forensics only the judged groups.
    """
    if not isinstance(model, Model):
        raise WorldchatError("`score` takes a model first, from `train` or `load_model`, and then the chat.")
    said, happened = normalised(chat, events)
    messages = _messages(said, model.spec)
    found = Groups.of(messages, model.grid)
    truth = None if events is None else encode_events(happened, messages)
    return _scored(model, model.score(messages, found), messages, found, truth)


def read_scores(
    results: str | os.PathLike[str],
    model: str,
    span: str | timedelta,
    square: float | None = None,
    *,
    task: str = "detection",
) -> pd.DataFrame:
    """Every judged test group of a finished run, as `score` gives them, with its `fold`."""
    folder, grid = Results.at(results), _grid(task, span, square)
    if not folder.evaluation(grid.name).exists():
        raise WorldchatError(
            f"{folder.root} holds no {task} at {grid.label}. Add that grid to the config, and run it."
        )
    stored = read_document(folder.manifest)["settings"]
    specs = {spec["name"]: spec for spec in specs_of(check(Settings, {"models": stored["models"]}))}
    if model not in specs:
        raise WorldchatError(f"The run in {folder.root} has no model {model}, only {', '.join(specs)}.")
    if outdated := why_outdated(folder, None, folder.evaluation(grid.name)):
        warnings.warn(outdated, stacklevel=2)
    unfit = WorldchatError(
        f"The logs or the split in {folder.root} have changed since these scores were made. "
        f"`worldchat run {task}` makes them again."
    )
    try:
        chat, events = Messages.load(folder.message_arrays), Events.load(folder.event_arrays)
        tables = [_judged(trial, model, events) for trial in load_trials(folder, grid, [specs[model]], chat)]
    except FileNotFoundError as error:
        raise WorldchatError(f"{error.filename} is missing. `worldchat run {task}` makes it again.") from None
    except (IndexError, ValueError) as error:
        raise unfit from error
    if not tables:
        return pd.DataFrame(columns=["activity", "score", "label"])
    table = pd.concat(tables, ignore_index=True)
    # A run of another target may since have replaced the split or the messages that the stored groups count on.
    for row in folder.evaluation_rows(grid.name):
        labels = table.label[table.activity == row["activity"]]
        counts = row.get("positives"), row.get("negatives")
        if "positives" in row and row["model"] == model and (labels.sum(), (~labels).sum()) != counts:
            raise unfit
    # Within a fold, an activity's groups stand together whatever the parts.
    return table.iloc[np.lexsort((table.pop("place"), table.fold))].reset_index(drop=True)


def save_model(model: Model, folder: str | os.PathLike[str]) -> None:
    """Stores a model as arrays and JSON. It replaces a stored model's files, and no others."""
    path = Path(folder).resolve()
    held = {entry.name for entry in path.iterdir()} if path.is_dir() else set()
    ours = base.files_of_model(path)
    if path.is_file() or (held and not ours):
        raise WorldchatError(f"{folder} exists and is not a stored model. Choose another folder.")
    path.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path, prefix=".partial-") as partial:
        model.save(Path(partial))
        new = base.files_of_model(Path(partial))
        if theirs := sorted(new & held - ours):
            raise WorldchatError(f"{path / theirs[0]} is yours, and in the way. Move it, or save elsewhere.")
        # The index goes first and comes last, so that a mix of two models is never taken for one.
        for name in sorted(ours, key=lambda name: name != "about.json"):
            (path / name).unlink(missing_ok=True)
        for name in sorted(new, key=lambda name: name == "about.json"):
            Path(partial, name).rename(path / name)


def load_model(folder: str | os.PathLike[str], tokeniser: str | None = None) -> Model:
    """A model that `save_model` stored, or one of a run: results/models/GRID/BATCH/NAME/FOLD.

    If it was trained with a `tokeniser` of your own, name that again: a stored model runs no code by itself.
    """
    if not base.files_of_model(Path(folder)):
        raise WorldchatError(f"{folder} is not a stored model: it has no about.json that describes one.")
    return base.load_model(Path(folder), [tokeniser or ""])


def _listed(activities: Activity | Sequence[Activity]) -> list[Mapping[str, Any]]:
    given = [activities] if isinstance(activities, Mapping | str) else activities
    return [{"name": one, "type": one} if isinstance(one, str) else one for one in given]


def _messages(chat: pa.Table, spec: Spec) -> Messages:
    encoder = open_encoder(spec["encoder"]) if needs_encoder(spec) else None
    return encode_chat(chat, tokenisers_of([spec]), encoder)


def _grid(task: str, span: str | timedelta, square: float | None) -> Grid:
    span = spell(span.total_seconds()) if isinstance(span, timedelta) else span
    if task not in ("detection", "forensics") or (task == "forensics" and square):
        raise WorldchatError("`task` should be detection, or forensics without a square.")
    grid = check(detection.Grid, {"span": span, "square": square})
    return Grid(seconds(grid.span), grid.square, task == "forensics")


def _judged(trial: Trial, name: str, events: Events) -> pd.DataFrame:
    model, portion = trial.models[name], trial.portion
    near = portion.fold.tested_events(events).between(*portion.times(context=portion.grid.span_us))
    table = _scored(model, trial.read_scores(name), trial.chat, trial.groups, near, trial.in_part)
    trial.close()
    return table.assign(fold=portion.number, place=table.activity.map(model.activities.index))


def _scored(
    model: Model,
    scores: Scores,
    messages: Messages,
    groups: Groups,
    events: Events | None,
    among: slice = slice(None),
) -> pd.DataFrame:
    tables = []
    for number, activity in enumerate(model.definitions):
        unscored = activity["name"] in model.lacking or model.why_unscored(activity["name"])
        happened = None if events is None else events.of(activity)
        chosen = judged_of(groups, happened, slice(0) if unscored else among)
        table = group_frame(activity["name"], groups, chosen, messages)
        sizes = table.pop("messages")
        table["score"] = scores.of(number, groups)[chosen].astype(float)
        if model.calibrated:
            table["probability"] = probability_of(table.score)
        if happened is not None:
            table["label"] = groups.labels(happened)[chosen]
        tables.append(table.assign(messages=sizes))
    return pd.concat(tables, ignore_index=True)
