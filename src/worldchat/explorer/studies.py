"""The map with each region's chat, and the models with their switches."""

from functools import lru_cache

import numpy as np
from markupsafe import Markup

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import find
from worldchat.explorer.pages import asked_among, current, render
from worldchat.history.logbook import Logbook
from worldchat.regions.places import infer_places
from worldchat.regions.segments import in_worlds
from worldchat.report.experiments import Sweep
from worldchat.report.sections import world_map
from worldchat.results.tables import Row

_LINES = 30


def atlas() -> str:
    drawn, said_in = mapped(book := current())
    if not drawn:
        return render("lacking.html", title="Map", lacking="map")
    chosen = asked_among("region", [str(region["number"]) for region in drawn["regions"]])
    rows = np.flatnonzero(said_in == int(chosen)) if chosen else np.zeros(0, int)
    region = drawn["regions"][int(chosen)] if chosen else None
    return render("map.html", **drawn, region=region, messages=len(rows), latest=book.lines(rows[-_LINES:]))


@lru_cache(1)
def located(book: Logbook) -> Messages:
    """The messages, with the places that the map infers for those that have none."""
    if not book.results.is_current(book.results.event_arrays):
        return book.messages
    return infer_places(book.messages, Events.load(book.results.event_arrays)).given_to(book.messages)


@lru_cache(1)
def mapped(book: Logbook) -> tuple[Row, np.ndarray]:
    """The map, if any, and the region in which each message was said, or -1.

    That goes by the tiles that the map draws: the middle of each segment.
    """
    if not len(segments := book.results.table("map_segments")):
        return {}, np.zeros(0, np.int8)
    drawn, regions = world_map(book, None), np.empty(len(book.messages), np.int8)
    x, y, region = (segments[column].to_numpy() for column in ("x", "y", "region"))
    side = drawn["about"]["square"] / 2
    tiles, first = np.unique(np.rint(x / side) + 1j * np.rint(y / side), return_index=True)
    region = np.minimum(region[first], len(drawn["regions"]) - 1)
    for stretch in book.messages.stretches():
        said = located(book)[stretch]
        east, north = (np.floor(axis.astype(float) / side - 0.5) for axis in (said.x, said.y))
        at = find(tiles, east + 1j * north)
        on_map = (at >= 0) & in_worlds(said.world, said.worlds, book.settings.map.worlds)
        regions[stretch] = np.where(on_map, region[at], -1)
    return drawn, regions


@lru_cache(1)
def _sweeps(book: Logbook) -> dict[str, Sweep]:
    return {task: Sweep(book, task, None) for task in ("detection", "forensics") if book.results.rows(task)}


def models() -> str:
    if not (sweeps := _sweeps(current())):
        return render("lacking.html", title="Models", lacking="detection")
    task = asked_among("task", [*sweeps]) or next(iter(sweeps))
    sweep = sweeps[task]
    activity = asked_among("activity", [*sweep.rows]) or next(iter(sweep.rows))
    grids = {sweep.key(row["grid"]): row["grid"] for row in sweep.rows[activity]}
    model = asked_among("model", [*sweep.kinds]) or next(iter(sweep.kinds))
    trial = sweep.result(activity, model, grids.get(asked_among("setting", [*grids])))
    switches = {"tasks": sweeps, "activities": sweep.rows, "kinds": sweep.kinds, "grids": grids}
    return render("models.html", **switches, task=Markup(task), lead=model, own=trial)
