"""Trains a batch of models under one grid, and scores a part of the test side with it."""

from collections.abc import Callable, Iterator
from functools import partial

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.models.base import Training, load_model, train_model, train_shared
from worldchat.detection.trial import score_portion
from worldchat.stages.detection.inputs import folds_of, messages_of, portions_of
from worldchat.stages.job import Job


def train_for_all_grids(job: Job) -> None:
    job.outputs["models"].mkdir()
    for number, said, happened, _ in _training_sides(job):
        for spec in job.settings["models"]:
            train_shared(spec, said, happened, job.outputs["models"] / spec["name"] / number)


def train(job: Job) -> None:
    grid, specs = Grid.named(job.settings["grid"]), job.settings["models"]
    job.outputs["models"].mkdir()
    for number, said, happened, tested in _training_sides(job):
        shared = {
            spec["name"]: folder / spec["name"] / number
            for folder in job.inputs.get("shared", [])
            for spec in specs
        }
        training = Training(said, happened, grid, tested, shared)
        for spec in specs:
            model = train_model(spec, training, job.settings["activities"])
            model.save(job.outputs["models"] / spec["name"] / number)


def _training_sides(job: Job) -> Iterator[tuple[str, Messages, dict[str, Events], Callable[[], Messages]]]:
    """Each fold's number, its training messages and activities, and the way to its test messages."""
    messages, events = messages_of(job), Events.load(job.results.event_arrays)
    for number, fold in enumerate(folds_of(job)):
        said, early = fold.training_side(messages, events)
        happened = {activity["name"]: early.of(activity) for activity in job.settings["activities"]}
        yield str(number), said, happened, partial(fold.test_side, messages)


def score(job: Job) -> None:
    """It reads no event."""
    messages = messages_of(job)
    for portion in portions_of(job):
        fold, chat = str(portion.number), portion.fold.tested_chat(messages)
        groups = Groups.load(job.inputs["groups"] / fold)
        for name in job.settings["models"]:
            model = load_model(job.inputs["models"] / name / fold)
            score_portion(model, chat, portion, groups).save(job.outputs["scores"] / name / fold)
