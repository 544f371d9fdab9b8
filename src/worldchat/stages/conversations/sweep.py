"""Sweeps the freshness of `paper`: the paper's table IV and figure 1."""

from worldchat.conversations.judging import SWEEP_COLUMNS, freshness_sweep
from worldchat.conversations.reference import Reference
from worldchat.report.figures.canvas import empty_figure, save_figure
from worldchat.report.figures.freshness import freshness_figure
from worldchat.results.tables import table_of, write_table
from worldchat.stages.conversations.loading import load_chat
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish
from worldchat.times import seconds

_SHOWN = {"p_miss": "misses", "p_false_alarm": "false alarms", "error": "mean", "one_to_one": "one-to-one"}

USES_PANDAS = False


def run(job: Job) -> None:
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
