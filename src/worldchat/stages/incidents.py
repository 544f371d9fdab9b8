"""Finds the incidents that are described, those that are unusual and those of trained models, and lists them."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.config.detection import UNUSUAL
from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Split, split_by_time
from worldchat.detection.incidents.described import described_incidents
from worldchat.detection.incidents.finding import (
    TYPES,
    Found,
    Incident,
    best_apart,
    choose_grid,
    listed,
    trained_incidents,
)
from worldchat.detection.incidents.unusual import unusual_incidents
from worldchat.detection.models.base import load_model
from worldchat.detection.models.described.descriptions import (
    Descriptions,
    encoder_of,
    rows_to_learn_from,
    texts_of,
)
from worldchat.detection.models.specs import batch_of
from worldchat.errors import WorldchatError
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.documents import read_document, write_document
from worldchat.results.parquet import take_rows
from worldchat.stages.detection import messages_of
from worldchat.stages.job import Job
from worldchat.times import to_text
from worldchat.wording import readable

# Each activity lists its strong matches up to the second number, and weak ones too down to the first rank.
_LEAST_LISTED, _MOST_LISTED = 10, 100
_COLUMNS = ["activity", "rank", "start", "end", "world", "x", "y", "score", "match", "players", "words"]
_COLUMNS += ["messages", "model", "lines"]
_JOINED = dict.fromkeys(["players", "words", "lines"], pa.string())

log = logging.getLogger(__name__)


def learn(job: Job) -> None:
    """From the training side, which added logs leave as it is; from all the chat if the split does not fit it."""
    messages, folder = messages_of(job), job.outputs["descriptions"]
    encoder = encoder_of(messages)
    if encoder.unavailable or not len(messages):
        write_arrays(folder, {}, {"unavailable": encoder.unavailable})
        return
    split = job.settings["split"]
    with suppress(WorldchatError):
        folds = split_by_time(
            messages.time, split["test_from"], split["gap"], split["folds"], job.settings["timezone"]
        ).folds
        messages = messages.until(folds[-1].train_until) if folds else messages

    def make() -> None:
        learnt = Descriptions.learn(messages, job.settings["lines"])
        write_arrays(folder, learnt.arrays, learnt.about)

    job.reuse_or(make, job.inputs["encoder"][0] / "about.json", chat_rows=rows_to_learn_from(len(messages)))


def described(job: Job) -> None:
    messages, descriptions = messages_of(job), Descriptions(*read_arrays(job.inputs["descriptions"]))
    grid, known = _grid(job, messages), "lines" in descriptions.about
    found = described_incidents(descriptions, messages, grid, _MOST_LISTED) if known else {}
    _save(job, messages, found, "described", grid, descriptions.about.get("unavailable"))


def unusual(job: Job) -> None:
    grid = _grid(job, messages := messages_of(job))
    _save(job, messages, unusual_incidents(messages, grid, _MOST_LISTED), UNUSUAL, grid)


def trained(job: Job) -> None:
    """Each activity on the first of the grids that has learnt it. A fold's model reads that fold's test side."""
    messages, [spec] = messages_of(job), job.settings["models"]
    found: dict[str, list[Incident]] = {}
    for grid in map(Grid.named, job.settings["grids"]):
        wanted = [one["name"] for one in job.settings["activities"] if one["name"] not in found]
        for number, fold in enumerate(Split.load(job.results.split).folds):
            model = load_model(job.results.models(grid.name, batch_of(spec)) / spec["name"] / str(number))
            said, learnt = fold.test_side(messages), [name for name in wanted if name not in model.lacking]
            for name, incidents in trained_incidents(model, said, learnt, _MOST_LISTED).items():
                # The test side is not the whole chat.
                placed = [replace(one, rows=texts_of(said)[one.rows].positions) for one in incidents]
                found[name] = best_apart(found.get(name, []) + placed, _MOST_LISTED)
    _save(job, messages, found, spec["name"], grid)


def table(job: Job) -> None:
    sources = [read_document(path) for path in job.inputs["found"]]
    names = [*dict.fromkeys([*job.settings["activities"], UNUSUAL])]
    rows = [row for source in sources for row in source["incidents"]]
    rows.sort(key=lambda row: names.index(row["activity"]))
    shown = [line for row in rows for line in row["lines"]]
    ids = iter(take_rows(job.inputs["chat"], np.array(shown, np.int64), ["id"])["id"].to_pylist())
    rows = [row | {"lines": [next(ids) for _ in row["lines"]]} for row in rows]
    cells = [row | {name: "|".join(row[name]) for name in _JOINED} for row in rows]
    schema = pa.schema({name: (TYPES | _JOINED)[name] for name in _COLUMNS})
    job.write_table("table", pa.Table.from_pylist(cells, schema))

    sought = {name for source in sources for name in source["sought"]}
    lines = [f"Incidents{' (simulated)' if job.simulated else ''}:"]
    lines += [_summary(name, rows, job.settings["timezone"]) for name in names if name in sought]
    skipped = next((source["skipped"] for source in sources if source["skipped"]), None)
    if skipped:
        skipped = f"The activities with `sounds_like` were skipped. {skipped}"
        lines.append(skipped)
    reason = None if all(source["messages"] for source in sources) else "the logs hold no messages."
    write_document(job.outputs["status"], {"reason": reason, "summary": "\n".join(lines), "skipped": skipped})


def _grid(job: Job, messages: Messages) -> Grid:
    grid = choose_grid(messages, [Grid.named(name) for name in job.settings["grids"]])
    log.info("The windows are %s.", grid.label)
    return grid


def _save(
    job: Job, messages: Messages, found: Found, model: str, grid: Grid, skipped: str | None = None
) -> None:
    kept = {
        activity: [one for place, one in enumerate(incidents) if one.strong or place < _LEAST_LISTED]
        for activity, incidents in found.items()
    }
    about = {"sought": [*found], "skipped": skipped, "messages": len(messages)}
    write_document(job.outputs["found"], about | {"incidents": listed(kept, messages, model, grid)})


def _summary(activity: str, rows: list[dict[str, Any]], timezone: str) -> str:
    rows = [row for row in rows if row["activity"] == activity]
    strong = [row for row in rows if row["match"] == "strong"]
    if not strong:
        return f"  {activity}: none{' but weak matches' if rows else ''}"
    more = " or more" if len(strong) == _MOST_LISTED else ""
    best = f"{to_text(strong[0]['start'], timezone)[:16]} ({readable(', '.join(strong[0]['words'][:4]))})"
    return f"  {activity}: {len(strong)}{more}, the clearest at {best}"
