"""Files that can be trusted: they appear whole or not at all, carry their format's version, and can be locked.

A lock ends with its process, so that even a killed run leaves none behind.
"""

import errno
import fcntl
import json
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from worldchat.errors import WorldchatError

FORMAT_VERSION = 3
# Enough for a run's own records. Later, the job that fills the disk says so.
_LEAST_ROOM = 1 << 21


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A path to write a file or folder to, which becomes `path` if the block ends well."""
    partial = path.with_name(f".partial-{path.name}")
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(partial)
    try:
        yield partial
        if partial.is_dir():
            remove(path)
        partial.replace(path)
    finally:
        remove(partial)


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise WorldchatError(
            f"{path} has format version {version}, but worldchat reads up to {FORMAT_VERSION}. Upgrade it."
        )


def write_document(path: Path, content: dict[str, Any], indent: int | None = None) -> None:
    stamped = {"format_version": FORMAT_VERSION, **content}
    path.write_text(json.dumps(stamped, indent=indent, default=lambda array: array.tolist()) + "\n")


def read_document(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_bytes())
    check_version(content.pop("format_version"), path)
    return content


def format_version(path: Path) -> int:
    return int(json.loads(path.read_bytes())["format_version"])


def write_status(path: Path, summary: str = "", reason: str | None = None) -> None:
    """A task's outcome: a few lines for the terminal, or the reason why it had nothing to work on."""
    write_document(path, {"reason": reason, "summary": summary})


def locked(path: Path, wait: bool = True) -> TextIO:
    """An open file, locked until it is closed. Without `wait`, a lock that is held raises `BlockingIOError`."""
    file = path.open("a+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise
    except OSError:
        pass  # Some clusters' file systems have no locks.
    return file


def claim(lock: Path) -> TextIO:
    """Lets one run at a time write into the lock's folder, from whichever working folder it starts."""
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        # Snakemake keeps its own records in the working folder.
        for folder in (lock.parent, Path.cwd()):
            if shutil.disk_usage(folder).free < _LEAST_ROOM:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
        file = locked(lock, wait=False)
    except BlockingIOError:
        raise WorldchatError(
            f"Another run is making {lock.parent} ({lock.read_text()}). "
            "Wait for it, or set `results` to another folder."
        ) from None
    except OSError as error:
        cure = "Make room there" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that"
        raise WorldchatError(
            f"{error.filename}: {error.strerror}. {cure}, or set `results` to another folder."
        ) from None
    file.truncate(0)
    print(f"process {os.getpid()} on {socket.gethostname()}", end="", file=file, flush=True)
    return file
