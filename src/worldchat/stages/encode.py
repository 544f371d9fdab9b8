"""Caches the normalised messages and events as arrays."""

from worldchat.corpus.encoding import MESSAGE_COLUMNS, encode_events, encode_messages
from worldchat.results.parquet import read_parquet, read_parts
from worldchat.stages.job import Job

USES_PANDAS = False


def run(job: Job) -> None:
    messages = encode_messages(read_parts(job.inputs["chat"], MESSAGE_COLUMNS))
    messages.save(job.outputs["messages"])
    encode_events(read_parquet(job.inputs["events"]), messages).save(job.outputs["events"])
