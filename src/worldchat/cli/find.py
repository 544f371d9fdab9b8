"""Find lines of chat by their meaning and their words, the best first.

Words in double quotes must stand in each line. The first search downloads the sentence encoder and reads the chat
with it, unless a run with descriptions has. Offline it goes by words alone.
"""

import argparse
import os

import numpy as np
import pyarrow as pa

from worldchat.cli.options import add_config_option, add_dates_options, load_settings, open_results, positive
from worldchat.cli.output import add_output_options, check_output, deliver, layout, note
from worldchat.corpus.encoder import MOST_ENCODED, EncoderUnavailable
from worldchat.descriptions.meanings import Meanings
from worldchat.errors import WorldchatError
from worldchat.history.finding import find_lines
from worldchat.history.logbook import Logbook, as_logged
from worldchat.results.parquet import take_rows
from worldchat.results.tables import rows_of
from worldchat.times import to_text
from worldchat.wording import counted, short

EXAMPLE = """
worldchat find who stole from whom
worldchat find "complaints about lag" --from 2024-03-25 --top 100 --out lag.csv
"""
_COLUMNS = ["id", "time", "speaker", "text", "channel", "world"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="WORDS", help="what to look for, in your own words")
    add_config_option(parser)
    add_dates_options(parser)
    for name in ("player", "world", "channel"):
        parser.add_argument(f"--{name}", default="", metavar="NAME", help=f"only this {name}'s lines")
    parser.add_argument("--top", type=positive, default=20, metavar="N", help="lines to list (default: 20)")
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if not (asked := " ".join(arguments.words).strip()):
        raise WorldchatError("Give some words to look for.")
    settings = load_settings(arguments.config)
    check_output(arguments, settings)
    book = Logbook(open_results(settings), settings)
    filters = {"player": arguments.player and book.player(arguments.player)}
    filters["world"] = arguments.world and as_logged(arguments.world, book.worlds, "world")
    filters["channel"] = arguments.channel and as_logged(arguments.channel, book.messages.channels, "channel")
    period = book.whole.typed(arguments.first, arguments.last)
    found = find_lines(book, meanings := _meanings(book), period, book.mask.text(asked), **filters)
    if meanings and found.note:
        note(found.note)
    table = take_rows(book.results.chat, found.rows[: arguments.top], _COLUMNS)
    table = table.append_column("score", pa.array(np.round(found.scores[: arguments.top], 6)))
    rows = [
        [to_text(line["time"], period.timezone), short(line["speaker"]), short(line["text"], 200), line["id"]]
        for line in rows_of(table)
    ]
    caption = f"The best {len(rows)} of {counted(len(found.rows), 'line')}" if rows else "No line was matched"
    shown = layout([["time", "speaker", "text", "id"], *rows], caption, settings.simulated)
    deliver(table, shown, arguments, settings.simulated)


def _meanings(book: Logbook) -> Meanings | None:
    name, messages = book.settings.text.encoder, len(book.messages)
    if stored := Meanings.stored(book.results, name):
        return stored
    note(
        f"Reading {counted(min(messages, MOST_ENCODED), 'line')} for their meaning, once: 500 new ones a second."
    )
    try:
        return Meanings.made(book.results, name, messages, os.cpu_count() or 1)
    except (EncoderUnavailable, OSError) as error:
        note(f"Only words are searched, not meaning. {error}")
        return None
