"""What the stages of a grid share: the messages, and each fold with the name of its folder."""

from dataclasses import replace

from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Fold, Split
from worldchat.results.arrays import read_arrays
from worldchat.stages.job import Job


def messages_of(job: Job) -> Messages:
    messages = Messages.load(job.inputs["messages"], job.inputs.get("words"))
    for roles in job.inputs.get("roles", []):
        messages = replace(messages, extra={"role": read_arrays(roles)[0]["role"]})
    return messages


def folds_of(job: Job) -> dict[str, Fold]:
    return {str(number): fold for number, fold in enumerate(Split.load(job.inputs["split"]).folds)}
