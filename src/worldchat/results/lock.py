"""One run at a time writes into a results folder, from whichever working folder it starts."""

import errno
import fcntl
import os
import shutil
import socket
from pathlib import Path

from worldchat.errors import WorldchatError

# Enough for a run's own records. Later, the job that fills the disk says so.
_LEAST_ROOM = 1 << 21


def claim(results: Path) -> None:
    """Locks the folder until this process ends, so even a killed run leaves no lock behind."""
    try:
        results.mkdir(parents=True, exist_ok=True)
        # Snakemake keeps its own records in the working folder.
        for folder in (results, Path.cwd()):
            if shutil.disk_usage(folder).free < _LEAST_ROOM:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
        lock = os.open(results / ".lock", os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        cure = "Make room there" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that"
        raise WorldchatError(
            f"{error.filename}: {error.strerror}. {cure}, or set `results` to another folder."
        ) from None
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        holder = os.read(lock, 200).decode(errors="replace")
        raise WorldchatError(
            f"Another run is making {results} ({holder}). Wait for it, or set `results` to another folder."
        ) from None
    except OSError:
        return  # Some clusters' file systems have no locks.
    os.ftruncate(lock, 0)
    os.write(lock, f"process {os.getpid()} on {socket.gethostname()}".encode())
