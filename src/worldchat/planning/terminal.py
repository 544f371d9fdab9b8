"""Keeps a run to a few screens: Snakemake's account of each job goes to a log, and a count of jobs is shown."""

import logging
import sys
import time
from pathlib import Path

SHOW_JOBS = "WORLDCHAT_SHOW_JOBS"
"""Set in the environment, it leaves Snakemake's output as it is."""
_SECONDS_BETWEEN_LINES = 15
# What Snakemake says of a failed job beside the job's own message. It repeats the long command.
_REPEATS = (
    "RuleException:\nCalledProcessError",
    "Removing output files of",
    "WorkflowError:\nAt least one job",
)


def quieten(snakemake: logging.Logger, log: Path) -> None:
    for terminal in [handler for handler in snakemake.handlers if handler.name == "DefaultStreamHandler"]:
        log.parent.mkdir(parents=True, exist_ok=True)
        everything = logging.FileHandler(log, "w", "utf-8", errors="backslashreplace")
        everything.setFormatter(terminal.formatter)
        everything.filters = list(terminal.filters)
        snakemake.addHandler(everything)
        terminal.addFilter(_Progress())


class _Progress:
    def __init__(self) -> None:
        self._shown = time.monotonic()
        self._failed: set[int] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        details = vars(record)
        event = getattr(details.get("event"), "name", None)
        if event == "PROGRESS" and details["done"] < details["total"]:
            self._count(f"{details['done']} of {details['total']} jobs done")
        elif event == "JOB_ERROR" and details["jobid"] not in self._failed:
            self._failed.add(details["jobid"])
            print(
                f"The job {details['rule_name']} failed. Its log is {', '.join(details['log'])}",
                file=sys.stderr,
            )
        if event == "JOB_ERROR" or str(record.msg).startswith(_REPEATS):
            return False
        return record.levelno >= logging.WARNING

    def _count(self, line: str) -> None:
        if sys.stdout.isatty():
            print(line, end="\r", flush=True)
        elif time.monotonic() - self._shown > _SECONDS_BETWEEN_LINES:
            print(line, flush=True)
            self._shown = time.monotonic()
