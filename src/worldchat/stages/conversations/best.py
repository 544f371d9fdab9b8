"""Groups the chat with the learned model, or with the rules where there is none."""

from worldchat.conversations.learned.model import LinkModel
from worldchat.conversations.rules import group_by_rules
from worldchat.results.arrays import narrow, read_arrays, write_arrays
from worldchat.stages.conversations.loading import load_chat
from worldchat.stages.job import Job

USES_PANDAS = False


def run(job: Job) -> None:
    messages, settings = load_chat(job)
    weights, about = read_arrays(job.inputs["model"]) if job.inputs["model"] else ({}, {"method": "rules"})
    if weights:
        found = LinkModel.load(job.inputs["model"]).group(messages, settings.radius, threads=job.threads)
    else:
        found = group_by_rules(messages, settings.radius)
    write_arrays(job.outputs["grouped"], {"conversation": narrow(found)}, {"method": about["method"]})
