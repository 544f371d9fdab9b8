"""Run the workflow, from any folder.

Targets are ingest, detection, forensics, incidents, stories, map, conversations, roles, players, report and all, the
default. Put them first. Every other option goes to Snakemake as it is: --cores N, --dry-run, --unlock...
After Ctrl-C, the same command carries on.
"""

import argparse
import itertools
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from worldchat.cli.options import DEFAULT_CONFIG, WORKFLOW, add_config_option, config_option, load_settings
from worldchat.planning import ending
from worldchat.planning.terminal import SHOW_JOBS
from worldchat.results.folder import Results

EXAMPLE = """worldchat run
worldchat run detection --config my.yaml --cores 2"""

_TARGETS = (
    "ingest, detection, forensics, incidents, stories, map, conversations, roles, players, report and all"
)
_BANNER = re.compile(r"^(?:Assuming unrestricted.*\n+|SNAKEMAKE\n=+\n(?:  .*\n)+\n*)", re.MULTILINE)
_SETS_CORES = re.compile(r"-[cje]|--(cores|jobs|executor|profile|workflow-profile)")
_LAST_LINES = 25
_INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "worldchat run [TARGET ...] [--config FILE] [--show-jobs] [snakemake options]"
    add_config_option(parser)
    parser.add_argument("--show-jobs", action="store_true", help="show all that Snakemake prints")


def run(arguments: argparse.Namespace) -> int:
    results = Results.at(load_settings(arguments.config).results)
    # Without -P, a file of the user's such as tokenize.py would be imported in place of Python's own.
    command = [sys.executable, "-P", "-m", "snakemake"]
    if arguments.config:
        command += ["--configfile", str(arguments.config.resolve())]
        arguments.passed_on = _on_top_of(arguments.config, arguments.passed_on)
    elif not any(option.startswith("--config") for option in arguments.passed_on):
        print(f"There is no {DEFAULT_CONFIG} here, so this runs the simulated world.", flush=True)
    if not any(map(_SETS_CORES.match, arguments.passed_on)) and "SNAKEMAKE_PROFILE" not in os.environ:
        command += ["--cores", "all"]
    command += ["--snakefile", str(WORKFLOW / "Snakefile"), *arguments.passed_on]
    if arguments.show_jobs:
        return min(abs(subprocess.run(command, env=os.environ | {SHOW_JOBS: "1"}).returncode), 1)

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
    elif not _has_run(results, started):
        sys.stderr.write(_BANNER.sub("", "".join(held)))
    return 0


def _on_top_of(config: Path, options: list[str]) -> list[str]:
    """Snakemake's own `--configfile` replaces the config. One that names no logs adds to it instead."""
    from worldchat.config.settings import read_config

    options = [part for option in options for part in _split_at_value(option)]
    for place, option in enumerate(options, 1):
        if option in ("--configfile", "--configfiles"):
            files = itertools.takewhile(lambda name: Path(name).is_file(), options[place:])
            if not any("chat" in (read_config(Path(file)).get("input") or {}) for file in files):
                return [*options[:place], str(config.resolve()), *options[place:]]
    return options


def _split_at_value(option: str) -> list[str]:
    return option.split("=", 1) if option.startswith("--configfile") else [option]


def _has_run(results: Results, since: float) -> bool:
    return results.run_log.exists() and results.run_log.stat().st_mtime >= since


def _supervise(command: list[str]) -> tuple[int, list[str]]:
    """Snakemake's exit code and its own output. Progress, warnings and results come on standard output.

    After a signal it is waited for, so that it can lift its lock.
    """
    signals = []

    def stop(number: int, _: object) -> None:
        signals.append(number)
        snakemake.terminate()

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as snakemake:
        before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        held = list(snakemake.stderr or ())
    for number, handler in before.items():
        signal.signal(number, handler)
    return _INTERRUPTED if signals else snakemake.returncode, held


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
            f"{ending.ERROR_MARK}An earlier run was killed, and Snakemake's lock is still there. "
            f"Lift it and run again: worldchat run{config_option(config)} --unlock"
        ), 1
    return "\n".join(_BANNER.sub("", output).splitlines()[-_LAST_LINES:]), 1
