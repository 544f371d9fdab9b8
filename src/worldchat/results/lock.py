"""Locks that end with their process, so that even a killed run leaves none behind."""

import errno
import fcntl
import os
import shutil
import socket
from pathlib import Path
from typing import TextIO

from worldchat.errors import WorldchatError

# Enough for a run's own records. Later, the job that fills the disk says so.
_LEAST_ROOM = 1 << 21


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
