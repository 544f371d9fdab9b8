"""Compressed files, known by their first bytes. It imports no data library until zstd is met."""

import bz2
import gzip
import io
import lzma
import zlib
from pathlib import Path
from typing import IO, Any

from worldchat.errors import WorldchatError

SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
# How many times larger chat logs typically are when unpacked.
TYPICAL_RATIO = 6


def plain_name(path: Path) -> str:
    return path.stem if path.suffix.lower() in SUFFIXES else path.name


def plain_size(path: Path, size: int) -> int:
    """An estimate from the name, for planning."""
    return size * TYPICAL_RATIO if path.suffix.lower() in (*SUFFIXES, ".parquet", ".xlsx") else size


def open_plain(path: Path) -> IO[bytes]:
    file = path.open("rb")
    start = file.peek(10)[:10]
    unpacked: Any
    if start.startswith(b"\x1f\x8b"):
        unpacked = gzip.GzipFile(fileobj=file)
    elif start.startswith(b"BZh") and start[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        unpacked = bz2.BZ2File(file)
    elif start.startswith(b"\xfd7zXZ\0"):
        unpacked = lzma.LZMAFile(file)  # noqa: SIM115
    elif start.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        import pyarrow as pa

        unpacked = pa.CompressedInputStream(file, "zstd")
    else:
        return file
    return io.BufferedReader(_Archive(unpacked, file, path))


class _Archive(io.RawIOBase):
    """Gives every library's complaint the same words."""

    def __init__(self, unpacked: IO[bytes], file: IO[bytes], path: Path) -> None:
        self._unpacked, self._file, self._path = unpacked, file, path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._unpacked.read(len(buffer))
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise WorldchatError(
                f"{self._path}: the archive is truncated or damaged ({error}). "
                "Copy it again, or leave it out."
            ) from None
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._unpacked.close()
        self._file.close()
        super().close()
