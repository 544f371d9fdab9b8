"""Fails a target that was asked for by name when its task had nothing to work on."""

from worldchat.errors import WorldchatError
from worldchat.stages.job import Job
from worldchat.storage.documents import read_document


def run(job: Job) -> None:
    if reason := read_document(job.inputs["status"])["reason"]:
        raise WorldchatError(f"No {job.settings['task']}: {reason}")
    job.outputs["passed"].touch()
