"""Learns `best` from the labels, and stores the model if it beats the rules."""

from worldchat.conversations.best import choose
from worldchat.conversations.reference import Reference
from worldchat.results.arrays import write_arrays
from worldchat.stages.conversations.loading import load_chat
from worldchat.stages.job import Job

USES_PANDAS = False


def run(job: Job) -> None:
    messages, settings = load_chat(job)
    reference = Reference.load(job.inputs["reference"])
    choice = choose(messages, reference, settings.radius, job.settings["seed"], job.threads)
    if choice.model:
        choice.model.save(job.outputs["model"], {"method": choice.method})
    else:
        write_arrays(job.outputs["model"], {}, {"method": choice.method})
