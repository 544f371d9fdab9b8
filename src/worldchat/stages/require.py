"""Fails a target that was asked for by name when its task had nothing to work on, or skipped a part."""

from worldchat.errors import WorldchatError
from worldchat.results.documents import read_document
from worldchat.stages.job import Job


def run(job: Job) -> None:
    status = read_document(job.inputs["status"])
    if skipped := status.get("skipped"):
        raise WorldchatError(skipped)
    if reason := status["reason"]:
        raise WorldchatError(f"No {job.settings['task']}: {reason}")
    job.outputs["passed"].touch()
