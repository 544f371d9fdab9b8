"""Runs one job of the workflow: its stage, its log, its receipt and its benchmark file."""

import fcntl
import importlib
import json
import logging
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from worldchat.errors import WorldchatError
from worldchat.planning.ending import ERROR_MARK
from worldchat.results.atomic import aside
from worldchat.results.folder import Results
from worldchat.results.receipts import Receipt
from worldchat.stages.costs import Costs
from worldchat.stages.job import Job
from worldchat.stages.privacy import open_ticket
from worldchat.wording import printable

log = logging.getLogger("worldchat")


def _paths(named: dict[str, Any], convert: Callable[[Path], Path]) -> dict[str, Any]:
    return {
        name: convert(Path(paths)) if isinstance(paths, str) else [convert(Path(path)) for path in paths]
        for name, paths in named.items()
    }


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage(), keep="\n")


def _start_log(path: Path) -> None:
    """Everything goes to the job's log, and warnings and errors to the terminal too."""
    warnings, errors = logging.StreamHandler(sys.stdout), logging.StreamHandler(sys.stderr)
    warnings.setFormatter(_Printable())
    warnings.addFilter(lambda record: record.levelno == logging.WARNING)
    errors.setLevel(logging.ERROR)
    log.addHandler(warnings)
    log.addHandler(errors)
    log.addHandler(logging.FileHandler(path, "w", "utf-8", errors="backslashreplace"))
    log.setLevel(logging.INFO)


def _run(ticket_path: Path, results: Results, files: dict[str, Any], threads: int) -> None:
    folder = ticket_path.parent
    ticket = open_ticket(ticket_path, results)
    module, _, function = ticket["stage"].partition(":")
    stage = importlib.import_module(f"worldchat.stages.{module}")
    with (folder / "lock").open("w") as lock:
        # A job outlives a killed Snakemake. Wait for such a one, or both would write the same files.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        Receipt.withdraw(folder)
        for other in set(folder.glob("*.json")) - {ticket_path}:
            other.unlink()
        made: list[Path] = []
        with ExitStack() as stack:

            def set_aside(path: Path) -> Path:
                made.append(path)
                return stack.enter_context(aside(path))

            inputs, outputs = _paths(files["inputs"], Path), _paths(files["outputs"], set_aside)
            job = Job(ticket["settings"], inputs, outputs, results, threads, ticket["simulated"], ticket_path)
            getattr(stage, function or "run")(job)
        Receipt.of(ticket_path.name, results.root, made).save(folder)


def main(ticket: str, files: str, log_path: str, threads: str) -> int:
    started, results = time.perf_counter(), Results(Path(ticket).parents[2])
    _start_log(Path(log_path))
    try:
        _run(Path(ticket), results, json.loads(files), int(threads))
        costs = Costs.since(started)
        costs.save(results.benchmark_of(Path(log_path)))
    except (WorldchatError, OSError) as error:
        cure = ". Make room, and run the same command again." if "No space left" in str(error) else ""
        log.error("%s%s%s", ERROR_MARK, error, cure)
        return 1
    except Exception:
        log.exception("%sthis is a bug; please report it with these lines", ERROR_MARK)
        return 1
    log.info("Done in %.2f s (%.2f s of CPU), peak memory %.0f MiB", costs.s, costs.cpu_time, costs.max_rss)
    return 0
