"""Groups one part of the test side under one grid."""

from worldchat.corpus.groups import Groups
from worldchat.stages.detection.inputs import messages_of, portions_of
from worldchat.stages.job import Job


def run(job: Job) -> None:
    messages = messages_of(job)
    for portion in portions_of(job):
        chat = portion.fold.tested_chat(messages)
        groups = Groups.of(chat[portion.rows(chat)], portion.grid)
        groups.save(job.outputs["groups"] / str(portion.number))
