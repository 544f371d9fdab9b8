"""Print what happened as Markdown, to paste into a staff channel.

It has the most notable incidents and events, who was there and who is new. By default it covers the logs' last day.
"""

import argparse
import sys

from worldchat.cli.options import add_config_option, load_settings, open_results
from worldchat.cli.output import note
from worldchat.cli.values import positive

EXAMPLE = """
worldchat digest
worldchat digest --from 2024-03-25 --to 2024-03-31 --top 10
"""
_LINES = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    parser.add_argument(
        "--from", dest="first", metavar="DATE", help="a date, or a date and time, in input.timezone"
    )
    parser.add_argument(
        "--to", dest="last", metavar="DATE", help="included; either alone runs to the logs' other end"
    )
    parser.add_argument(
        "--top", type=positive, default=5, metavar="N", help="incidents and events (default: 5)"
    )


def run(arguments: argparse.Namespace) -> int:
    from worldchat.history.logbook import Logbook
    from worldchat.history.overview import History
    from worldchat.report.digest import markdown
    from worldchat.stories.archive import open_archive

    settings = load_settings(arguments.config)
    history = History(Logbook(open_results(settings, "tables"), settings, open_archive(settings).messages))
    typed = arguments.first, arguments.last
    period = history.book.whole.typed(*typed) if any(typed) else history.last_day
    overview = history.overview(period, top=arguments.top, lines=_LINES)
    text, encoding = (
        markdown(overview, settings.simulated, history.people.estimated),
        sys.stdout.encoding or "utf-8",
    )
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
    if unmade := history.unmade:
        note(
            f"`worldchat run {' '.join(unmade)}` with the same config would add {', '.join(unmade.values())}."
        )
    return 0
