"""Caches every message's words as integer ids."""

from worldchat.corpus.tokenising import tokenise
from worldchat.results.parquet import read_parts
from worldchat.stages.job import Job

USES_PANDAS = False


def run(job: Job) -> None:
    texts = (part["text"] for part in read_parts(job.inputs["chat"], ["text"]))
    tokenise(texts, job.settings["tokeniser"]).save(job.outputs["words"])
