"""Caches the labelled conversations as rows of the chat."""

from pathlib import Path

from worldchat.conversations.labels import read_reference
from worldchat.corpus.messages import Messages
from worldchat.stages.job import Job


def run(job: Job) -> None:
    folder = job.settings["folder"] and Path(job.settings["folder"])
    messages = Messages.load(job.inputs["messages"])
    read_reference(folder, job.inputs["chat"], messages, job.settings["seed"]).save(job.outputs["reference"])
