"""Writes one of the papers' tables in its three forms."""

from typing import Any

import pyarrow as pa

from worldchat.report.typesetting import latex_table, terminal_table
from worldchat.stages.job import Job


def publish(job: Job, output: str, layout: list[list[Any]], caption: str, labels: int = 1) -> str:
    """Writes CSV and LaTeX, by the paths' endings, and returns the text for the terminal."""
    header, *body = layout
    cells = [[_cell(value) for value in line] for line in layout]
    paths = job.outputs[output]
    for path in paths if isinstance(paths, list) else [paths]:
        if path.suffix == ".tex":
            path.write_text(latex_table(cells, caption, job.simulated, labels), encoding="utf-8")
        else:
            job.write_table(path, pa.table([[line[i] for line in body] for i in range(len(header))], header))
    return terminal_table(cells, caption, job.simulated, labels)


def side_by_side(layout: list[list[Any]], caption: str, simulated: bool) -> str:
    """For the terminal: a table whose second column is the model, with the models in one line."""
    header, *body = layout
    models = list(dict.fromkeys(line[1] for line in body))
    lines: dict[str, list[list[Any]]] = {}
    for key, _, *values in body:
        lines.setdefault(key, []).append(values)
    cells = [
        [
            key,
            *(
                " / ".join("  -  " if v is None else f"{v:.3f}" for v in column)
                for column in zip(*own, strict=True)
            ),
        ]
        for key, own in lines.items()
    ]
    return terminal_table(
        [[header[0], *header[2:]], *cells], f"{caption} By {' / '.join(models)}.", simulated
    )


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
