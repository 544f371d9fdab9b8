"""From bytes as people save them to UTF-8.

A byte-order mark, or the zero bytes of UTF-16, name the encoding. Anything else is UTF-8, in which a
stray byte is read as Windows-1252: game servers mix the two within one file. The code page of
another script is guessed, with a warning.
"""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO, Any

_CHUNK = 1 << 20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "cp950"]
_WINDOWS = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)]


def _as_windows(error: Any) -> tuple[str, int]:
    return "".join(_WINDOWS[byte] for byte in error.object[error.start : error.end]), error.end


codecs.register_error("worldchat-windows", _as_windows)


def encoding_of(start: bytes, wanted: str) -> str:
    if marked := [name for mark, name in _MARKS.items() if start.startswith(mark)]:
        return marked[0]
    even, odd = start[0:200:2], start[1:200:2]
    if odd.count(0) > len(odd) / 2 and even.count(0) <= len(even) / 10:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and odd.count(0) <= len(odd) / 10:
        return "utf-16-be"
    if wanted != "auto" and not wanted.startswith("utf"):
        return wanted
    return (
        _other_script(start) if wanted == "auto" and not start.isascii() and b"\0" not in start else "utf-8"
    )


def _other_script(start: bytes) -> str:
    """Western accents stand alone, so long runs of stray bytes are another script's code page."""
    strays = re.findall("[\udc80-\udcff]+", text := start.decode("utf-8", "surrogateescape"))
    count = sum(map(len, strays))
    if count < 6 or count < len(re.findall("[^\0-\x7f]", text)) / 2:
        return "utf-8"
    runs = re.findall(rb"(?:[\x80-\xff][@-~]?){4,}", start)
    if sum(len(run) for run in runs) < count / 2:
        return "utf-8"
    import charset_normalizer

    sample = b"\n".join(line for line in start.split(b"\n")[:-1] or [start] if not line.isascii())
    guess = charset_normalizer.from_bytes(sample, cp_isolation=_CODE_PAGES).best()
    return guess.encoding if guess and guess.encoding != "cp1252" else "utf-8"


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder(encoding)("worldchat-windows" if encoding == "utf-8" else "replace")


def decode(value: bytes) -> str:
    return value.decode("utf-8", "worldchat-windows")


def head_text(start: bytes, encoding: str) -> str:
    """A file's first bytes as text, or nothing if they are not text."""
    text = _decoder(encoding).decode(start).lstrip("\ufeff\0")
    sample = text[:1000]
    if "\0" in sample and sum(sample.count(chr(code)) for code in range(1, 7)) > len(sample) / 200:
        return ""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def as_utf8(stream: IO[bytes], start: bytes, encoding: str) -> IO[bytes]:
    """Also drops zero bytes, which a crash leaves, and mends the lone `\\r` line ends of old Macs."""
    return io.BufferedReader(_Chunks(_recoded(stream, start, encoding), stream))


def _recoded(stream: IO[bytes], start: bytes, encoding: str) -> Iterator[bytes]:
    decoder = _decoder(encoding)
    old_mac = re.match(r"[^\r\n]*\r+[^\r\n]", _decoder(encoding).decode(start)) and b"\r\n" not in start
    while chunk := stream.read(_CHUNK):
        if encoding != "utf-8" or not chunk.isascii() or decoder.getstate()[0]:
            # Files that were joined have a mark at the start of each.
            chunk = decoder.decode(chunk).replace("\ufeff", "").encode()
        if b"\0" in chunk:
            chunk = chunk.replace(b"\0", b"")
        yield chunk.replace(b"\r", b"\n") if old_mac else chunk
    yield decoder.decode(b"", True).encode()


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes], source: IO[bytes]) -> None:
        self._chunks, self._source = filter(None, chunks), source
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        self._source.close()
        super().close()
