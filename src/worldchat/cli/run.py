"""Run the workflow, from any folder.

Targets are ingest, detection, forensics, stories, map, conversations, roles, players, report and all, the
default. Put them first. Every other option goes to Snakemake as it is: --cores N, --dry-run, --unlock...
After Ctrl-C, the same command carries on.
"""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from worldchat.cli.options import WORKFLOW, add_config_option, config_option, load_settings
from worldchat.planning import ending

EXAMPLE = """worldchat run
worldchat run detection --config my.yaml --cores 2"""

_TARGETS = "ingest, detection, forensics, stories, map, conversations, roles, players, report and all"
_BANNER = re.compile(r"^(?:Assuming unrestricted.*\n+|SNAKEMAKE\n=+\n(?:  .*\n)+\n*)", re.MULTILINE)
_PROGRESS = re.compile(r"(\d+) of (\d+) steps")
_SETS_CORES = re.compile(r"-[cje]|--(cores|jobs|executor|profile|workflow-profile)")
_SECONDS_BETWEEN_LINES = 15
_LAST_LINES = 25
_INTERRUPTED = 130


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
    code, held = _supervise(command)
    if code == _INTERRUPTED:
        print("Stopped. The same command carries on from here.", file=sys.stderr)
        return code
    if code:
        complaint, code = _complaint("".join(held), arguments.config)
        print(ending.failures(results, started) or complaint, file=sys.stderr)
        return code
    if any(line.startswith("Nothing to be done") for line in held):
        print(f"Nothing to be done: everything is up to date.\n{ending.where(results)}")
    elif not any(map(_PROGRESS.match, held)):
        sys.stderr.write(_BANNER.sub("", "".join(held)))
    return 0


def _supervise(command: list[str]) -> tuple[int, list[str]]:
    """Snakemake's exit code and output. After a signal it is waited for, so that it can lift its lock."""
    signals = []

    def stop(number: int, _: object) -> None:
        signals.append(number)
        snakemake.terminate()

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as snakemake:
        before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        held = _show_progress(snakemake.stderr or ())
    for number, handler in before.items():
        signal.signal(number, handler)
    return _INTERRUPTED if signals else snakemake.returncode, held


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


def _complaint(output: str, config: Path | None) -> tuple[str, int]:
    """Why Snakemake stopped, in words for someone who does not know it, and the exit code for that."""
    if ending.ERROR_MARK in output:
        return output[output.index(ending.ERROR_MARK) :].rstrip(), 1
    if wrong := re.search(r"^usage: .*^\S+(?: -m snakemake)?: error: (.*)", output, re.DOTALL | re.MULTILINE):
        return f"{ending.ERROR_MARK}{wrong[1].strip()}. See worldchat run --help.", 2
    if target := re.search(r"^No rule to produce (.*?)(?: \(if you use .*)?$", output, re.MULTILINE):
        cure = f"The targets are {_TARGETS}."
        if target[1].endswith((".yaml", ".yml")):
            cure = f"For a config: worldchat run --config {shlex.quote(target[1])}"
        elif os.path.lexists(target[1]):
            cure = f"For logs: worldchat init {shlex.quote(target[1])} && worldchat run"
        return f"{ending.ERROR_MARK}`{target[1]}` is not a target. {cure}", 2
    if "Directory cannot be locked" in output:
        return (
            f"{ending.ERROR_MARK}Another run is making these results, or one was killed. If none is running, "
            f"lift its lock and run again: worldchat run{config_option(config)} --unlock"
        ), 1
    return "\n".join(_BANNER.sub("", output).splitlines()[-_LAST_LINES:]), 1
