"""Finds the incidents that are described, those that are unusual and those of trained models, and lists them."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.config.detection import UNUSUAL
from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import split_by_time
from worldchat.detection.incidents.described import described_incidents
from worldchat.detection.incidents.merging import Incident
from worldchat.detection.incidents.trained import tested_incidents
from worldchat.detection.incidents.unusual import unusual_incidents
from worldchat.detection.incidents.windows import choose_grid
from worldchat.detection.models.described.descriptions import Descriptions, encoder_of, rows_to_learn_from
from worldchat.detection.trial import load_trials
from worldchat.errors import WorldchatError
from worldchat.logs.schema import TIME
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.documents import read_document, write_document
from worldchat.results.parquet import take_rows
from worldchat.stages.detection import messages_of
from worldchat.stages.job import Job
from worldchat.times import to_text
from worldchat.wording import readable

# Each activity lists its strong matches up to the second number, and weak ones too down to the first rank.
_LEAST_LISTED, _MOST_LISTED = 10, 100
_COLUMNS = pa.schema(
    {
        "activity": pa.string(),
        "rank": pa.int64(),
        **dict.fromkeys(["start", "end"], TIME),
        "world": pa.string(),
        **dict.fromkeys(["x", "y", "score"], pa.float64()),
        **dict.fromkeys(["match", "players", "words"], pa.string()),
        "messages": pa.int64(),
        **dict.fromkeys(["model", "lines"], pa.string()),
    }
)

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
    found = {}
    if "lines" in descriptions.about:
        found = described_incidents(descriptions, messages, _grid(job, messages), _MOST_LISTED)
    _save(job, messages, found, "described", descriptions.about.get("unavailable"))


def unusual(job: Job) -> None:
    messages = messages_of(job)
    _save(job, messages, {UNUSUAL: unusual_incidents(messages, _grid(job, messages), _MOST_LISTED)}, UNUSUAL)


def trained(job: Job) -> None:
    """Each activity on the first of the grids that has learnt it."""
    messages, events, [spec] = messages_of(job), Events.load(job.inputs["events"]), job.settings["models"]
    found: dict[str, list[Incident]] = {}
    for grid in job.settings["grids"]:
        trials = load_trials(job.results, Grid.named(grid), [spec], messages)
        for activity in job.settings["activities"]:
            name = activity["name"]
            if not found.get(name) and (able := [trial for trial in trials if not trial.lacks(name)]):
                found[name] = tested_incidents(able, spec["name"], name, events.of(activity), _MOST_LISTED)
    _save(job, messages, found, spec["name"])


def table(job: Job) -> None:
    sources = [read_document(path) for path in job.inputs["found"]]
    found = {activity: rows for source in sources for activity, rows in source["incidents"].items()}
    listed = {name: found[name] for name in [*job.settings["activities"], UNUSUAL] if name in found}
    rows = [row for own in listed.values() for row in own]
    shown = np.array([line for row in rows for line in row["lines"]], np.int64)
    ids = dict(
        zip(shown.tolist(), take_rows(job.inputs["chat"], shown, ["id"])["id"].to_pylist(), strict=True)
    )
    cells = [
        row
        | {"players": "|".join(row["players"]), "words": "|".join(row["words"])}
        | {"lines": "|".join(ids[line] for line in row["lines"])}
        for row in rows
    ]
    job.write_table("table", pa.Table.from_pylist(cells, _COLUMNS))

    lines = [f"Incidents{' (simulated)' if job.simulated else ''}:"]
    lines += [_summary(name, own, job.settings["timezone"]) for name, own in listed.items()]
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
    job: Job, messages: Messages, found: Mapping[str, list[Incident]], model: str, skipped: str | None = None
) -> None:
    incidents = {}
    for activity, own in found.items():
        kept = [incident for place, incident in enumerate(own) if incident.strong or place < _LEAST_LISTED]
        incidents[activity] = [
            {"activity": activity, "rank": rank, "model": model, **incident.describe(messages)}
            for rank, incident in enumerate(kept, 1)
        ]
    write_document(
        job.outputs["found"], {"incidents": incidents, "skipped": skipped, "messages": len(messages)}
    )


def _summary(activity: str, rows: list[dict[str, Any]], timezone: str) -> str:
    strong = [row for row in rows if row["match"] == "strong"]
    if not strong:
        return f"  {activity}: none{' but weak matches' if rows else ''}"
    more = " or more" if len(strong) == _MOST_LISTED else ""
    best = f"{to_text(strong[0]['start'], timezone)[:16]} ({readable(', '.join(strong[0]['words'][:4]))})"
    return f"  {activity}: {len(strong)}{more}, the clearest at {best}"
