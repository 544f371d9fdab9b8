"""Groups the chat with the learned model, or with the rules where there is none."""

from worldchat.conversations.rules import group_by_rules
from worldchat.stages.conversations.loading import load_chat
from worldchat.stages.job import Job
from worldchat.storage.arrays import narrow, write_arrays


def run(job: Job) -> None:
    messages, settings = load_chat(job)
    found = group_by_rules(messages, settings.radius)
    write_arrays(job.outputs["grouped"], {"conversation": narrow(found)}, {"method": "rules"})
