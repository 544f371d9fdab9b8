"""Tables set for an article and for the terminal."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate

Cells = Sequence[Sequence[str]]

_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After \\, these would be read as its arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_SPECIAL |= {"ß": r"\ss{}", "æ": r"\ae{}", "ø": r"\o{}", "ł": r"\l{}", "’": "'", "–": "--", "…": r"\dots{}"}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
# pdfLaTeX stops at a character that its fonts lack, so it gets the second argument.
_ANY_CHARACTER = r"\providecommand{\anychar}[2]{\ifdefined\Umathcode#1\else#2\fi}"

# In points, for \footnotesize in the narrowest usual column: 7.7 cm with an 11 pt text.
_COLUMN, _EM, _GAP = 219.0, 9.25, 6.0
_WIDEST_LABELS, _NARROWEST_HEADING, _WIDEST_CELL = 130.0, 40.0, 80.0
_MOST_LINES, _MOST_ROW_LINES = 44, 38


def latex_table(rows: Cells, caption: str, simulated: bool = False, labels: int = 1) -> str:
    """The first row is the header, and the first `labels` columns align left.

    It needs no package, so it is made to fit here: long cells wrap, the columns that do not fit follow
    below under the same labels, and what is longer than a page continues in another table.
    """
    count = len(rows[0])
    repeated = labels if labels < count else min(count, 1)
    columns = [
        _wrapped_column(column, _WIDEST_LABELS / repeated if number < repeated else _WIDEST_CELL)
        for number, column in enumerate(zip(*rows, strict=True))
    ]
    pages: list[list[str]] = [[]]
    used = 0
    for chosen in _side_by_side(columns, repeated):
        layout = "".join("l" if number < labels else "r" for number in chosen)
        header, *body = zip(*(columns[number] for number in chosen), strict=True)
        for part in _page_long(body):
            height = sum(map(_height, [header, *part])) + 1
            if used and used + height > _MOST_LINES:
                pages, used = [*pages, []], 0
            pages[-1].append(_tabular(layout, header, part))
            used += height
    caption = _escape(" ".join(caption.split())) + (" Simulated data." if simulated else "")
    return "".join(_float(page, caption + " (Continued.)" * bool(n)) for n, page in enumerate(pages))


def _float(tabulars: list[str], caption: str) -> str:
    content = rf"\caption{{{caption}}}" + "\n" + r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}" + "\n"
    content += "\\par\\medskip\n".join(tabulars)
    head = _ANY_CHARACTER + "\n" if r"\anychar" in content else ""
    return f"{head}\\begin{{table}}\n\\centering\n{content}\\end{{table}}\n"


def _tabular(layout: str, header: Cells, body: Sequence[Cells]) -> str:
    def line(row: Cells) -> str:
        return " & ".join(map(_cell, layout, row)) + r" \\"

    lines = [rf"\begin{{tabular}}{{{layout}}}", r"\hline", line(header), r"\hline", *map(line, body)]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def _cell(side: str, lines: Sequence[str]) -> str:
    text = r"\\".join(map(_escape, lines))
    return text if len(lines) == 1 else rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _side_by_side(columns: Sequence[Cells], repeated: int) -> Iterator[list[int]]:
    """The columns of each tabular: the `repeated` ones, and as many more as fit."""
    widths = [max(_width(line) for cell in column for line in cell) + _GAP for column in columns]
    chosen = list(range(repeated))
    for number in range(repeated, len(columns)):
        if len(chosen) > repeated and sum(widths[own] for own in [*chosen, number]) > _COLUMN:
            yield chosen
            chosen = list(range(repeated))
        chosen = [*chosen, number]
    yield chosen


def _page_long(body: Sequence[Cells]) -> list[list[Cells]]:
    parts: dict[int, list[Cells]] = {0: []}
    for row, end in zip(body, accumulate(map(_height, body)), strict=True):
        parts.setdefault(end // _MOST_ROW_LINES, []).append(row)
    return list(parts.values())


def _height(row: Cells) -> int:
    return max(map(len, row))


def _wrapped_column(column: Sequence[str], widest: float) -> list[list[str]]:
    """Each cell's lines. The heading wraps rather than widen the column."""
    heading, body = column[0].replace("_", "_\0"), [_wrapped(cell, widest) for cell in column[1:]]
    needed = [_NARROWEST_HEADING, *map(_width, heading.replace("\0", " ").split())]
    needed += [_width(line) for cell in body for line in cell]
    return [_wrapped(heading, min(max(needed), widest)), *body]


def _wrapped(text: str, widest: float) -> list[str]:
    """Breaks at spaces, at NULs, which are not shown, and within a word that is too long by itself."""
    lines = [""]
    for piece in " ".join(text.split()).replace(" ", "\0 ").split("\0"):
        if lines[-1] and _width(lines[-1] + piece) > widest:
            lines, piece = [*lines, ""], piece.lstrip()
        for character in piece:
            if _width(lines[-1] + character) > widest:
                lines.append("")
            lines[-1] += character
    return lines


def _width(text: str) -> float:
    """In points, rounded up from the widths of Computer Modern."""
    return _EM * sum(map(_ems, text))


def _ems(character: str) -> float:
    base = unicodedata.normalize("NFD", character)[0]
    for group, ems in (("ijlf.,:;'![] ", 0.34), ("trsI()-", 0.4), ("0123456789aceogz", 0.5), ("mw%", 0.84)):
        if base in group:
            return ems
    return 0.56 if base.isascii() and base.islower() else 1.03 if base in "MW" or not base.isascii() else 0.8


def _escape(text: str) -> str:
    return "".join(map(_escaped, unicodedata.normalize("NFC", text)))


def _escaped(character: str) -> str:
    if character in _SPECIAL or " " <= character <= "~":
        return _SPECIAL.get(character, character)
    if not character.isprintable():
        return ""
    base, *marks = list(unicodedata.normalize("NFD", character))
    letter = base if base.isascii() and base.isalpha() else "?"
    if letter != "?" and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return rf"\anychar{{{character}}}{{{letter}}}"


def terminal_table(rows: Cells, caption: str, simulated: bool = False, labels: int = 1) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [caption + (" Simulated data." if simulated else "")]
    for row in rows:
        cells = (cell.ljust(widths[i]) if i < labels else cell.rjust(widths[i]) for i, cell in enumerate(row))
        lines.append("  " + "  ".join(cells).rstrip())
    return "\n".join(lines)
