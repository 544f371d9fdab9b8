"""From bytes as people save them to blocks of UTF-8 lines. chardet names the encoding, and Python reads it."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError

BLOCK = 1 << 22
LONGEST_LINE = 1 << 20
_UNICODE = ["ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "cp950"]
_NOT_LETTERS = bytes.maketrans(bytes(range(64)), b" " * 64)
_NO_EVIDENCE = re.compile(rb"(?<=[\1-\x7f]{5})[\1-\x7f]+(?=[\1-\x7f]{5})|\0{8,}")
# Other scripts have runs of letters, or bytes that Windows-1252 lacks. English has lone accents, and signs such as §.
_OTHER_SCRIPT = re.compile(rb"[\xc0-\xff][\x80-\xff]|[\x81\x8d\x8f\x90\x9d]|(?:[\x82-\xbf][@-\xff]){3}")
# Makes Windows-1252 the likelier where single accents are all the evidence.
_PRIOR = b" and then the rest of those are in there "
_MOST_BY_CHANCE = 12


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


def encoding_of(data: bytes, candidates: list[str] | None = None) -> str:
    """A log is nearly all stamps and English, so the library is shown the surroundings of its other bytes.

    On real Minecraft logs charset-normalizer read 29 of 65 rightly at best, and chardet 57.
    """
    import chardet

    sample = _NO_EVIDENCE.sub(b"", data, count=400)[:4096]
    if b"\0" not in sample:
        sample = _PRIOR * (1 + len(sample) // 100) + sample.translate(_NOT_LETTERS)
    guess = chardet.detect(sample, include_encodings=candidates or _UNICODE + _CODE_PAGES, compat_names=False)
    return codecs.lookup(guess["encoding"] or "cp1252").name


def _utf8_bytes(line: bytes) -> int:
    """How many bytes beyond ASCII the line has, if it is UTF-8, or else 0. Servers cut names in mid-character."""
    high = len(line) - len(line.decode("ascii", "ignore"))
    strays = len(line) - len(line.decode("utf-8", "ignore").encode())
    return high if 5 * strays <= high else 0


def _code_page(lines: bytes) -> str:
    """Windows-1252, unless the guess is one that reads the lines otherwise."""
    telling = re.sub(rb"\xa7|([\x80-\xff])\1\1+", b" ", lines)
    guess = encoding_of(lines, _CODE_PAGES) if _OTHER_SCRIPT.search(telling) else "cp1252"
    return "cp1252" if lines.decode(guess, "replace") == lines.decode("cp1252", "replace") else guess


class Decoder:
    """Follows one file. Each line is UTF-8 if it can be, and else in one code page: `wanted`, unless that is `auto`."""

    def __init__(self, wanted: str) -> None:
        self._wanted, self._rest, self._is_start = wanted, b"", True
        self._wide: codecs.IncrementalDecoder | None = None
        self.encoding = "utf-8"
        """That of what is not UTF-8, once there is any."""
        self.has_lost = False
        """Whether any bytes meant nothing, and became U+FFFD."""

    def to_utf8(self, chunk: bytes) -> bytes:
        """An empty chunk ends the file."""
        if self._is_start and (b"\0" in chunk or chunk[:2] in (codecs.BOM_LE, codecs.BOM_BE)):
            name = encoding_of(chunk)
            if name.startswith(("utf-16", "utf-32")):
                self.encoding, self._wide = name, codecs.getincrementaldecoder(name)("replace")
        self._is_start, data = False, self._rest + chunk
        if self._wide:
            text = self._wide.decode(chunk, final=not chunk)
        elif data.isascii() and b"\0" not in data:
            self._rest = b""
            return data
        else:
            # A line that goes on in the next chunk waits for it. No character of any code page holds these bytes.
            end = chunk and (data.rfind(b"\n") + 1 or max(map(data.rfind, b' "')) + 1)
            data, self._rest = (data[:end], data[end:]) if end else (data, b"")
            text = self._decoded(data)
        self.has_lost |= "\ufffd" in text and text.count("\ufffd") > data.count("\ufffd".encode())
        # Files that were joined have a byte-order mark at the start of each, and a crash leaves zeros.
        return text.replace("\ufeff", "").replace("\0", "").encode()

    def _decoded(self, data: bytes) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError:
            lines = data.splitlines(keepends=True)
        found = {number: _utf8_bytes(line) for number, line in enumerate(lines) if not line.isascii()}
        in_page = {number for number in found if not found[number]}
        others = b"".join(lines[number] for number in sorted(in_page)).replace(b"\0", b"")
        if others and self.encoding == "utf-8":
            self.encoding = _code_page(others) if self._wanted == "auto" else self._wanted
        # Amid a code page, a word or two may pass for UTF-8 by chance.
        for run in [list(run) for _, run in groupby(found, in_page.__contains__)][1:-1]:
            if self.encoding != "cp1252" and sum(found[number] for number in run) <= _MOST_BY_CHANCE:
                in_page.update(run)
        for number in found:
            lines[number] = (
                lines[number].decode(self.encoding if number in in_page else "utf-8", "replace").encode()
            )
        return b"".join(lines).decode()
