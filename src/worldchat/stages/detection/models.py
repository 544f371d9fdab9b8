"""Trains a batch of models under one grid, and scores a part of the test side with it."""

from functools import partial

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.detection.models.base import Training, load_model, train_model
from worldchat.detection.trial import score_portion
from worldchat.stages.detection.inputs import folds_of, messages_of, portions_of
from worldchat.stages.job import Job


def train(job: Job) -> None:
    messages, events = messages_of(job), Events.load(job.results.event_arrays)
    grid, activities = Grid.named(job.settings["grid"]), job.settings["activities"]
    job.outputs["models"].mkdir()
    for number, fold in enumerate(folds_of(job)):
        said, early = fold.training_side(messages, events)
        happened = {activity["name"]: early.of(activity) for activity in activities}
        training = Training(said, happened, grid, tested=partial(fold.test_side, messages))
        for spec in job.settings["models"]:
            train_model(spec, training, activities).save(job.outputs["models"] / spec["name"] / str(number))


def score(job: Job) -> None:
    """It reads no event."""
    messages = messages_of(job)
    for portion in portions_of(job):
        fold, chat = str(portion.number), portion.fold.tested_chat(messages)
        groups = Groups.load(job.inputs["groups"] / fold)
        for name in job.settings["models"]:
            model = load_model(job.inputs["models"] / name / fold)
            score_portion(model, chat, portion, groups).save(job.outputs["scores"] / name / fold)
