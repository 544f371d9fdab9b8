"""The paper's figures 2 and 3."""

from worldchat.detection.summaries import mark_headlines, roc_rows
from worldchat.report.figures.canvas import save_figure
from worldchat.report.figures.roc import roc_curves
from worldchat.results.documents import read_document
from worldchat.stages.job import Job


def run(job: Job) -> None:
    rows = [row for path in job.inputs["evaluations"] for row in read_document(path)["rows"]]
    mark_headlines(rows)
    task = job.settings["task"]
    save_figure(roc_curves(roc_rows(rows, task), task), job.outputs["figure"], job.simulated)
