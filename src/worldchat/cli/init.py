"""Look at logs, say what they hold, and write a config that suits them.

Chat and events are told apart by their content. An existing config is replaced only with --force, which
keeps its `input` settings, such as `patterns` and `columns`, and saves the old file beside it.
"""

import argparse
import contextlib
from pathlib import Path

from worldchat.cli.options import add_out_options, check_out, write_config
from worldchat.config.inputs import Input
from worldchat.config.settings import check, read_config
from worldchat.errors import WorldchatError
from worldchat.survey.advice import advise

EXAMPLE = """
worldchat init logs/
worldchat init chat.csv kills.csv --timezone Europe/Berlin --out guild.yaml
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", metavar="LOG", help="a file, folder or glob of chat or events")
    add_out_options(parser, "replace the config if it exists")
    parser.add_argument(
        "--timezone", metavar="ZONE", help="the zone of stamps without an offset (default: UTC)"
    )
    parser.add_argument(
        "--date-order",
        choices=["day_first", "month_first"],
        help="how to read 03/04/2021, where a log leaves it open",
    )


def run(arguments: argparse.Namespace) -> None:
    out: Path = arguments.out
    check_out(out, arguments.force)
    old = read_config(out) if out.exists() else {}
    check(Input, old.get("input") or {})
    given = (old.get("input") or {}) | {
        key: value for key in ("timezone", "date_order") if (value := getattr(arguments, key))
    }
    given.setdefault("history", str(out.absolute().parent / "history" / out.stem))
    if "timezone" in given:
        given["timezone"] = check(Input, given).timezone

    try:
        advice = advise(arguments.logs, given, str(old.get("results") or "results"))
    except WorldchatError as error:
        raise WorldchatError(f"{error}{_how_to_set(str(error), out)}") from None
    # A reader that stops early, as `head` does, still gets its config.
    with contextlib.suppress(BrokenPipeError):
        print(advice.report)
    write_config(out, advice.config)


def _how_to_set(fault: str, out: Path) -> str:
    """Errors name settings, and there may be no config yet to hold them."""
    if "`input.date_order`" in fault:
        return "\nFor init, add --date-order day_first or --date-order month_first."
    if "`input" in fault and "no such file" not in fault and "no log files" not in fault:
        return f"\nTo give init a setting, write it into {out} and run init again with --force."
    return ""
