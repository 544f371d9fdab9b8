"""Runs one job of the workflow: its stage, with a log, and with outputs that appear whole or not at all."""

import json
import logging
import pkgutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from worldchat.errors import ERROR_MARK, WorldchatError
from worldchat.results.files import atomic_path, locked, read_document
from worldchat.results.folder import Results
from worldchat.results.jobs import JobFile
from worldchat.stages.job import Job
from worldchat.wording import printable

log = logging.getLogger("worldchat")


def _paths(named: dict[str, Any], convert: Callable[[Path], Path]) -> dict[str, Any]:
    return {
        name: convert(Path(paths)) if isinstance(paths, str) else [convert(Path(path)) for path in paths]
        for name, paths in named.items()
    }


def _listed(named: dict[str, Any]) -> list[Path]:
    return [Path(path) for paths in named.values() for path in ([paths] if isinstance(paths, str) else paths)]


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


def _run(name: Path, results: Results, inputs: dict[str, Any], outputs: dict[str, Any], threads: int) -> None:
    path = results.job_file(name)
    file, date = JobFile(**read_document(path)), path.stat().st_mtime
    if isinstance(settings := file.settings, str):
        from worldchat.stages.privacy import open_settings

        settings = open_settings(settings, file.stage, results)
    # A job outlives a killed Snakemake. Wait for such a one, or both would write the same files.
    with locked(path.with_name("lock")):
        JobFile(file.stage, file.code, file.simulated, file.settings, date).save(path)
        with ExitStack() as stack:
            partial = _paths(outputs, lambda output: stack.enter_context(atomic_path(output)))
            job = Job(
                settings, _paths(inputs, Path), partial, results, threads, file.simulated, file.code, name
            )
            pkgutil.resolve_name(f"worldchat.stages.{file.stage}")(job)
        # Of `ancient` inputs, the settings hold digests of the rows that count.
        dated = {name: paths for name, paths in inputs.items() if name not in ("job", "corpus")}
        file.done(results.root, date, _listed(dated) + job.watched, _listed(outputs) + job.undeclared).save(
            path
        )


def main(files: str, log_path: str) -> int:
    wiring = json.loads(files)
    results = Results(Path(wiring.pop("results")))
    _start_log(Path(log_path))
    try:
        _run(results.job_of(Path(log_path)), results, **wiring)
    except KeyboardInterrupt:
        return 130
    except (WorldchatError, OSError) as error:
        cure = ". Make room, and run the same command again." if "No space left" in str(error) else ""
        log.error("%s%s%s", ERROR_MARK, error, cure)
        return 1
    except Exception:
        log.exception("%sthis is a bug; please report it with these lines", ERROR_MARK)
        return 1
    return 0
