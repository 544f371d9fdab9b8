"""Settles where the training side ends and the test side starts."""

from worldchat.corpus.events import Events
from worldchat.corpus.split import Split, split_by_time
from worldchat.stages.detection.sides import messages_of
from worldchat.stages.job import Job


def run(job: Job) -> None:
    if len(Events.load(job.inputs["events"])):
        split = split_by_time(
            messages_of(job).time, **job.settings["split"], timezone=job.settings["timezone"]
        )
    else:
        split = Split([], "the logs hold no events. List an event log under input.events.")
    split.save(job.outputs["split"])
