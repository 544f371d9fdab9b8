"""What the terminal shows of a run: a count of jobs, their warnings, and at the end what was found."""

import logging
import os
import shlex
import sys
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from worldchat.errors import ERROR_MARK
from worldchat.results.folder import Results
from worldchat.wording import printable

SHOW_JOBS = "WORLDCHAT_SHOW_JOBS"
"""Set in the environment, it leaves Snakemake's output as it is."""
ASKED_FOR = "WORLDCHAT_TARGETS"
"""Set by `worldchat run`, since a Snakefile is not told its targets."""
_SECONDS_BETWEEN_LINES = 15


def refuse_unknown(rules: Collection[str], results: Results) -> None:
    """Says what a newcomer probably meant by a target that is neither a rule nor a result."""
    for target in shlex.split(os.environ.pop(ASKED_FOR, "")):
        if target not in rules and not Path(target).resolve().is_relative_to(results.root.resolve()):
            cure = "worldchat run --help lists them."
            if target.endswith((".yaml", ".yml")):
                cure = f"For a config: worldchat run --config {shlex.quote(target)}"
            elif os.path.lexists(target):
                cure = f"For logs: worldchat init {shlex.quote(target)} && worldchat run"
            print(f"{ERROR_MARK}`{target}` is not a target. {cure}", file=sys.stderr)
            sys.exit(2)


class Preamble:
    """Holds back what Snakemake says before its first job. If there is no job, its `last` words tell why."""

    def __init__(self, is_dry_run: bool) -> None:
        self.last, self._is_dry_run = "", is_dry_run

    def filter(self, record: logging.LogRecord) -> bool:
        if self._is_dry_run or record.levelno >= logging.WARNING:
            return _event_of(record) != "WORKFLOW_STARTED"
        self.last = record.getMessage()
        return False


def quieten(snakemake: logging.Logger, log: Path) -> None:
    """Sends Snakemake's account of each job to a log, in place of the terminal."""
    log.parent.mkdir(parents=True, exist_ok=True)
    for preamble in [one for one in snakemake.filters if isinstance(one, Preamble)]:
        snakemake.removeFilter(preamble)
    for terminal in list(snakemake.handlers):
        if getattr(terminal, "stream", None) in (sys.stdout, sys.stderr):
            everything = logging.FileHandler(log, "w", "utf-8", errors="backslashreplace")
            everything.setFormatter(terminal.formatter)
            everything.filters = list(terminal.filters)
            snakemake.addHandler(everything)
            terminal.addFilter(_Progress())


def _event_of(record: logging.LogRecord) -> str | None:
    """The kind of a record, as Snakemake names it for its logger plugins."""
    return getattr(vars(record).get("event"), "name", None)


class _Progress:
    def __init__(self) -> None:
        self._shown = time.monotonic()
        self._failed: set[int] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        details, event = vars(record), _event_of(record)
        if event == "PROGRESS" and details["done"] < details["total"]:
            self._count(f"{details['done']} of {details['total']} jobs done")
        elif event == "JOB_ERROR" and details["jobid"] not in self._failed:
            self._failed.add(details["jobid"])
            logs = ", ".join(details["log"])
            print(f"The job {details['rule_name']} failed. Its log is {logs}", file=sys.stderr)
        # A failed job says why itself. What Snakemake adds to that repeats the long command.
        return record.levelno >= logging.WARNING and event != "ERROR" and not self._failed

    def _count(self, line: str) -> None:
        if sys.stdout.isatty():
            print(line, end="\r", flush=True)
        elif time.monotonic() - self._shown > _SECONDS_BETWEEN_LINES:
            print(line, flush=True)
            self._shown = time.monotonic()


def summary(results: Results, tasks: Iterable[str], since: float) -> str:
    """The outcome of each task that this run worked on or was asked for, and where to look next."""
    blocks = []
    # The report's summary is the findings, and the incidents are more of them.
    for task in sorted(tasks, key=lambda task: (task != "report", task != "incidents")):
        outcome, records = results.status(task), results.status_file(task).parent.glob(f"{task}.*")
        if outcome and any(file.stat().st_mtime >= since for file in records):
            blocks.append(
                f"No {task.replace('_', ' ')}: {outcome['reason']}"
                if outcome["reason"]
                else outcome["summary"]
            )
    # The padding wipes a count of jobs off the terminal's line.
    return " " * 30 + "\n" + printable("\n\n".join([*filter(None, blocks), _where(results)]), keep="\n")


def _where(results: Results) -> str:
    """Points to the report, unless some result is newer than it."""
    report, outcomes = results.report, results.status_file("report").parent.glob("*.json")
    if report.exists() and all(
        o.stat().st_mtime <= report.stat().st_mtime or o.stem == "report" for o in outcomes
    ):
        return f"The report is {report}"
    return f"The tables are in {results.table_file('any').parent}. The target `report` makes a page of them."


def failures(results: Results, since: float, already_shown: bool) -> str:
    """The messages of this run's failed jobs, which on a cluster reach only their logs."""
    logs = [log for log in results.logs.rglob("*.log") if log.stat().st_mtime >= since]
    parts = (log.read_text("utf-8", "replace").partition(ERROR_MARK) for log in sorted(logs))
    if messages := dict.fromkeys(mark + message.rstrip() for _, mark, message in parts if mark):
        return "" if already_shown else "\n".join(messages) + "\n"
    return f"A job was stopped, or killed, perhaps for want of memory. {results.run_log} has Snakemake's account.\n"
