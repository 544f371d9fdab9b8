"""Write one player's record, for an appeal or for their own request.

It has their names, sessions and lines, their flagged lines with context, and kicks, bans, mutes and pardons with who
and why. It holds nothing that others said in private, and no contact details.
"""

import argparse
from pathlib import Path

from worldchat.cli.options import add_config_option, add_dates_options, load_settings, open_results
from worldchat.cli.output import check_output, note, write_out
from worldchat.errors import WorldchatError
from worldchat.history.logbook import Logbook
from worldchat.report.record import FORMATS, Record
from worldchat.wording import counted

EXAMPLE = """
worldchat player Mira --out mira.html
worldchat player Mira --from 2024-03-01 --out mira.csv
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a name that they have or had")
    add_config_option(parser)
    add_dates_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="ends in .html or .csv")


def run(arguments: argparse.Namespace) -> None:
    if (kind := arguments.out.suffix.lower().lstrip(".")) not in FORMATS:
        raise WorldchatError(f"--out {arguments.out} should end in .html or .csv.")
    settings = load_settings(arguments.config)
    check_output(arguments, settings)
    book, dates = Logbook(open_results(settings, "tables"), settings), (arguments.first, arguments.last)
    record = Record(book, book.player(arguments.name), book.whole.typed(*dates) if any(dates) else None)
    write_out(arguments.out, record.file(kind))
    note(
        f"Wrote {arguments.out}: {counted(len(record.lines), 'line')}, {len(record.flags):,} of them flagged."
    )
    if book.unmade:
        note(
            f"`worldchat run {' '.join(book.unmade)}` with the same config would add sessions and flagged lines."
        )
