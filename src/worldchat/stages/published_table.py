"""Writes one of the papers' tables in its three forms."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from worldchat.storage.layout import latex_table, terminal_table
from worldchat.storage.tables import write_table


def publish(
    paths: list[Path], layout: list[list[Any]], caption: str, simulated: bool, labels: int = 1
) -> str:
    """Writes CSV and LaTeX, by the paths' endings, and returns the text for the terminal."""
    header, *body = layout
    cells = [[_cell(value) for value in line] for line in layout]
    for path in paths:
        if path.suffix == ".tex":
            path.write_text(latex_table(cells, caption, simulated, labels), encoding="utf-8")
        else:
            write_table(
                path, pa.table([[line[i] for line in body] for i in range(len(header))], header), simulated
            )
    return terminal_table(cells, caption, simulated, labels)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
