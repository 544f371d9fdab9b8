"""Gathers the paired differences between models, of whichever tasks have run."""

from worldchat.detection.summaries import COMPARISON
from worldchat.results.documents import read_document
from worldchat.results.tables import table_of, write_table
from worldchat.stages.job import Job


def run(job: Job) -> None:
    rows = []
    for grid in job.settings["grids"]:
        if job.results.evaluation(grid).exists():
            for row in read_document(job.results.evaluation(grid))["rows"]:
                rows += [row | {"task": grid.partition("-")[0]} | pair for pair in row.get("comparisons", [])]
    write_table(job.outputs["table"], table_of(rows, COMPARISON), job.simulated)
