"""Rank places, times and players in new chat, which needs no event log.

It uses the models that `worldchat run` trained with the same config, or an activity's `sounds_like`, and
reads the logs with that config's `input` settings. A row is one incident: all its overlapping windows, merged.
"""

import argparse
import math
from typing import TYPE_CHECKING, Any

from worldchat.cli.options import add_config_option, load_settings, open_results
from worldchat.cli.output import add_output_options, check_output, deliver, layout, note, quoting_safely
from worldchat.cli.values import duration, positive
from worldchat.config.detection import UNUSUAL
from worldchat.errors import WorldchatError
from worldchat.results.folder import Results
from worldchat.times import MICROSECONDS
from worldchat.wording import readable

if TYPE_CHECKING:
    import pyarrow as pa

    from worldchat.config.settings import Settings
    from worldchat.detection.models.base import Model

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
    parser.add_argument(
        "--model", metavar="NAME", help="default: best if it is trained, else paper, else described"
    )
    parser.add_argument(
        "--activity", metavar="NAME", help="one, `all` or `unusual` (default: the first listed)"
    )
    parser.add_argument(
        "--square", type=float, metavar="SIDE", help="choose a grid (default: the first listed)"
    )
    parser.add_argument("--span", type=duration, metavar="SPAN", help="the same, such as 10min")
    parser.add_argument("--top", type=positive, default=10, metavar="N", help="rows a ranking (default: 10)")
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    import numpy as np
    import pyarrow as pa

    from worldchat.detection.incidents.applying import NewChat

    settings = load_settings(arguments.config)
    check_output(arguments, settings, arguments.logs)
    by_description = _by_description(arguments.model, settings)
    wanted = arguments.activity
    unasked = wanted == UNUSUAL and all(own.name != UNUSUAL for own in settings.activities)
    # No trained grid has to fit --square and --span when no trained model is going to be used.
    untrained = unasked or (
        wanted in by_description and all(own["name"] != wanted for own in settings.logged_activities)
    )
    models = [] if untrained else _candidates(arguments, settings, needed=not by_description)
    activities = [UNUSUAL] if unasked else _activities(wanted, models, [*by_description], settings)
    with quoting_safely():
        chat = NewChat(_read(arguments.logs, settings), Results.at(settings.results), arguments.top)
        if np.isnan(chat.messages.x).all() and (
            arguments.square or any(model.grid.square for model in models)
        ):
            models = [model for model in models if not model.grid.square]
            note("These logs have no coordinates, so no grid with squares is used.")
        grid = chat.grid(settings, arguments.square, arguments.span)
        tables = [chat.unusual(grid)] if unasked else []
        for activity in [] if unasked else activities:
            if activity in by_description and not any(_knows(model, activity) for model in models):
                tables += chat.described(activity, settings, grid)
            else:
                tables += [chat.trained(activity, model) for model in _choose(models, activity)]
    if not tables:
        raise WorldchatError("No trained model can score these logs.")
    if settings.simulated and models:
        note("These models learnt from the simulated world, and say nothing about real chat. See --config.")
    deliver(
        pa.concat_tables(tables),
        lambda: (
            "\n\n".join(_for_terminal(table, settings) for table in tables if len(table))
            or "Nothing stands out."
        ),
        arguments,
        settings.simulated and bool(models),
    )
    return 0


def _by_description(model: str | None, settings: "Settings") -> dict[str, list[str]]:
    """The activities that --model allows to be ranked by their example lines."""
    kind = next((own.kind for own in settings.models if own.name == model), model)
    if kind == "described" and not settings.descriptions:
        raise WorldchatError(f"--model {model} needs an activity with example lines under `sounds_like`.")
    return settings.descriptions if kind in (None, "described") else {}


def _candidates(arguments: argparse.Namespace, settings: "Settings", needed: bool) -> list["Model"]:
    """The trained models that the options allow, the preferred first."""
    from worldchat.corpus.grid_names import grid_names
    from worldchat.detection.models.specs import by_preference, specs_of
    from worldchat.detection.trial import trained_models

    specs = specs_of(settings)
    named = [spec for spec in specs if spec["name"] == arguments.model]
    if arguments.model and not needed:
        return []
    if arguments.model and not named:
        raise WorldchatError(f"--model should be one of {', '.join(spec['name'] for spec in specs)}.")
    results = Results.at(settings.results)
    grids = grid_names(settings, "detection") + grid_names(settings, "forensics")
    models = trained_models(results, grids, named or by_preference(specs) or specs)
    models = [model for model in models if model.spec["kind"] != "described"]
    if not models and not needed:
        return []
    if not models:
        raise WorldchatError(
            f"{results.root} holds no trained model{f' {arguments.model}' if named else ''}. "
            "`worldchat run detection forensics` with the same config trains on logs that have events. "
            "Without events, give an activity example lines under `sounds_like`, or try --activity unusual."
        )
    if results.chat.exists():
        open_results(settings, "models")
    if arguments.square is None and arguments.span is None:
        return models
    grids_known = dict.fromkeys(model.grid for model in models if not model.grid.by_speaker)
    fitting = [
        grid
        for grid in grids_known or [model.grid for model in models]
        if arguments.square in (None, grid.square)
        and arguments.span in (None, round(grid.span * MICROSECONDS))
    ]
    if not fitting:
        known = "; ".join(grid.label for grid in grids_known or dict.fromkeys(m.grid for m in models))
        raise WorldchatError(f"No trained grid has that --square and --span. There are: {known}.")
    return [model for model in models if model.grid in fitting or (model.grid.by_speaker and grids_known)]


def _activities(
    wanted: str | None, models: list["Model"], described: list[str], settings: "Settings"
) -> list[str]:
    able = [*(name for model in models for name in model.activities), *described]
    known = list(dict.fromkeys([*(own.name for own in settings.activities if own.name in able), *able]))
    if wanted in known:
        return [wanted]
    if wanted == "all":
        return known
    if wanted or not known:
        raise WorldchatError(
            f"--activity should be all, unusual or one of those trained or described: {', '.join(known) or 'none'}."
        )
    learnt = [
        name for name in known if name in described or any(_knows(model, name) for model in models)
    ] or known
    if len(learnt) > 1:
        note(f"This ranks {learnt[0]}. --activity also takes {', '.join(learnt[1:])} or all.")
    return learnt[:1]


def _knows(model: "Model", activity: str) -> bool:
    return activity in model.activities and activity not in model.lacking


def _choose(models: list["Model"], activity: str) -> list["Model"]:
    """One for places and times, and one for players whose span is the nearest to it."""
    able = [model for model in models if _knows(model, activity)]
    chosen = [model for model in able if not model.grid.by_speaker][:1]
    players = [model for model in able if model.grid.by_speaker]
    if not chosen:
        cure = "Add a grid such as {span: 10min} to detection.grids, and run detection."
        note(f"No grid that fits these logs has learnt {activity}, so times are not ranked. {cure}")
    if not players:
        note(f"No forensics model has learnt {activity}, so players are not ranked.")
        return chosen
    span = (chosen or players)[0].grid.span
    alike = [model for model in players if model.spec == players[0].spec]
    return [*chosen, min(alike, key=lambda model: abs(math.log(model.grid.span / span)))]


def _read(logs: list[str], settings: "Settings") -> "pa.Table":
    """The new logs are read like the config's own, where those agree on how."""
    from worldchat.logs.cells import map_distinct, with_columns
    from worldchat.logs.loading import read_logs
    from worldchat.logs.names import other_names

    entries = [entry.model_dump(include=_INHERITED, exclude_defaults=True) for entry in settings.input.chat]
    shared = entries[0] if entries and all(entry == entries[0] for entry in entries) else {}
    chat, _ = read_logs([{"path": path, **shared} for path in logs], settings=settings.input)
    if not len(chat):
        raise WorldchatError(f"{', '.join(logs)}: no chat message was found.")
    # New logs alone may not show that a player was renamed.
    others = other_names(Results.at(settings.results).chat.parent)
    return with_columns(chat, speaker=map_distinct(chat["speaker"], lambda name: others.get(name, name)))


def _for_terminal(table: "pa.Table", settings: "Settings") -> str:
    from worldchat.times import to_text

    def cells(row: dict[str, Any]) -> list[str]:
        start, end = (to_text(row[key].timestamp() * MICROSECONDS, zone) for key in ("start", "end"))
        return [
            str(row["rank"]),
            f"{row['score']:.2f}",
            "" if row["probability"] is None else f"{row['probability']:.2f}",
            row["match"] if row["probability"] is None and row["match"] else "",
            start[:16],
            end[11:16] if end[:10] == start[:10] else end[:16],
            row["world"] or "",
            "" if row["x"] is None else f"{row['x']:z.0f}, {row['y']:z.0f}",
            str(row["messages"]),
            ", ".join(row["players"][:3]),
            readable(", ".join(row["words"][:5])),
        ]

    zone, rows = settings.input.timezone, table.to_pylist()
    first = rows[0]
    what, who = ("Players", "player") if first["task"] == "forensics" else ("Places and times", "players")
    header = [
        "#",
        "score",
        "chance",
        "match",
        f"from ({zone})",
        "to",
        "world",
        "place",
        "messages",
        who,
        "words",
    ]
    caption = f"{what} that sound like {first['activity']} ({first['model']}; {first['grid']})."
    if first["model"] == UNUSUAL:
        caption = f"{what} whose talk is unusual for these logs ({first['grid']})."
    if first["task"] == "forensics" and first["probability"] is not None:
        caption += " The chance is of having taken part, if one happened then."
    return layout([header, *map(cells, rows)], caption, settings.simulated)
