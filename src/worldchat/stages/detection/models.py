"""Trains a batch of models under one grid, and scores a part of the test side with it."""

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.detection.models.base import Training, load_model, train_model
from worldchat.detection.trial import score_portion
from worldchat.stages.detection.inputs import messages_of, portions_of
from worldchat.stages.job import Job


def train(job: Job) -> None:
    messages, events = messages_of(job), Events.load(job.results.event_arrays)
    grid, activities = Grid.named(job.settings["grid"]), job.settings["activities"]
    job.outputs["models"].mkdir()
    for number, end in enumerate(job.settings["until"]):
        said, early = messages.until(end), events.between(None, end)
        training = Training(said, {own["name"]: early.of(own).known_to(said) for own in activities}, grid)
        for spec in job.settings["models"]:
            train_model(spec, training, activities).save(job.outputs["models"] / spec["name"] / str(number))


def score(job: Job) -> None:
    """It reads no event."""
    messages = messages_of(job)
    for portion in portions_of(job):
        fold = str(portion.number)
        groups = Groups.load(job.inputs["groups"] / fold)
        for name in job.settings["models"]:
            model = load_model(job.inputs["models"] / name / fold)
            score_portion(model, messages, portion, groups).save(job.outputs["scores"] / name / fold)
