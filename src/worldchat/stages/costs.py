"""What a job cost, in the form of Snakemake's benchmark files.

Snakemake's own `benchmark:` would watch the launcher and not the forked job, and it only samples the memory.
"""

import contextlib
import resource
import time
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from worldchat.results.atomic import aside

_COLUMNS = (
    "s",
    "h:m:s",
    "max_rss",
    "max_vms",
    "max_uss",
    "max_pss",
    "io_in",
    "io_out",
    "mean_load",
    "cpu_time",
)
_BLOCKS_IN_MEBIBYTE = 2048


class Costs(NamedTuple):
    """Seconds and MiB."""

    s: float
    cpu_time: float
    max_rss: float
    io_in: float
    io_out: float

    @classmethod
    def since(cls, started: float) -> "Costs":
        used = resource.getrusage(resource.RUSAGE_SELF)
        peak = used.ru_maxrss
        # Linux's getrusage counts the memory of the program that this process was before, which is Snakemake.
        with contextlib.suppress(OSError, IndexError):
            peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
        moved = used.ru_inblock / _BLOCKS_IN_MEBIBYTE, used.ru_oublock / _BLOCKS_IN_MEBIBYTE
        return cls(time.perf_counter() - started, time.process_time(), peak / 2**10, *moved)

    def save(self, path: Path) -> None:
        figures = self._asdict() | {"mean_load": 100 * self.cpu_time / self.s}
        row = {name: f"{value:.2f}" for name, value in figures.items()}
        row["h:m:s"] = str(timedelta(seconds=int(self.s)))
        with aside(path) as partial:
            partial.write_text(
                "\t".join(_COLUMNS) + "\n" + "\t".join(row.get(c, "NA") for c in _COLUMNS) + "\n"
            )
