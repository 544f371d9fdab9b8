"""Groups the chat by connectivity and freshness."""

from worldchat.conversations.paper import group_by_freshness
from worldchat.results.arrays import narrow, write_arrays
from worldchat.stages.conversations.loading import load_chat
from worldchat.stages.job import Job
from worldchat.times import microseconds

USES_PANDAS = False


def run(job: Job) -> None:
    messages, settings = load_chat(job)
    found = group_by_freshness(messages, microseconds(settings.freshness), settings.radius)
    write_arrays(
        job.outputs["grouped"], {"conversation": narrow(found)}, {"method": "connectivity and freshness"}
    )
