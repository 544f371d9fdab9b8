"""Print what happened as Markdown, to paste into a staff channel.

It leads with flagged lines, bans and the like, and fits Discord's 2,000 characters. If nothing happened it prints
nothing. By default it covers the logs' last day.
"""

import argparse

from worldchat.cli.options import add_config_option, add_dates_options, load_settings, open_results, positive
from worldchat.cli.output import note, show
from worldchat.history.logbook import Logbook
from worldchat.report.digest import markdown

EXAMPLE = """
worldchat digest
worldchat digest --from 2024-03-25 --to 2024-03-31 --top 10
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    add_dates_options(parser)
    parser.add_argument(
        "--top", type=positive, default=5, metavar="N", help="of each kind, if they fit (default: 5)"
    )


def run(arguments: argparse.Namespace) -> None:
    settings = load_settings(arguments.config)
    book = Logbook(open_results(settings, "tables"), settings)
    typed, end = (arguments.first, arguments.last), book.whole.end - 1
    period = book.whole.typed(*typed) if any(typed) else book.whole.days(end, end)
    show(markdown(book, period, arguments.top))
    if unmade := book.unmade:
        adding = ", ".join(unmade.values())
        note(f"`worldchat run {' '.join(unmade)}` with the same config would add {adding}.")
