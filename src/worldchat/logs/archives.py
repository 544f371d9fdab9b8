"""Files that may be packed with gzip, bzip2, xz or zstd, and the files in zip and tar archives."""

import os
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO
from zoneinfo import ZoneInfo

from worldchat.errors import WorldchatError

SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
# How many times larger chat logs typically are when unpacked.
TYPICAL_RATIO = 6
# An archive that grows more than this would only fill the disk.
_LARGEST_RATIO, _HARMLESS_BYTES = 200, 1 << 26
Member = tuple[str, float, Path]
"""A file's name and time in its archive, and where it was put."""


def plain_size(path: Path, size: int) -> int:
    """An estimate from the name, for planning."""
    is_packed = path.suffix.lower() in (*SUFFIXES, ".parquet", ".xlsx", ".zip", ".tgz")
    return size * TYPICAL_RATIO if is_packed else size


@contextmanager
def _opened(path: Path, name: Path | None = None) -> Iterator[IO[bytes]]:
    from xopen import xopen

    # Given a name, xopen would trust its suffix, but browsers unpack a download and keep the `.gz`.
    with os.fdopen(os.open(path, os.O_RDONLY), "rb") as file:
        try:
            with xopen(file, "rb", threads=0, format="zst" if path.suffix == ".zst" else None) as stream:
                yield stream
        except WorldchatError:
            raise
        except Exception as error:  # Each codec has errors of its own.
            raise WorldchatError(
                f"{name or path}: the archive is truncated or damaged ({error}). Copy it again, or leave it out."
            ) from None


def unpacked(path: Path, size: int, name: Path | None = None) -> Iterator[bytes]:
    """The content, `size` bytes at a time. An error calls the file by its `name`."""
    with _opened(path, name) as stream:
        yield from iter(lambda: stream.read(size), b"")


def holds_files(name: str, start: bytes) -> bool:
    """Whether it is a tar or zip archive. A workbook is a zip archive too, but has another name."""
    return start[257:262] == b"ustar" or (start.startswith(b"PK") and name.lower().endswith(".zip"))


def extract(path: Path, folder: Path, is_wanted: Callable[[str], bool], zone: str) -> Iterator[Member]:
    """The files are numbered, so that no name can lead out of the folder."""
    room = _HARMLESS_BYTES + _LARGEST_RATIO * path.stat().st_size
    with _opened(path) as stream:
        for number, (name, time, size, content) in enumerate(_members(path, stream, zone)):
            name = "/".join(part for part in name.replace("\\", "/").split("/") if part.strip("."))
            if not is_wanted(name):
                continue
            if (room := room - size) < 0:
                raise WorldchatError(
                    f"{path} grows over {_LARGEST_RATIO}-fold. Unpack it first, or leave it out."
                )
            with (extracted := folder / f"{number}{Path(name).suffix[:10]}").open("wb") as file:
                shutil.copyfileobj(content, file)
            yield name, time, extracted
        # The checksum of a packed tar archive comes after its last file.
        while stream.read(1 << 20):
            pass


def _members(path: Path, stream: IO[bytes], zone: str) -> Iterator[tuple[str, float, int, IO[bytes]]]:
    """Each plain file's name, time, size and content. Links are passed over."""
    if path.suffix.lower() != ".zip":
        with tarfile.open(fileobj=stream, mode="r|", errors="replace") as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, member.mtime, member.size, content
        return
    with zipfile.ZipFile(path) as archive:
        for info in archive.infolist():
            if info.flag_bits & 1:
                raise WorldchatError(f"{path} has a password. Unpack it first, or leave it out.")
            if not info.is_dir():
                # Its times are by the clock of the machine that made it. Some programs leave the date at zero.
                year, month, day, hour, minute, second = info.date_time
                time = datetime(year, month or 1, day or 1, hour, minute, second, tzinfo=ZoneInfo(zone))
                with archive.open(info) as content:
                    yield info.filename, time.timestamp(), info.file_size, content
