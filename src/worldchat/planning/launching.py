"""How jobs start. On one machine they are forked from a process that has imported the libraries once.

Those imports would otherwise be two fifths of a run on small logs, and a sixth at the paper's size.
"""

import atexit
import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from worldchat.planning.code import PACKAGE

_ADDRESS = "WORLDCHAT_FORK_SERVER"
# Tells the allocators to reuse freed memory, since asking the system again costs an eighth of a run.
_ALLOCATORS = {
    "MALLOC_MMAP_THRESHOLD_": "33554432",
    "MALLOC_TRIM_THRESHOLD_": "268435456",
    "MALLOC_TOP_PAD_": "16777216",
    "MIMALLOC_PURGE_DELAY": "2000",
}
# On AMD's Zen 4, NumPy sorts three times as fast without these, which saves a seventh of a run.
_AVX_512 = "X86_V4 AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR"


def command(python: str) -> str:
    """The start of every job's shell command."""
    settings = " ".join(f"{name}={shlex.quote(value)}" for name, value in _environment().items())
    return f"{settings} {python} -I -S {shlex.quote(str(PACKAGE / 'stages/launch.py'))}"


@cache
def preload(module: str) -> None:
    """Has the fork server import a stage's module. The first call starts it."""
    if sys.platform == "linux" and (pipe := _fork_server().stdin):
        with contextlib.suppress(BrokenPipeError):
            pipe.write(f"{module}\n".encode())


def _environment() -> dict[str, str]:
    paths = [str(PACKAGE.parent), os.getenv("PYTHONPATH")]
    environment = _ALLOCATORS | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as file:
        processor = file.read(200)
        if "AuthenticAMD" in processor and "cpu family\t: 25" in processor:
            environment["NPY_DISABLE_CPU_FEATURES"] = os.getenv("NPY_DISABLE_CPU_FEATURES", _AVX_512)
    return environment


@cache
def _fork_server() -> subprocess.Popen[bytes]:
    # Only its owner can enter the folder, and so send it jobs.
    folder = tempfile.TemporaryDirectory(prefix="worldchat-")
    os.environ[_ADDRESS] = str(Path(folder.name, "jobs"))
    server = subprocess.Popen(
        [sys.executable, "-P", "-m", "worldchat.stages.fork_server", os.environ[_ADDRESS]],
        bufsize=0,
        stdin=subprocess.PIPE,
        # Threads do not survive a fork, and the jobs that want more start their own.
        env=os.environ | _environment() | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )
    for step in (folder.cleanup, server.wait, server.kill):
        atexit.register(step)
    return server
