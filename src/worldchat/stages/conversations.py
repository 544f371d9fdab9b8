"""The stages that group the chat into conversations, and judge those against the labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from worldchat.config.tasks import Conversations
from worldchat.conversations import paper
from worldchat.conversations.audience import AUDIENCE_COLUMNS, with_audience
from worldchat.conversations.blocks import conversation_rows, surroundings
from worldchat.conversations.labels import Reference, read_reference
from worldchat.conversations.rules import group_by_rules
from worldchat.corpus.messages import Messages
from worldchat.logs.names import other_names
from worldchat.measures.grouping import MEASURES
from worldchat.results.arrays import narrow, read_arrays, write_arrays
from worldchat.results.files import write_status
from worldchat.results.parquet import read_parts
from worldchat.results.tables import table_of
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish
from worldchat.times import microseconds, seconds
from worldchat.wording import counted

_SHOWN = {"p_miss": "misses", "p_false_alarm": "false alarms", "error": "mean", "one_to_one": "one-to-one"}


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


def learn_links(job: Job) -> None:
    """Learns `best` from the labels, and stores the model if it beats the rules."""
    from worldchat.conversations.best import choose
    from worldchat.conversations.learned.model import AFTER, BEFORE

    messages, settings = load_chat(job)
    reference = Reference.load(job.inputs["reference"])
    taught = reference.row[reference.on("train", "dev") & (reference.row >= 0)]
    around = surroundings(messages, taught, BEFORE, AFTER)

    def learn() -> None:
        model, method = choose(messages, reference, settings.radius, job.settings["seed"], job.threads)
        if model:
            model.save(job.outputs["model"], method)
        else:
            write_arrays(job.outputs["model"], {}, {"method": method})

    names = np.array(sorted(messages.other_names.items()), str)
    job.reuse_or(learn, job.inputs["reference"], names, chat_rows=around)


def group_best(job: Job) -> None:
    """Groups the chat with the learned model, or with the rules where there is none."""
    messages, settings = load_chat(job)
    weights, about = read_arrays(job.inputs["model"]) if job.inputs["model"] else ({}, {"method": "rules"})
    if weights:
        from worldchat.conversations.learned.model import LinkModel

        found = LinkModel.load(job.inputs["model"]).group(messages, settings.radius, threads=job.threads)
    else:
        found = group_by_rules(messages, settings.radius)
    write_arrays(job.outputs["grouped"], {"conversation": narrow(found)}, {"method": about["method"]})


def group_paper(job: Job) -> None:
    """Groups the chat by connectivity and freshness, and stores that beside what `best` found."""
    messages, settings = load_chat(job)
    fresh = paper.group_by_freshness(messages, microseconds(settings.freshness), settings.radius)
    best, about = read_arrays(job.inputs["best"])
    found = {"paper": narrow(fresh), "best": best["conversation"]}
    methods = {"paper": "connectivity and freshness", "best": about["method"]}
    write_arrays(job.outputs["found"], found, methods)
    job.write_table("table", conversation_rows(job.inputs["chat"], found))


def judge_grouping(job: Job) -> None:
    """Judges both models' conversations against the labels."""
    (messages, settings), reference = load_chat(job), Reference.load(job.inputs["reference"])
    _write_sweep(job, paper.freshness_sweep(messages, reference, settings), settings)
    found, methods = read_arrays(job.inputs["found"])
    rows = paper.grouping_rows(messages, reference, found, settings.miss_cost)
    job.write_table("table", table_of(rows, paper.GROUPING_COLUMNS))

    side = rows[-1]["side"] if rows else "test"
    cells = [["model", *MEASURES]]
    for row in (row for row in rows if row["side"] == side):
        cells.append([row["model"], *("" if np.isnan(row[m]) else f"{row[m]:.3f}" for m in MEASURES)])
    shown = publish(job, "latex", cells, f"Grouping on the {side} side.")

    counts = {model: int((found[model] == np.arange(len(messages))).sum()) for model in found}
    summary = f"{counted(counts['best'], 'conversation')} by best ({methods['best']}), "
    summary += f"{counts['paper']:,} by paper."
    summary += f"\n{shown}" if rows else " No labels to judge them by."
    write_status(job.outputs["status"], summary, None if len(messages) else "the logs hold no messages.")


def _write_sweep(job: Job, sweep: list[dict], settings: Conversations) -> None:
    """The sweep of the freshness of `paper`: the paper's table IV and figure 1."""
    from worldchat.report.figures import freshness_figure

    job.write_table("sweep", table_of(sweep, paper.SWEEP_COLUMNS))
    cells = [["freshness (s)", *_SHOWN.values()]]
    cells += [[str(row["freshness_s"]), *(f"{row[name]:.2%}" for name in _SHOWN)] for row in sweep]
    caption = "Grouping by connectivity and freshness, on the training side."
    publish(job, "sweep_latex", cells, caption)
    job.write_figure("freshness", freshness_figure(sweep, seconds(settings.freshness)) if sweep else None)
