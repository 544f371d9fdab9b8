"""JSON Lines, and JSON with lists of objects, at the top or under keys. The keys are the columns.

`JsonStream` steps the standard decoder, because ijson 3.6 was no faster, gives no line numbers, refuses the `NaN`
and the half emoji that exports hold, and took 970 MiB on 20,000 opening brackets.
"""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from itertools import dropwhile, groupby, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from worldchat.errors import WorldchatError
from worldchat.logs.cells import flags, whole_characters
from worldchat.logs.delimited import ROWS, Cells, IsHeader, NoHeader, flattened, rejections
from worldchat.logs.lines import LONGEST_LINE, Block
from worldchat.logs.log_file import LogFile

Items = Iterator[tuple[int, Any]]
"""Values, each after the line on which it starts."""
DEEPEST = 64
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_NO_RECORD = re.compile(r"\s*(?:$|//|#|```)")
# Objects that use their values as keys would otherwise make a column of each.
_MOST_KEYS = 500
# Of a list under a key. The first may be a notice that lacks a speaker.
_FIRST_ITEM, _ANY_ITEM = r":\s*\[\s*(\{)", r"(?::\s*\[|\},)\s*(\{)"
# Numbers stay as they are written, so that a name such as 1e3 survives.
_AS_TEXT = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)


class JsonStream:
    """The items of a JSON list, with only a few MB of the file in memory."""

    def __init__(self, log: LogFile, decoder: json.JSONDecoder) -> None:
        self._log, self._chunks, self._decoder = log, filter(None, log.chunks()), decoder
        self._text, self._position, self._counted, self._line = "", 0, 0, 1
        self.about: dict[str, Any] = {}
        """The document's other keys, as far as it has been read."""
        self.key: tuple[str, ...] = ()
        """The keys that lead to the list being read."""

    def items(self, is_wanted: Callable[[str], bool], wrapped: bool = False) -> Items:
        """The items of the list that the document is, or of its lists under wanted keys.

        With `wrapped`, a document that is a list holds objects with such keys.
        """
        while self._take("["):
            place = 0
            while wrapped and self._take("{"):
                yield from self._rest_of_object(is_wanted, (str(place := place + 1),))
            yield from self._rest_of_list()
        while self._take("{"):
            yield from self._rest_of_object(is_wanted, ())

    def values(self) -> Items:
        """The values, where one follows another with no list around them."""
        while not self._take("\0") and self._position < len(self._text):
            yield self._line, self._value()

    def _rest_of_object(self, is_wanted: Callable[[str], bool], path: tuple[str, ...]) -> Items:
        while not self._take("}"):
            key = str(self._value())
            wanted = is_wanted(key) and len(path) < DEEPEST
            if self._take("[" if wanted else "\0"):
                self.key = (*path, key)
                yield from self._rest_of_list()
            elif wanted and self._take("{"):
                yield from self._rest_of_object(is_wanted, (*path, key))
            else:
                self.about[key] = self._value()

    def _rest_of_list(self) -> Items:
        while not self._take("]"):
            yield self._line, self._value()

    def _take(self, mark: str) -> bool:
        """Steps over a bracket, if it comes next."""
        while len(self._text) - self._position <= LONGEST_LINE and (more := next(self._chunks, b"")):
            self._text = self._text[self._counted :] + more.decode()
            self._position, self._counted = self._position - self._counted, 0
            self._log.position += more.count(b"\n")
        self._position = _BETWEEN.match(self._text, self._position).end()  # type: ignore[union-attr]
        self._line += self._text.count("\n", self._counted, self._position)
        self._counted = self._position
        found = self._text.startswith(mark, self._position)
        self._position += found
        return found

    def _value(self) -> Any:
        """The value that a failed `_take` has stopped at."""
        text, start = self._text, self._position
        try:
            value, self._position = self._decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            check_depth(text[start : start + LONGEST_LINE], self._log, self._line)
            raise WorldchatError(
                f"{self._log.path}, line {self._line}: the JSON is truncated or damaged, or a record is over "
                "1 MiB. Export it again."
            ) from None
        if text.count("{", start, self._position) + text.count("[", start, self._position) > DEEPEST:
            check_depth(text[start : self._position], self._log, self._line)
        return value


def check_depth(text: str, log: LogFile, line: int) -> None:
    brackets = np.frombuffer(re.sub(r"[^\[\]{}]+", "", _STRING.sub("", text)).encode(), np.uint8)
    if np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0) > DEEPEST:
        raise WorldchatError(
            f"{log.path}, line {line}: the JSON is nested deeper than {DEEPEST}, which is the limit. "
            "Remove the record, or leave the file out."
        )


def is_json(log: LogFile) -> bool:
    is_named_so = log.name.lower().endswith((".jsonl", ".ndjson"))
    return is_named_so or bool(re.match(r'\s*(\[\s*)?\{\s*["}]', log.head))


def json_keys(log: LogFile, is_header: IsHeader) -> list[str]:
    """The keys of the file's first objects."""
    keys: dict[str, Any] = {}
    for row in _first_objects(log, r"(?m)(?:\A\s*\[\s*|^ *)(\{)"):
        keys |= row
        if is_header(list(keys)):
            return list(keys)
    listed = [list(row) for row in _first_objects(log, _ANY_ITEM)]
    for header in filter(is_header, listed):
        return header
    raise NoHeader([list(keys), *listed])


def _first_objects(log: LogFile, start: str) -> Iterator[dict[str, Any]]:
    for found in islice(re.finditer(start, log.head), 1000):
        with contextlib.suppress(ValueError, RecursionError):
            yield _flat(_AS_TEXT.raw_decode(log.head, found.start(1))[0])


def _stretches(log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    stream = JsonStream(log, _AS_TEXT)
    is_list = log.head.lstrip().startswith("[")

    def has_records(start: str) -> bool:
        return any(is_header(list(row)) for row in _first_objects(log, start))

    outer, inner = (r"\A\s*\[\s*(\{)", _FIRST_ITEM) if is_list else (r"(?m)(?:\A\s*|^)(\{)", _ANY_ITEM)
    if not has_records(outer) and has_records(inner):
        # Its other lists, of emotes say, are no records.
        for _, items in groupby(stream.items(lambda key: True, wrapped=True), key=lambda _: stream.key):
            yield from dropwhile(lambda cells: not is_header(cells.table.column_names), _listed(items))
    elif is_list:
        yield from _listed(stream.items(lambda key: False))
    elif re.match(r"\s*\{\s*\n", log.head):
        yield from _listed(stream.values())
    else:
        yield from (_lines(block, log) for block in log.blocks())


def read_json(log: LogFile, is_header: IsHeader) -> Iterator[Cells]:
    """Each stretch has the columns of those before it, and any new ones."""
    known: dict[str, None] = {}
    for cells in _stretches(log, is_header):
        known |= dict.fromkeys(cells.table.column_names)
        if not is_header(list(known)):
            raise NoHeader([list(known)])
        given = cells.table.column_names
        columns = {key: cells.table[key] if key in given else pa.nulls(len(cells.line)) for key in known}
        yield Cells(pa.table(columns), cells.line, cells.rejected)


def _lines(block: Block, log: LogFile) -> Cells:
    lines = block.lines()
    data = np.frombuffer(block.data, np.uint8)
    openings = np.searchsorted(np.flatnonzero((data == ord("{")) | (data == ord("["))), block.ends)
    for index in np.flatnonzero(np.diff(openings, prepend=0) > DEEPEST).tolist():
        check_depth(lines.text[index].as_py(), log, block.first + index)
    if flags(pc.and_(pc.starts_with(lines.text, "{"), pc.ends_with(lines.text, "}"))).all():
        with contextlib.suppress(ValueError, pa.ArrowException):
            if len(table := _by_arrow(block)) == len(block) and table.num_columns:
                return Cells(table, lines.numbers)
    numbered = enumerate(lines.text.to_pylist(), block.first)
    return _cells([(number, _object(line)) for number, line in numbered if not _NO_RECORD.match(line)])


def _object(line: str) -> dict[str, Any] | str:
    """The line itself if it holds none."""
    with contextlib.suppress(ValueError):
        if isinstance(value := _AS_TEXT.decode(line.strip().removesuffix(",")), dict):
            return value
    return line


def _by_arrow(block: Block) -> pa.Table:
    """Arrow would turn text that looks like a stamp into one, so the types are taken from a few lines."""
    sample = [json.loads(line) for line in block.data[: block.ends[:200][-1]].splitlines()]
    options = pyarrow.json.ParseOptions(pa.schema(pa.infer_type(sample)), unexpected_field_behavior="error")
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1)
    table = pyarrow.json.read_json(pa.BufferReader(block.data), reading, options)
    table.validate(full=True)
    return flattened(table)


def _listed(items: Items) -> Iterator[Cells]:
    return map(_cells, iter(lambda: list(islice(items, ROWS)), []))


def _cells(items: list[tuple[int, Any]]) -> Cells:
    rows = [(line, _flat(item)) for line, item in items if isinstance(item, dict)]
    faults = [(line, "not a JSON object", _text(item)) for line, item in items if not isinstance(item, dict)]
    keys = list({key: None for _, row in rows for key in row})[:_MOST_KEYS]
    table = pa.table({key: _column([row.get(key) for _, row in rows]) for key in keys})
    return Cells(table, np.array([line for line, _ in rows], np.int64), rejections(faults))


def _flat(value: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, item in value.items():
        name = _text(prefix + key)
        if key == "text" and isinstance(item, list):
            # Telegram saves a formatted message as its runs.
            item = "".join(str(run.get("text", "") if isinstance(run, dict) else run) for run in item)
        flat |= _flat(item, f"{name}.") if isinstance(item, dict) else {name: item}
    return flat


def _text(value: Any) -> Any:
    if isinstance(value, str):
        return whole_characters(value)
    return None if value is None else json.dumps(value)


def _column(values: list[Any]) -> pa.Array:
    if not any(isinstance(value, list) for value in values):
        return pa.array(map(_text, values), pa.string())
    lists = (v if isinstance(v, list) else [] if v is None else _text(v).split("|") for v in values)
    return pa.array([list(map(_text, items)) for items in lists], pa.list_(pa.string()))
