"""Tells what happened in an online world from what its players said."""

import argparse
import atexit
import gc
import importlib
import logging
import os
import sys
import textwrap
from collections.abc import Sequence

from worldchat import __version__
from worldchat.cli.output import NOTES
from worldchat.errors import ERROR_MARK, WorldchatError

# Each is a module here. Only the one that is asked for is imported, with the libraries that it needs.
COMMANDS = {
    "init": "look at logs, and write a config that suits them",
    "run": "run the workflow, from any folder",
    "apply": "rank places, times and players in new chat",
    "search": "find the messages that tell one event's story",
    "find": "find lines of chat by their meaning and their words",
    "explore": "browse the results in a local web app",
    "player": "write one player's record, for an appeal or their own request",
    "digest": "print what happened as Markdown, for a staff channel",
    "example": "download a public corpus, and write a config for it",
}
_EPILOG = """example:
  worldchat init logs/ && worldchat run

exit codes: 0 done, 1 bad input or settings or a failed job, 2 wrong arguments, 130 interrupted"""


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None and sys.argv[1:2] != ["explore"]:
        # As in a job: searching the libraries' objects for garbage is a fifth of a short command.
        # The explorer runs for weeks, and only that search frees the results that it has left behind.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    parser = _parser((sys.argv[1:] if argv is None else argv)[:1])
    arguments, unknown = parser.parse_known_args(argv)
    if arguments.command == "run":
        # In their order, since Snakemake's options take values of their own.
        arguments.passed_on = unknown
    elif unknown:
        parser.error(f"unrecognised arguments: {' '.join(unknown)}")
    logging.getLogger("worldchat").addHandler(NOTES)
    try:
        return arguments.run(arguments) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (WorldchatError, OSError) as error:
        print(f"{ERROR_MARK}{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser(asked: Sequence[str]) -> argparse.ArgumentParser:
    plain = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("worldchat", description=__doc__, epilog=_EPILOG, formatter_class=plain)
    parser.add_argument("--version", action="version", version=f"worldchat {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=plain, allow_abbrev=False)
        if name in asked:
            module = importlib.import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.epilog = "example:\n" + textwrap.indent(module.EXAMPLE.strip(), "  ")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
