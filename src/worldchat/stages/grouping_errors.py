"""The stages that judge the found conversations against the labels."""

import numpy as np

from worldchat.conversations.judging import GROUPING_COLUMNS, SWEEP_COLUMNS, freshness_sweep, grouping_rows
from worldchat.conversations.reference import Reference
from worldchat.corpus.messages import Messages
from worldchat.measures.grouping import MEASURES
from worldchat.results.arrays import read_arrays
from worldchat.results.documents import write_status
from worldchat.results.tables import table_of, write_table
from worldchat.stages.conversations import load_chat
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish
from worldchat.times import seconds
from worldchat.wording import counted

_SHOWN = {"p_miss": "misses", "p_false_alarm": "false alarms", "error": "mean", "one_to_one": "one-to-one"}


def judge(job: Job) -> None:
    """Judges both models' conversations against the labels."""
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


def sweep_freshness(job: Job) -> None:
    """Sweeps the freshness of `paper`: the paper's table IV and figure 1."""
    from worldchat.report.figures.canvas import empty_figure, save_figure
    from worldchat.report.figures.freshness import freshness_figure

    messages, settings = load_chat(job)
    sweep = freshness_sweep(messages, Reference.load(job.inputs["reference"]), settings)
    write_table(job.outputs["table"], table_of(sweep, SWEEP_COLUMNS), job.simulated)
    cells = [["freshness (s)", *_SHOWN.values()]]
    cells += [[str(row["freshness_s"]), *(f"{row[name]:.2%}" for name in _SHOWN)] for row in sweep]
    caption = "Grouping by connectivity and freshness, on the training side."
    publish([job.outputs["latex"]], cells, caption, job.simulated)
    if sweep:
        figure = freshness_figure(sweep, seconds(settings.freshness))
    else:
        figure = empty_figure("The freshness sweep needs labelled conversations on the training side.")
    save_figure(figure, job.outputs["figure"], job.simulated)
