"""What every kind of table file gives, and the reader of CSV and TSV.

Arrow reads the lines that are one well-formed row each, which is nearly all. The others are looked at one
by one, so that a broken row or a stray quote costs only its own line.
"""

import contextlib
import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from worldchat.logs.cells import flags
from worldchat.logs.lines import LONGEST_LINE, Block
from worldchat.logs.log_file import LogFile
from worldchat.logs.schema import REJECTED

IsHeader = Callable[[list[str]], bool]
Row = tuple[int, list[str]]
"""A line's number, and the cells of the row that starts on it."""
# A header is looked for below this many rows of titles at most.
TITLE_ROWS = 50
ROWS = 1 << 16
# What a spreadsheet puts under a table, in the languages whose dates are read and a few more.
SUMMARY = (
    r"(?i)^[\s\"]*((grand |sub-?)?totals?( g[eé]n[eé]ral)?|sum|average|mean|count|(gesamt)?(summe|ergebnis)|gesamt"
    r"|totale|totaal|suma|somme|итого|всего|合计|总计|合計)[\s\"]*(:.*|\(.*)?$"
)
# The cells of a row that holds nothing, such as one for units.
FILLER = r"^[\s\pZ-]*$"
SEPARATORS = ",;\t|"
# Empty lines, and the rules and counts that a database's client prints around a table.
_NO_ROW = r"^(?:[\s\pZ`\x1a,;|]*|[\s,;|+:=-]*[-=]{3}[\s,;|+:=-]*|\(\d+ rows?(?: affected)?\))$"
# Programs that write commas nearly always quote, so there a message may well hold a line like a row.
_FEWEST_SWALLOWED = 3


@dataclass(frozen=True)
class Cells:
    """A stretch of a table."""

    table: pa.Table
    """The columns under their headers. They are text unless the file gives them a type."""
    line: np.ndarray
    """The line on which each row starts, or its number in a file without lines."""
    rejected: pa.Table | None = None
    """The `line`, `reason` and `text` of what is not a row."""

    @classmethod
    def of(cls, rows: Sequence[Row], names: list[str]) -> "Cells":
        """Rows are cut or filled to the header's length."""
        columns = [[row[at] if at < len(row) else "" for _, row in rows] for at in range(len(names))]
        table = pa.table([pa.array(column, pa.string()) for column in columns], names)
        return cls(table, np.array([line for line, _ in rows], np.int64))


class NoHeader(Exception):
    """No row passes for the header."""

    def __init__(self, rows: Iterable[Sequence[str]]) -> None:
        self.rows = [[cell.strip() for cell in row if cell.strip()] for row in rows]
        """The rows that were tried."""


def column_names(header: Sequence[str]) -> list[str]:
    """Trimmed and distinct."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip()
        names[name if name and name not in names else f"{name} (column {number})"] = None
    return list(names)


def rejections(faults: Sequence[tuple[int, str, str]]) -> pa.Table | None:
    return pa.table([*map(list, zip(*faults, strict=True))], schema=REJECTED) if faults else None


def flattened(table: pa.Table) -> pa.Table:
    """Gives the fields of a nested object columns of their own, such as `author.name`."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table.rename_columns(column_names(table.column_names))


@dataclass(frozen=True)
class Header:
    line: int
    names: list[str]
    width: int
    """The number of columns without the nameless ones at the end."""
    separator: str
    padded: bool
    """Whether a space follows each separator."""


def find_header(log: LogFile, is_header: IsHeader) -> Header:
    tried = []
    lines = [*log.head.split("\n", TITLE_ROWS + 1), ""]
    for number, line in enumerate(lines[:-1][:TITLE_ROWS], 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            tried.append(cells)
            if cells and is_header([cell.strip() for cell in cells]):
                width = max(place for place, cell in enumerate(cells, 1) if cell.strip())
                padded = line.count(separator + " ") >= max(width - 1, 1)
                underlined = bool("---" in lines[number] and re.fullmatch(r"[\s,;|+:-]+", lines[number]))
                return Header(number + underlined, column_names(cells), width, separator, padded)
    raise NoHeader(tried)


def read_delimited(log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    """The rows below the first line that `is_header` accepts, as text. Empty lines are passed over."""
    header = find_header(log, is_header)
    yield Cells.of([], header.names)
    yield from log.ahead(_Rows(header, log).stretches())


class _Rows:
    def __init__(self, header: Header, log: LogFile) -> None:
        self._header, self._log = header, log
        self._warned = False
        separator, pad = rf"\x{ord(header.separator):02x}", " *+" if header.padded else ""
        bare = rf'(?:[^"{separator}\r\n][^{separator}\r\n]*)?'
        cell = rf'[^"{separator}\r]*' if header.padded else rf'(?:"(?:[^"]|"")*"|{bare})'
        self._one_row = f"^{cell}(?:{separator}{cell}){{{min(len(header.names) - 1, 1000)}}}$"
        self._cell = re.compile(rf'{pad}(?:"((?:[^"]++|"")*+)" *|({bare}))({separator}|\r*\n)'.encode())
        self._open_cell = re.compile(rf'{pad}"(?:[^"]++|"")*+\Z'.encode())

    def stretches(self) -> Iterator[Cells]:
        first, waiting = self._header.line + 1, Block.of(b"", 1)
        for block in self._log.blocks():
            block = Block.of(waiting.data + block.data, waiting.first) if len(waiting) else block
            cells, waiting = self._read(block.from_line(first) if block.first < first else block, more=True)
            yield cells
        if len(waiting):
            yield self._read(waiting, more=False)[0]

    def _read(self, block: Block, more: bool) -> tuple[Cells, Block]:
        """Also returns the lines at the end whose quote the next block may close."""
        numbers = np.arange(block.first, block.first + len(block))
        has_lone_return = b"\r" in block.data and block.data.count(b"\r") > block.data.count(b"\r\n")
        if b'"' not in block.data and not has_lone_return:
            with contextlib.suppress(pa.ArrowInvalid):
                if len(table := self._by_arrow(block.data)) == len(block):
                    return Cells(table, numbers), block.from_line(block.first + len(block))
        plain = flags(pc.match_substring_regex(text := block.lines().text, self._one_row))
        odd = ~plain
        odd[odd] = ~flags(pc.match_substring_regex(text.filter(odd), _NO_ROW))
        plain &= pc.binary_length(text).to_numpy() > 0
        rows, faults, done, stop = [], [], 0, len(block)
        for index in np.flatnonzero(odd).tolist():
            if index < done:
                continue
            line, start = block.first + index, int(block.ends[index - 1]) if index else 0
            cells, end = self._split(block.data, start)
            may_close = more and len(block.data) - start <= LONGEST_LINE
            if cells is None and may_close and self._open_cell.match(block.data, end):
                stop, plain[index:] = index, False
                break
            after = int(np.searchsorted(block.ends, end)) + 1
            if cells is not None and self._fits(cells) and not self._swallows(text[index:after], line):
                rows.append((line, cells))
                done, plain[index:after] = after, False
                continue
            for cells in self._mend(text[index].as_py()):
                if self._fits(cells):
                    rows.append((line, cells))
                elif "".join(cells).strip():
                    faults.append((line, self._reason(cells), text[index].as_py()))
        table, numbers = self._by_arrow(block.data if plain.all() else block.only(plain)), numbers[plain]
        if rows:
            others = Cells.of(rows, self._header.names)
            order = np.argsort(numbers := np.concatenate([numbers, others.line]), kind="stable")
            table, numbers = pa.concat_tables([table, others.table]).take(order), numbers[order]
        return Cells(table, numbers, rejections(faults)), block.from_line(block.first + stop)

    def _by_arrow(self, data: bytes) -> pa.Table:
        names = self._header.names
        if not data:
            return Cells.of([], names).table
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=self._header.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        if self._header.padded:
            return pa.table([pc.ascii_ltrim(column, " ") for column in table.columns], names)
        return table

    def _split(self, data: bytes, position: int) -> tuple[list[str] | None, int]:
        """The row that starts here and its end, or None and the start of the cell whose quotes are wrong."""
        cells = []
        while match := self._cell.match(data, position):
            cell = match[2] if match[1] is None else match[1].replace(b'""', b'"').replace(b"\r\n", b"\n")
            cells.append(cell.decode())
            position = match.end()
            if match[3].endswith(b"\n"):
                return cells, position
        return None, position

    def _swallows(self, lines: pa.Array, number: int) -> bool:
        """Whether the quotes around these lines are two strays, and what lies between them is rows.

        A line passes for a row if it has the header's columns, and a stamp or number shaped like the first line's.
        """
        if len(lines) < 2:
            return False
        first, *others = (line.split(self._header.separator) for line in lines.to_pylist() if line)
        column = max(range(len(first)), key=lambda place: '"' not in first[place] and _digits(first[place]))
        if column >= self._header.width:
            return False
        rows = sum(self._fits(cells) and _alike(cells[column], first[column]) for cells in others)
        if not rows:
            return False
        strays = 2 * rows > len(others) and (self._header.separator == "\t" or rows >= _FEWEST_SWALLOWED)
        if not self._warned:
            self._warned = True
            outcome = "They were read as rows" if strays else "They were read as one cell"
            self._log.warn(
                f"{self._log.path}, line {number}: a quote opens here and closes on line {number + len(lines) - 1}, "
                f"but lines between look like rows. {outcome}. If that is wrong, save the table as xlsx or JSON Lines."
            )
        return strays

    def _fits(self, cells: list[str]) -> bool:
        return len(cells) >= self._header.width and not "".join(cells[len(self._header.names) :]).strip()

    def _mend(self, line: str) -> list[list[str]]:
        """The rows on a line from a program that escapes quotes with a backslash, or not at all."""
        if "\r" in line:
            parts = [cells for part in line.split("\r") if part for cells in self._mend(part)]
            return parts if all(map(self._fits, parts)) else self._mend(line.replace("\r", " "))
        for spelling in (line, line.replace('\\"', '""')):
            cells, stray = self._split(data := f"{spelling}\n".encode(), 0)
            if cells is not None and (self._fits(cells) or self._header.separator != "\t"):
                return [cells]
        if self._open_cell.match(data, stray) and self._header.separator != "\t":
            return [[line]]
        cells = line.split(self._header.separator + " " * self._header.padded)
        return [[cell[1:-1] if re.fullmatch('".*"', cell) else cell for cell in cells]]

    def _reason(self, cells: list[str]) -> str:
        if len(cells) == 1 and self._header.separator in cells[0] and cells[0].count('"') % 2:
            return "a quote is not closed"
        return f"the header has {self._header.width} columns, but this row has {len(cells)}"


def _digits(cell: str) -> int:
    return sum(map(str.isdigit, cell))


def _alike(one: str, other: str) -> bool:
    """Whether two cells have the same punctuation, and about as many digits."""
    marks = [re.sub(r"^-|[\w\s]|\.\d+", "", cell) for cell in (one, other)]
    fewer, more = sorted(map(_digits, (one, other)))
    return marks[0] == marks[1] and more <= 2 * fewer + 2
