"""Print what happened as Markdown, to paste into a staff channel.

It has the most notable incidents and events, who was there and who is new. By default it covers the logs' last day.
"""

import argparse

from worldchat.cli.options import add_config_option, add_dates_options, load_settings, open_results, positive
from worldchat.cli.output import note, show
from worldchat.history.logbook import Logbook
from worldchat.history.overview import Overview
from worldchat.report.digest import markdown

EXAMPLE = """
worldchat digest
worldchat digest --from 2024-03-25 --to 2024-03-31 --top 10
"""
_LINES = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    add_dates_options(parser)
    parser.add_argument("--top", type=positive, default=5, metavar="N", help="items to list (default: 5)")


def run(arguments: argparse.Namespace) -> int:
    settings = load_settings(arguments.config)
    book = Logbook(open_results(settings, "tables"), settings)
    typed, end = (arguments.first, arguments.last), book.whole.end - 1
    period = book.whole.typed(*typed) if any(typed) else book.whole.days(end, end)
    show(markdown(Overview(book, period, top=arguments.top, lines=_LINES)))
    if unmade := book.unmade:
        adding = ", ".join(unmade.values())
        note(f"`worldchat run {' '.join(unmade)}` with the same config would add {adding}.")
    return 0
