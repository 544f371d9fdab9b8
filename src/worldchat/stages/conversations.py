"""The stages that group the chat into conversations."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from worldchat.config.conversations import Conversations
from worldchat.conversations.audience import AUDIENCE_COLUMNS, with_audience
from worldchat.conversations.best import choose
from worldchat.conversations.blocks import surroundings
from worldchat.conversations.found import MODELS, conversation_rows
from worldchat.conversations.labels import read_reference
from worldchat.conversations.learned.model import AFTER, BEFORE, LinkModel
from worldchat.conversations.paper import group_by_freshness
from worldchat.conversations.reference import Reference
from worldchat.conversations.rules import group_by_rules
from worldchat.corpus.messages import Messages
from worldchat.logs.names import other_names
from worldchat.results.arrays import narrow, read_arrays, write_arrays
from worldchat.results.parquet import read_parts
from worldchat.results.tables import write_table
from worldchat.stages.job import Job
from worldchat.times import microseconds


def load_chat(job: Job) -> tuple[Messages, Conversations]:
    """The messages with their audience, and their words if the rule gives them."""
    settings = Conversations.model_validate(job.settings["conversations"])
    messages = Messages.load(job.inputs["messages"], [job.inputs["words"]] if "words" in job.inputs else [])
    messages = replace(messages, other_names=other_names(job.inputs["chat"].parent))
    return with_audience(messages, read_parts(job.inputs["chat"], AUDIENCE_COLUMNS), settings), settings


def match_labels(job: Job) -> None:
    """Caches the labelled conversations as rows of the chat."""
    folder = job.settings["folder"] and Path(job.settings["folder"])
    messages = Messages.load(job.inputs["messages"])
    read_reference(folder, job.inputs["chat"], messages, job.settings["seed"]).save(job.outputs["reference"])


def group_paper(job: Job) -> None:
    """Groups the chat by connectivity and freshness."""
    messages, settings = load_chat(job)
    found = group_by_freshness(messages, microseconds(settings.freshness), settings.radius)
    write_arrays(
        job.outputs["grouped"], {"conversation": narrow(found)}, {"method": "connectivity and freshness"}
    )


def learn_links(job: Job) -> None:
    """Learns `best` from the labels, and stores the model if it beats the rules."""
    messages, settings = load_chat(job)
    reference = Reference.load(job.inputs["reference"])
    taught = reference.row[reference.on("train", "dev") & (reference.row >= 0)]
    around = surroundings(messages, taught, BEFORE, AFTER)

    def learn() -> None:
        choice = choose(messages, reference, settings.radius, job.settings["seed"], job.threads)
        if choice.model:
            choice.model.save(job.outputs["model"], {"method": choice.method})
        else:
            write_arrays(job.outputs["model"], {}, {"method": choice.method})

    names = np.array(sorted(messages.other_names.items()), str)
    job.reuse_or(learn, job.inputs["reference"], names, chat_rows=around)


def group_best(job: Job) -> None:
    """Groups the chat with the learned model, or with the rules where there is none."""
    messages, settings = load_chat(job)
    weights, about = read_arrays(job.inputs["model"]) if job.inputs["model"] else ({}, {"method": "rules"})
    if weights:
        found = LinkModel.load(job.inputs["model"]).group(messages, settings.radius, threads=job.threads)
    else:
        found = group_by_rules(messages, settings.radius)
    write_arrays(job.outputs["grouped"], {"conversation": narrow(found)}, {"method": about["method"]})


def collect(job: Job) -> None:
    """Puts both models' conversations together, as arrays and as a table."""
    grouped = {model: read_arrays(job.inputs[model]) for model in MODELS}
    found = {model: arrays["conversation"] for model, (arrays, _) in grouped.items()}
    write_arrays(
        job.outputs["found"], found, {model: about["method"] for model, (_, about) in grouped.items()}
    )
    write_table(job.outputs["table"], conversation_rows(job.inputs["chat"], found), job.simulated)
