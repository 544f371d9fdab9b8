"""The paper's figures 2 and 3."""

from worldchat.experiments.summaries import mark_headlines, roc_rows
from worldchat.report.figures.canvas import save_figure
from worldchat.report.figures.roc import roc_curves
from worldchat.stages.job import Job
from worldchat.storage.documents import read_document


def run(job: Job) -> None:
    rows = [row for path in job.inputs["evaluations"] for row in read_document(path)["rows"]]
    mark_headlines(rows)
    task = job.settings["task"]
    save_figure(roc_curves(roc_rows(rows, task), task), job.outputs["figure"], job.simulated)
