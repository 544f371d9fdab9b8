"""Coordinates as people write them: with decimal commas, grouped digits or a missing value's name."""

import contextlib
import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, as_text, flags, label, map_rows, whole

# Beyond this a float no longer tells whole numbers apart, so it is no place.
_LARGEST = 1e15
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_MISSING = r"(?i)^(#?n/?a|<na>|-?nan|[(\[<]?null[)\]>]?|nil|none|unknown|\\n|[-\x{2013}\x{2014}?.]+)$"
_GROUPED_BY_COMMAS = r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_GROUPED_BY_POINTS = r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"


class Numbers:
    """Reads one file's numbers, and remembers which decimal mark they have shown."""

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
        return [_without_nan(column) for column in values], unreadable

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


def _without_nan(column: pa.Array) -> pa.Array:
    nan = pc.is_nan(column)
    return pc.if_else(nan, None, column) if nan.true_count else column


def _tidy(text: pa.Array) -> pa.Array:
    text = label(text)
    return map_rows(text, flags(pc.match_substring_regex(text, r"[^\d.,-]|\d-")), _tidy_one)


def _tidy_one(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    text = re.sub(r"(?<=\d)[ '\u2019](?=\d{3})", "", text)
    return re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)
