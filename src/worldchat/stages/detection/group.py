"""Groups each fold's test messages under one grid."""

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.stages.detection.sides import folds_of, messages_of
from worldchat.stages.job import Job


def run(job: Job) -> None:
    messages, grid = messages_of(job), Grid.named(job.settings["grid"])
    job.outputs["groups"].mkdir()
    for number, fold in folds_of(job).items():
        Groups.of(messages[messages.between(*fold.test)], grid).save(job.outputs["groups"] / number)
