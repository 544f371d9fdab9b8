"""The stages of the world map."""

import logging
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from worldchat.config.tasks import Map
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.regions.places import InferredPlaces, event_places, infer_places
from worldchat.regions.segments import NothingToMap, Segments, in_worlds
from worldchat.regions.tree import grow_tree
from worldchat.regions.world_map import (
    RECOVERY,
    SEGMENTS,
    TERMS,
    WorldMap,
    cut_tree,
    read_landmarks,
    recovery,
)
from worldchat.report.typesetting import terminal_table
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.files import read_document, write_document, write_status
from worldchat.results.parquet import take_rows
from worldchat.results.tables import table_of
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish
from worldchat.times import MICROSECONDS

log = logging.getLogger("worldchat")
_MOST_CIRCLES = 3000
_MOST_PRINTED = 8


def _located(job: Job) -> tuple[Messages, Events, InferredPlaces]:
    messages, events = Messages.load(job.inputs["messages"]), Events.load(job.inputs["events"])
    inferred = infer_places(messages, events)
    return inferred.given_to(messages), events, inferred


def map_tree(job: Job) -> None:
    """Caches Ward's tree over the segments, so that `clusters` and `regions` only cut it."""
    messages, words = _located(job)[0], Words.load(job.inputs["words"])
    try:
        segments, merges = grow_tree(messages, words, **job.settings)
    except NothingToMap as reason:
        write_arrays(job.outputs["tree"], {}, {"reason": str(reason)})
        return
    for world in sorted(set(job.settings["worlds"]) - set(messages.worlds)):
        log.warning("`map.worlds` names %r, but no message is from that world.", world)
    arrays = {"cells": segments.cells, "merges": merges}
    write_arrays(job.outputs["tree"], arrays, {"reason": None, "square": segments.square})


def map_regions(job: Job) -> None:
    """Cuts the cached tree into regions, and writes the map's tables, figure 5 and table 6."""
    from worldchat.report.figures import draw_map

    settings = Map.model_validate(job.settings["map"])
    source = settings.landmarks or job.inputs.get("landmarks")
    landmarks = (
        read_landmarks(Path(source).expanduser())
        if source
        else read_document(job.inputs["sources"])["landmarks"]
    )
    arrays, cached = read_arrays(job.inputs["tree"])
    messages, events, inferred = _located(job)
    about: dict[str, Any] = {}
    matched = table_of([], RECOVERY)
    if reason := cached["reason"]:
        found = WorldMap(settings.square, SEGMENTS.empty_table(), TERMS.empty_table())
        figure = None
        write_status(job.outputs["status"], reason=reason)
    else:
        segments, merges = Segments(cached["square"], arrays["cells"]), np.array(arrays["merges"])
        noise = read_arrays(job.inputs["noise"])[0]["noise"]
        found = cut_tree((segments, merges), messages, Words.load(job.inputs["words"]), settings, noise)
        about = {"square": found.square, "regions": settings.regions, "min_party": settings.min_party}
        about |= {"landmarks": landmarks, "events": _circles(events, messages, settings)}
        about |= {"inferred": len(inferred.rows) / np.isfinite(messages.x).sum(), "within": inferred.within}
        figure = draw_map(found.segments, found.terms, about)
        write_status(job.outputs["status"], _summary(found, settings, about, job.simulated))
        if job.simulated:
            terrain = csv.read_csv(job.inputs["truth"] / "terrain.csv")
            matched = recovery(segments, found.segments["region"].to_numpy(), terrain)
    job.write_table("segments", found.segments)
    job.write_table("terms", found.terms)
    job.write_table("happened", event_places(events, found.square, messages.worlds, settings.worlds))
    job.write_table("inferred", _inferred_table(job, messages, inferred))
    write_document(job.outputs["about"], about)
    job.write_figure("map", figure)
    _publish_regions(job, found)
    if job.simulated:
        job.write_table("terrain", matched)


def _inferred_table(job: Job, messages: Messages, inferred: InferredPlaces) -> pa.Table:
    source = take_rows(job.inputs["event_table"], inferred.events.row, ["x", "y", "id"])
    seconds = (messages.time[inferred.rows] - inferred.events.time) / MICROSECONDS
    columns = [take_rows(job.inputs["chat"], inferred.rows, ["id"])["id"], *source.columns, seconds]
    return pa.table(columns, ["id", "x", "y", "event", "seconds"])


def _circles(events: Events, messages: Messages, settings: Map) -> list[list[float]]:
    """The distinct places of events of large parties; of very many, an even sample."""
    drawn = np.isfinite(events.x) & (events.party >= settings.min_party)
    drawn &= in_worlds(events.world, messages.worlds, settings.worlds)
    places = np.unique(events.x[drawn] + 1j * events.y[drawn].astype(float))
    places = places[:: len(places) // _MOST_CIRCLES + 1]
    return np.column_stack([places.real, places.imag]).tolist()


def _terms_by_region(found: WorldMap) -> dict[int, list[str]]:
    terms: dict[int, list[str]] = {region: [] for region in sorted(set(found.segments["region"].to_pylist()))}
    for row in found.terms.to_pylist():
        terms[row["region"]].append(row["term"])
    return terms


def _publish_regions(job: Job, found: WorldMap) -> None:
    terms = _terms_by_region(found)
    header = ["rank", *(f"region {region}" for region in terms)]
    rows = [[str(rank), *row] for rank, row in enumerate(zip_longest(*terms.values(), fillvalue=""), 1)]
    caption = "The best terms of each region, by clarity."
    publish(job, "regions", [header, *rows], caption, len(header))


def _summary(found: WorldMap, settings: Map, about: dict[str, Any], simulated: bool) -> str:
    sizes = np.bincount(found.segments["region"])
    caption = f"Map: {sizes.sum():,} segments of side {found.square:g}."
    if found.square != settings.square:
        caption += f" Coarsened from {settings.square:g}, which gave over {settings.max_segments:,} segments."
    if about["inferred"]:
        caption += (
            f" {about['inferred']:.0%} of its messages have the place of their speaker's nearest event."
        )
    rows = [
        [str(region), f"{sizes[region]:,}", " ".join(term[:20] for term in terms[:6])]
        for region, terms in _terms_by_region(found).items()
    ]
    table = terminal_table([["region", "segments", "terms"], *rows[:_MOST_PRINTED]], caption, simulated, 3)
    if 2 * sizes[settings.regions :].sum() > sizes.sum():
        table += (
            "\n  Most segments are in the last region, the rest. A lower map.clusters gives larger regions."
        )
    return table
