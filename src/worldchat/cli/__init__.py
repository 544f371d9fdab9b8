"""Tells what happened in an online world from what its players said."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from worldchat import __version__
from worldchat.errors import ERROR_MARK, WorldchatError

COMMANDS = ("init", "run", "apply", "search", "explore", "digest", "example")
_EPILOG = """example:
  worldchat init logs/ && worldchat run

exit codes: 0 done, 1 bad input or settings or a failed job, 2 wrong arguments, 130 interrupted"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments, unknown = parser.parse_known_args(argv)
    if arguments.command == "run":
        # In their order, since Snakemake's options take values of their own.
        arguments.passed_on = unknown
    elif unknown:
        parser.error(f"unrecognised arguments: {' '.join(unknown)}")
    try:
        return int(arguments.run(arguments))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (WorldchatError, OSError) as error:
        print(f"{ERROR_MARK}{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    plain = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("worldchat", description=__doc__, epilog=_EPILOG, formatter_class=plain)
    parser.add_argument("--version", action="version", version=f"worldchat {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        about = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=about.partition("\n")[0],
            description=about,
            epilog="example:\n"
            + "\n".join(f"  {line.strip()}" for line in module.EXAMPLE.strip().splitlines()),
            formatter_class=plain,
            allow_abbrev=False,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
