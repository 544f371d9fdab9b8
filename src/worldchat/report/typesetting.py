"""Tables set for an article and for the terminal."""

from collections.abc import Sequence

_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "\n": " ",
}
Cells = Sequence[Sequence[str]]


def latex_table(rows: Cells, caption: str, simulated: bool = False, labels: int = 1) -> str:
    """The first row is the header, and the first `labels` columns align left. It needs no package."""
    escape = str.maketrans(_SPECIAL)
    header, *body = (" & ".join(cell.translate(escape) for cell in row) + r" \\" for row in rows)
    caption = caption.translate(escape) + (" Simulated data." if simulated else "")
    layout = "l" * labels + "r" * (len(rows[0]) - labels)
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", rf"\begin{{tabular}}{{{layout}}}"]
    lines += [r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)


def terminal_table(rows: Cells, caption: str, simulated: bool = False, labels: int = 1) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [caption + (" Simulated data." if simulated else "")]
    for row in rows:
        cells = (cell.ljust(widths[i]) if i < labels else cell.rjust(widths[i]) for i, cell in enumerate(row))
        lines.append("  " + "  ".join(cells).rstrip())
    return "\n".join(lines)
