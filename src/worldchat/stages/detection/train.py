"""Trains a batch of models on each fold's training side."""

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.detection.models.base import Training, train_model
from worldchat.stages.detection.sides import folds_of, messages_of
from worldchat.stages.job import Job


def run(job: Job) -> None:
    messages, events = messages_of(job), Events.load(job.inputs["events"])
    activities = {activity["name"]: events.of(activity) for activity in job.settings["activities"]}
    job.outputs["models"].mkdir()
    for number, fold in folds_of(job).items():
        happened = {name: own.between(*fold.train) for name, own in activities.items()}
        training = Training(
            messages[messages.between(*fold.train)], happened, Grid.named(job.settings["grid"])
        )
        for spec in job.settings["models"]:
            model = train_model(spec, training, job.settings["activities"])
            model.save(job.outputs["models"] / spec["name"] / number)
