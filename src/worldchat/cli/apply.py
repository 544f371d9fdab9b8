"""Rank places, times and players in new chat, which needs no event log.

It uses the models that `worldchat run` trained with the same config, or an activity's `sounds_like`, and
reads the logs with that config's `input` settings. A row is one incident: all its overlapping windows, merged.
A chance assumes that events are as common as in training. The new chat must fit in memory.
"""

import argparse

import pyarrow as pa

from worldchat.cli.options import add_config_option, duration, load_settings, open_results, positive
from worldchat.cli.output import add_output_options, check_output, deliver, layout, note
from worldchat.config.detection import UNUSUAL
from worldchat.config.settings import Settings
from worldchat.detection.incidents.applying import Application
from worldchat.errors import WorldchatError
from worldchat.logs.cells import map_distinct, with_columns
from worldchat.logs.names import other_names
from worldchat.logs.normalising import read_logs
from worldchat.results.folder import Results
from worldchat.results.tables import Row, rows_of
from worldchat.times import to_text
from worldchat.wording import readable

EXAMPLE = """
worldchat apply new_logs/
worldchat apply today.log --activity unusual
worldchat apply today.log --activity all --square 8 --span 10min --top 50 --out incidents.csv
"""
# What describes a kind of file, unlike its date and its world.
_INHERITED = {"format", "timezone", "date_order", "encoding", "columns"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", metavar="LOG", help="files, folders or globs")
    add_config_option(parser)
    add = parser.add_argument
    add("--model", metavar="NAME", help="default: best if it is trained, else paper, else described")
    add("--activity", metavar="NAME", help="one, `all` or `unusual` (default: the first listed)")
    add("--square", type=float, metavar="SIDE", help="choose a grid (default: the first listed)")
    add("--span", type=duration, metavar="SPAN", help="the same, such as 10min")
    add("--top", type=positive, default=10, metavar="N", help="rows a ranking (default: 10)")
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = load_settings(arguments.config)
    check_output(arguments, settings, arguments.logs)
    application = Application(settings, arguments)
    if application.models and Results.at(settings.results).chat.exists():
        open_results(settings, "models")
    tables = application.rankings(_read(arguments.logs, settings))
    if simulated := settings.simulated and bool(application.models):
        note("These models learnt from the simulated world, and say nothing about real chat. See --config.")
    shown = "\n\n".join(_for_terminal(table, settings) for table in tables if len(table))
    deliver(pa.concat_tables(tables), shown or "Nothing stands out.", arguments, simulated)


def _read(logs: list[str], settings: Settings) -> pa.Table:
    """The new logs are read like the config's own, where those agree on how."""
    entries = [entry.model_dump(include=_INHERITED, exclude_defaults=True) for entry in settings.input.chat]
    shared = entries[0] if entries and all(entry == entries[0] for entry in entries) else {}
    chat, _ = read_logs([{"path": path, **shared} for path in logs], settings=settings.input)
    if not len(chat):
        raise WorldchatError(f"{', '.join(logs)}: no chat message was found.")
    # New logs alone may not show that a player was renamed.
    others = other_names(Results.at(settings.results).chat.parent)
    return with_columns(chat, speaker=map_distinct(chat["speaker"], lambda name: others.get(name, name)))


def _for_terminal(table: pa.Table, settings: Settings) -> str:
    def cells(row: Row) -> list[str]:
        start, end = (to_text(row[key], zone) for key in ("start", "end"))
        return [
            str(row["rank"]),
            f"{row['score']:.2f}",
            "" if row["probability"] is None else f"{row['probability']:.2f}",
            row["match"],
            start[:16],
            end[11:16] if end[:10] == start[:10] else end[:16],
            row["world"] or "",
            "" if row["x"] is None else f"{row['x']:z.0f}, {row['y']:z.0f}",
            str(row["messages"]),
            ", ".join(row["players"][:3]),
            readable(", ".join(row["words"][:5])),
        ]

    zone, rows = settings.input.timezone, rows_of(table)
    first = rows[0]
    what, who = ("Players", "player") if first["task"] == "forensics" else ("Places and times", "players")
    header = ["#", "score", "chance", "match", f"from ({zone})", "to", "world", "place", "messages", who]
    caption = f"{what} that sound like {first['activity']} ({first['model']}; {first['grid']})."
    if first["model"] == UNUSUAL:
        caption = f"{what} whose talk is unusual for these logs ({first['grid']})."
    if first["match"] == "weak":
        caption += " Nothing stands out: these came nearest."
    if first["task"] == "forensics" and first["probability"] is not None:
        caption += " The chance is of having taken part, if one happened then."
    return layout([[*header, "words"], *map(cells, rows)], caption, settings.simulated)
