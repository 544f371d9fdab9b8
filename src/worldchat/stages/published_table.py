"""Writes one of the papers' tables in its three forms."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from worldchat.report.typesetting import latex_table, terminal_table
from worldchat.stages.job import Job

Layout = Sequence[Sequence[Any]]


def publish(job: Job, output: str, layout: Layout, caption: str, labels: int = 1, latex: Layout = ()) -> str:
    """Writes CSV and LaTeX, by the paths' endings, and returns the text for the terminal. `latex` may say more."""
    cells = as_cells(latex or layout)
    paths = job.outputs[output]
    for path in paths if isinstance(paths, list) else [paths]:
        if path.suffix == ".tex":
            path.write_text(latex_table(cells, caption, job.simulated, labels), encoding="utf-8")
        else:
            job.write_table(path, pa.table([column[1:] for column in zip(*layout, strict=True)], layout[0]))
    return terminal_table(cells, caption, job.simulated, labels)


def as_cells(layout: Layout) -> list[list[str]]:
    return [[_cell(value) for value in line] for line in layout]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
