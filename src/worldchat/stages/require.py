"""Fails a target that was asked for by name when its task had nothing to work on."""

from worldchat.errors import WorldchatError
from worldchat.results.documents import read_document
from worldchat.stages.job import Job


def run(job: Job) -> None:
    if reason := read_document(job.inputs["status"])["reason"]:
        raise WorldchatError(f"No {job.settings['task']}: {reason}")
    job.outputs["passed"].touch()
