"""Judges both models' conversations against the labels."""

import numpy as np

from worldchat.conversations.judging import GROUPING_COLUMNS, grouping_rows
from worldchat.conversations.reference import Reference
from worldchat.corpus.messages import Messages
from worldchat.measures.grouping import MEASURES
from worldchat.results.arrays import read_arrays
from worldchat.results.documents import write_status
from worldchat.results.tables import table_of, write_table
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish
from worldchat.wording import counted

USES_PANDAS = False


def run(job: Job) -> None:
    messages = Messages.load(job.inputs["messages"])
    found, methods = read_arrays(job.inputs["found"])
    rows = grouping_rows(messages, Reference.load(job.inputs["reference"]), found, job.settings["miss_cost"])
    write_table(job.outputs["table"], table_of(rows, GROUPING_COLUMNS), job.simulated)

    side = rows[-1]["side"] if rows else "test"
    cells = [["model", *MEASURES]]
    for row in rows:
        if row["side"] == side:
            cells.append(
                [row["model"], *("" if np.isnan(row[name]) else f"{row[name]:.3f}" for name in MEASURES)]
            )
    caption = f"Grouping on the {side} side."
    shown = publish([job.outputs["latex"]], cells, caption, job.simulated)

    counts = {model: int((found[model] == np.arange(len(messages))).sum()) for model in found}
    summary = f"{counted(counts['best'], 'conversation')} by best ({methods['best']}), "
    summary += f"{counts['paper']:,} by paper."
    summary += f"\n{shown}" if rows else " No labels to judge them by."
    write_status(job.outputs["status"], summary, None if len(messages) else "the logs hold no messages.")
