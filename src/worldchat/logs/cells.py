"""Small operations on Arrow columns that the readers share, and numbers as people write them."""

import contextlib
import re
import unicodedata
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.lines import encoding_of

Column: TypeAlias = pa.Array | pa.ChunkedArray
# Not NA or None, which are also a region and a name.
_NULLS = ["NULL", "null", "\\N", "(null)", "(NULL)", "[NULL]", "[null]", "<null>", "<NULL>", "<NA>", "#N/A"]
# Beyond this a float no longer tells whole numbers apart, so it is no place.
_LARGEST = 1e15
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_MISSING = r"(?i)^(#?n/?a|<na>|-?nan|[(\[<]?null[)\]>]?|nil|none|unknown|\\n|[-\x{2013}\x{2014}?.]+)$"
_GROUPED_BY_COMMAS = r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_GROUPED_BY_POINTS = r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"


def whole(column: Column) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    filled = [chunk for chunk in column.chunks if len(chunk)]
    return filled[0] if len(filled) == 1 else column.combine_chunks()


def flags(column: Column) -> np.ndarray:
    """A boolean column for NumPy. Null is false."""
    return whole(column.fill_null(False) if column.null_count else column).to_numpy(zero_copy_only=False)


def microseconds(table: pa.Table) -> np.ndarray:
    return whole(table["time"]).view(pa.int64()).to_numpy()


def text_buffers(text: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of all values, and the offsets of each in them."""
    if not len(text):
        return np.zeros(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, data = text.buffers()
    offsets = np.frombuffer(offsets, np.int32, len(text) + 1, text.offset * 4)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def as_text(column: Column) -> pa.StringArray:
    """Any column as a user would see it. Lists are joined by `|`."""
    column = whole(column).dictionary_decode() if pa.types.is_dictionary(column.type) else whole(column)
    if column.type == pa.string():
        return column
    if is_list(column):
        return pc.binary_join(with_items(column, lambda items: as_text(items).fill_null("")), "|")
    if pa.types.is_floating(column.type):
        column = column.cast(pa.float64())
        column = pc.if_else(pc.is_nan(column), None, column)
        integral = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**62))
        integers = pc.if_else(integral, column, None).cast(pa.int64())
        return pc.coalesce(integers.cast(pa.string()), column.cast(pa.string()))
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        values = column.to_pylist()
        encoding = encoding_of(b" ".join(value for value in values if isinstance(value, bytes)))
        texts = (one.decode(encoding, "replace") if isinstance(one, bytes) else one for one in values)
        return pa.array([None if text is None else str(text) for text in texts], pa.string())


def is_list(column: Column) -> bool:
    return isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def with_items(lists: Column, change: Callable[[pa.Array], pa.Array]) -> pa.ListArray:
    """The lists with their items changed. Items that become null are dropped, and a null list is empty."""
    lists = whole(lists)
    offsets = np.concatenate([[0], np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy())])
    items = change(lists.flatten())
    if items.null_count:
        offsets = np.concatenate([[0], np.cumsum(flags(items.is_valid()))])[offsets]
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), items.drop_null())


def with_columns(table: pa.Table, **columns: Any) -> pa.Table:
    """Adds or replaces columns. A text or a truth value stands for itself in every row."""
    filled = {
        name: pa.repeat(one, len(table)) for name, one in columns.items() if isinstance(one, str | bool)
    }
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns | filled)


def map_distinct(values: Column, change: Callable[[Any], Any], kind: Any = None) -> pa.Array:
    """Calls a Python function once for each distinct value. It gives text unless `kind` says otherwise."""
    coded = whole(values).dictionary_encode()
    return pa.array(map(change, coded.dictionary.to_pylist()), kind or pa.string()).take(coded.indices)


def map_rows(text: pa.StringArray, rows: np.ndarray, change: Callable[[str], str | None]) -> pa.StringArray:
    if not rows.any():
        return text
    return pc.replace_with_mask(text, pa.array(rows), map_distinct(text.filter(rows), change))


def blank(text: Column) -> np.ndarray:
    text = whole(text)
    return (np.diff(text_buffers(text)[1]) == 0) | flags(pc.or_kleene(text.is_null(), pc.utf8_is_space(text)))


def null_as_empty(text: pa.StringArray) -> pa.StringArray:
    """For optional columns, in which databases and their clients spell out that there is nothing."""
    missing = pc.is_in(pc.ascii_trim_whitespace(text), pa.array(_NULLS))
    return pc.if_else(missing, None, text) if missing.true_count else text


def without_point(text: pa.StringArray) -> pa.StringArray:
    """12 for the 12.0 that a spreadsheet or pandas has made of a name."""
    return pc.replace_substring_regex(text, r"^(-?\d+)[.,]0+$", r"\1")


def composed(text: pa.StringArray) -> pa.StringArray:
    """Unicode's form NFC, so that an accent typed on a Mac equals one typed elsewhere."""
    if text_buffers(text)[0].max(initial=0) < 0xCC:
        return text
    marked = flags(pc.match_substring_regex(text, r"[\pM\x{1160}-\x{11ff}]"))
    return map_rows(text, marked, lambda value: unicodedata.normalize("NFC", value))


def label(text: pa.StringArray) -> pa.StringArray:
    """A name or keyword: trimmed, and null when nothing is left."""
    data, offsets = text_buffers(text)
    if not data.size:
        return pa.nulls(len(text), pa.string())
    if data.min() <= ord(" ") or data.max() > ord("~"):
        text = composed(pc.utf8_trim_whitespace(text))
        text = pc.replace_substring(text, "\xa0", " ") if data.max() > ord("~") else text
        offsets = text_buffers(text)[1]
    empty = np.diff(offsets) == 0
    return pc.if_else(pa.array(empty), None, text) if empty.any() else text


def one_label(text: str) -> str:
    """What `label` makes of a single name."""
    return unicodedata.normalize("NFC", text.strip()).replace("\xa0", " ")


def whole_characters(text: str) -> str:
    """Half of an emoji is valid in JSON and in a workbook, but not in UTF-8."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def header_key(header: str) -> str:
    """A column's name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold()) or header.strip()


class Numbers:
    """Reads one file's numbers, with decimal commas or grouped digits, and remembers which mark they have shown."""

    def __init__(self) -> None:
        self.mark: str | None = None
        self.ambiguous: str | None = None
        """A number such as 1,234 that came before any other showed the mark. Its comma was a decimal one."""

    def parse(self, columns: list[Column]) -> tuple[list[pa.Array], np.ndarray]:
        """The columns as floats, and the rows in which one holds something else."""
        values = [None if self.mark == "," else _cast(whole(column)) for column in columns]
        unreadable = np.zeros(len(columns[0]), bool)
        if any(column is None for column in values):
            texts = [_tidy(as_text(column)) for column in columns]
            self._learn(pa.concat_arrays(texts))
            for index, text in enumerate(map(self._with_point, texts)):
                plain = pc.match_substring_regex(text, _PLAIN)
                values[index] = pc.if_else(plain, text, None).cast(pa.float64())
                unreadable |= flags(pc.invert(pc.or_(plain, pc.match_substring_regex(text, _MISSING))))
        for column in values:
            unreadable |= flags(pc.greater(pc.abs(column), _LARGEST))
        return [pc.if_else(pc.is_nan(column), None, column) for column in values], unreadable

    def _learn(self, text: pa.Array) -> None:
        def matching(pattern: str) -> np.ndarray:
            return flags(pc.match_substring_regex(text, pattern))

        if self.mark is None:
            either = matching(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
            commas = (matching(r"^[+-]?[\d.]*,\d+([eE][+-]?\d+)?$") & ~either).sum()
            points = (matching(r"^[+-]?([\d,]*\.\d+|\d+(,\d{3}){2,})$") & ~either).sum()
            if commas or points:
                self.mark = "," if commas > points else "."
            elif (unsure := either & matching(",")).any():
                self.ambiguous = text[int(unsure.argmax())].as_py()

    def _with_point(self, text: pa.Array) -> pa.Array:
        if self.mark is not None:
            pattern, other = (_GROUPED_BY_POINTS, ".") if self.mark == "," else (_GROUPED_BY_COMMAS, ",")
            grouped = pc.match_substring_regex(text, pattern)
            text = pc.if_else(grouped, pc.replace_substring(text, other, ""), text)
        return pc.replace_substring(text, ",", ".")


def _cast(column: pa.Array) -> pa.Array | None:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.cast(pa.float64(), safe=False)
    text = label(as_text(column))
    with contextlib.suppress(pa.ArrowInvalid):
        text[:100].cast(pa.float64())
        return text.cast(pa.float64())
    return None


def _tidy(text: pa.Array) -> pa.Array:
    text = label(text)
    return map_rows(text, flags(pc.match_substring_regex(text, r"[^\d.,-]|\d-")), _tidy_one)


def _tidy_one(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    text = re.sub(r"(?<=\d)[ '\u2019](?=\d{3})", "", text)
    return re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)
