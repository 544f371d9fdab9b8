"""What the stages of conversations all start from."""

from worldchat.config.conversations import Conversations
from worldchat.conversations.audience import AUDIENCE_COLUMNS, with_audience
from worldchat.corpus.messages import Messages
from worldchat.results.parquet import read_parts
from worldchat.stages.job import Job


def load_chat(job: Job) -> tuple[Messages, Conversations]:
    """The messages with their audience, and their words if the rule gives them."""
    settings = Conversations.model_validate(job.settings["conversations"])
    messages = Messages.load(job.inputs["messages"], [job.inputs["words"]] if "words" in job.inputs else [])
    return with_audience(messages, read_parts(job.inputs["chat"], AUDIENCE_COLUMNS), settings), settings
