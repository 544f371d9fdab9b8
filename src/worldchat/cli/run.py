"""Run the workflow, from any folder.

Targets are ingest, detection, forensics, map, conversations, roles, players, report and all, the default.
Put them first. Every other option goes to Snakemake as it is.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from worldchat.cli.options import WORKFLOW, add_config_option, load_settings
from worldchat.planning import ending

EXAMPLE = """worldchat run
worldchat run detection --config my.yaml --cores 2"""

_PROGRESS = re.compile(r"(\d+) of (\d+) steps")
_SETS_CORES = re.compile(r"-[cje]|--(cores|jobs|executor|profile|workflow-profile)")
_SECONDS_BETWEEN_LINES = 15
_LAST_LINES = 25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "worldchat run [TARGET ...] [--config FILE] [--show-jobs] [snakemake options]"
    add_config_option(parser)
    parser.add_argument("--show-jobs", action="store_true", help="show all that Snakemake prints")


def run(arguments: argparse.Namespace) -> int:
    results = Path(load_settings(arguments.config).results).expanduser()
    command = [sys.executable, "-m", "snakemake"]
    if arguments.config:
        command += ["--configfile", str(arguments.config.resolve())]
    if not any(map(_SETS_CORES.match, arguments.passed_on)) and "SNAKEMAKE_PROFILE" not in os.environ:
        command += ["--cores", "all"]
    command += ["--snakefile", str(WORKFLOW / "Snakefile"), *arguments.passed_on]
    if arguments.show_jobs:
        return min(abs(subprocess.run(command).returncode), 1)

    started = time.time()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as snakemake:
        signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
        held = _show_progress(snakemake.stderr or ())
    if snakemake.returncode:
        print(ending.failures(results, started) or _last_words(held), file=sys.stderr)
        return 1
    if any(line.startswith("Nothing to be done") for line in held):
        print(f"Nothing to be done: everything is up to date.\n{ending.where(results)}")
    elif not any(map(_PROGRESS.match, held)):
        sys.stderr.writelines(held)
    return 0


def _show_progress(lines: Iterable[str]) -> list[str]:
    """Reduces Snakemake's own output to a count of jobs. Warnings and results come on standard output."""
    held, shown = [], time.monotonic()
    for line in lines:
        held.append(line)
        if not (steps := _PROGRESS.match(line)) or steps[1] == steps[2]:
            continue
        if sys.stderr.isatty():
            print(f"{steps[1]} of {steps[2]} jobs done", end="\r", file=sys.stderr, flush=True)
        elif time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
            print(f"{steps[1]} of {steps[2]} jobs done", file=sys.stderr)
            shown = time.monotonic()
    return held


def _last_words(held: list[str]) -> str:
    _, mark, message = "".join(held).partition(ending.ERROR_MARK)
    return (mark + message if mark else "".join(held[-_LAST_LINES:])).rstrip()
