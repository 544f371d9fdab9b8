"""Scores each fold's test groups with a batch of models. No event is among its inputs."""

from worldchat.corpus.groups import Groups
from worldchat.detection.models.base import load_model
from worldchat.stages.detection.sides import folds_of, messages_of
from worldchat.stages.job import Job


def run(job: Job) -> None:
    messages = messages_of(job)
    job.outputs["scores"].mkdir()
    for number, fold in folds_of(job).items():
        tested, groups = messages[messages.between(*fold.test)], Groups.load(job.inputs["groups"] / number)
        for name in job.settings["models"]:
            model = load_model(job.inputs["models"] / name / number)
            model.score(tested, groups).save(job.outputs["scores"] / name / number)
