"""Run the workflow, from any folder.

Targets are ingest, detection, forensics, incidents, stories, map, conversations, roles, players, report and all, the
default. Put them first. Every other option goes to Snakemake as it is: --cores N, --dry-run, -C seed=1...
After Ctrl-C, the same command carries on.
"""

import argparse
import contextlib
import io
import os
import shlex
import signal
import sys
from pathlib import Path
from typing import NoReturn

from worldchat.cli.options import DEFAULT_CONFIG, WORKFLOW, add_config_option
from worldchat.errors import ERROR_MARK, WorldchatError
from worldchat.planning.terminal import ASKED_FOR, SHOW_JOBS, Preamble

EXAMPLE = """worldchat run
worldchat run detection --config my.yaml --cores 2
worldchat run -C seed=1"""

_INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "worldchat run [TARGET ...] [--config FILE] [--show-jobs] [snakemake options]"
    add_config_option(parser)
    parser.add_argument("--show-jobs", action="store_true", help="show all that Snakemake prints")


def run(arguments: argparse.Namespace) -> int:
    from snakemake import cli
    from snakemake.logging import logger

    options = ["--snakefile", str(WORKFLOW / "Snakefile"), *arguments.passed_on]
    parser = cli.get_argument_parser()
    parser.error = _refuse
    given = parser.parse_args(options)
    if not any([given.cores, given.jobs, given.executor, given.profile, given.workflow_profile]):
        options += ["--cores", "all"]
    if files := _config_files(arguments.config, [*map(Path, given.configfile or [])]):
        options += ["--configfile", *map(str, files)]
    elif not given.config:
        print(f"There is no {DEFAULT_CONFIG} here, so this runs the simulated world.", flush=True)
    # It would name the profile that it applies.
    with contextlib.redirect_stderr(sys.stderr if given.profile or given.workflow_profile else io.StringIO()):
        parser, given = cli.parse_args(options)
    os.environ[ASKED_FOR] = shlex.join(given.targets)
    preamble = Preamble(given.dryrun)
    if arguments.show_jobs:
        os.environ[SHOW_JOBS] = "1"
    elif not given.verbose:
        logger.addFilter(preamble)

    stopped = []

    def stop(*_: object) -> NoReturn:
        stopped.append(True)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, stop)
    with contextlib.suppress(KeyboardInterrupt):
        if cli.args_to_api(given, parser):
            if preamble.last and preamble in logger.filters:
                print(preamble.last, file=sys.stderr)
            return 0
    if stopped:
        print("Stopped. The same command carries on from here.", file=sys.stderr)
    return _INTERRUPTED if stopped else 1


def _config_files(config: Path | None, further: list[Path]) -> list[Path]:
    """Snakemake's own `--configfile` replaces the config. One that names no logs adds to it instead."""
    from worldchat.config.settings import read_config

    if config and "=" in str(config) and not config.exists():
        raise WorldchatError(
            f"Here --config names a file. To override a setting, use `-C {config}`, or put it in a file of its "
            "own and add `--configfile FILE`."
        )
    if config and not any("chat" in (read_config(file).get("input") or {}) for file in further):
        further = [config, *further]
    for file in further:
        read_config(file)
    return [file.resolve() for file in further]


def _refuse(message: str) -> NoReturn:
    print(f"{ERROR_MARK}{message}. See worldchat run --help.", file=sys.stderr)
    sys.exit(2)
