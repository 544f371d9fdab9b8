"""Blocks of a text file's lines, as Arrow arrays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError

BLOCK = 1 << 22
LONGEST_LINE = 1 << 20


@dataclass(frozen=True)
class Lines:
    text: pa.StringArray
    """Valid UTF-8, without line ends. Empty lines are kept."""
    first: int
    """The number of the first line. A file's lines count from 1."""

    def __len__(self) -> int:
        return len(self.text)

    @property
    def numbers(self) -> np.ndarray:
        return np.arange(self.first, self.first + len(self))

    def extract(self, pattern: str) -> pa.Table:
        """The lines that an RE2 pattern matches: a column for each named group, and `line`."""
        found = pc.extract_regex(self.text, pattern)
        table = pa.Table.from_struct_array(found).append_column("line", pa.array(self.numbers))
        return table.filter(found.is_valid())


@dataclass(frozen=True)
class Block:
    """Whole lines of UTF-8, each with its line end."""

    data: bytes
    first: int
    ends: np.ndarray
    """The position after each line end."""

    @classmethod
    def of(cls, data: bytes, first: int) -> "Block":
        return cls(data, first, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)

    def __len__(self) -> int:
        return len(self.ends)

    def from_line(self, number: int) -> "Block":
        passed = min(number - self.first, len(self))
        return Block.of(self.data[self.ends[passed - 1] if passed else 0 :], self.first + passed)

    def only(self, lines: np.ndarray) -> bytes:
        """The bytes of the lines that a mask picks."""
        return np.frombuffer(self.data, np.uint8)[np.repeat(lines, np.diff(self.ends, prepend=0))].tobytes()

    def lines(self) -> Lines:
        offsets = np.concatenate([[0], self.ends]).astype(np.int32)
        text = pa.StringArray.from_buffers(len(self), pa.py_buffer(offsets), pa.py_buffer(self.data))
        return Lines(pc.ascii_rtrim(text, "\r\n"), self.first)


def blocks(chunks: Iterable[bytes], name: str) -> Iterator[Block]:
    """Cuts at line ends, and refuses a line that is too long before it is all in memory."""
    rest, first = b"", 1
    for chunk in chain(filter(None, chunks), [b""]):
        chunk = chunk or b"\n" * bool(rest)
        end = chunk.rfind(b"\n") + 1
        data, rest = (rest + memoryview(chunk)[:end], chunk[end:]) if end else (b"", rest + chunk)
        block = Block.of(data, first)
        too_long = np.diff(block.ends, prepend=0, append=len(data) + len(rest)) > LONGEST_LINE + len("\r\n")
        if too_long.any():
            raise WorldchatError(
                f"{name}, line {first + too_long.argmax()}: the line is over 1 MiB, which is the limit. "
                "Remove the line, or leave the file out."
            )
        if len(block):
            yield block
        first += len(block)
