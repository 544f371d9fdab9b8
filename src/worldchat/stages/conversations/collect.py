"""Puts both models' conversations together, as arrays and as a table."""

from worldchat.conversations.found import MODELS, conversation_rows
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.tables import write_table
from worldchat.stages.job import Job

USES_PANDAS = False


def run(job: Job) -> None:
    grouped = {model: read_arrays(job.inputs[model]) for model in MODELS}
    found = {model: arrays["conversation"] for model, (arrays, _) in grouped.items()}
    write_arrays(
        job.outputs["found"], found, {model: about["method"] for model, (_, about) in grouped.items()}
    )
    write_table(job.outputs["table"], conversation_rows(job.inputs["chat"], found), job.simulated)
