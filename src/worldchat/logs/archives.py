"""Files that may be packed with gzip, bzip2, xz or zstd."""

import os
from collections.abc import Iterator
from pathlib import Path

from worldchat.errors import WorldchatError

SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
# How many times larger chat logs typically are when unpacked.
TYPICAL_RATIO = 6


def plain_name(path: Path) -> str:
    return path.stem if path.suffix.lower() in SUFFIXES else path.name


def plain_size(path: Path, size: int) -> int:
    """An estimate from the name, for planning."""
    return size * TYPICAL_RATIO if path.suffix.lower() in (*SUFFIXES, ".parquet", ".xlsx") else size


def unpacked(path: Path, size: int) -> Iterator[bytes]:
    """The content, `size` bytes at a time."""
    from xopen import xopen

    # Given a name, xopen would trust its suffix, but browsers unpack a download and keep the `.gz`.
    with os.fdopen(os.open(path, os.O_RDONLY), "rb") as file:
        try:
            with xopen(file, "rb", threads=0, format="zst" if path.suffix == ".zst" else None) as stream:
                yield from iter(lambda: stream.read(size), b"")
        except Exception as error:  # Each codec has errors of its own.
            raise WorldchatError(
                f"{path}: the archive is truncated or damaged ({error}). Copy it again, or leave it out."
            ) from None
