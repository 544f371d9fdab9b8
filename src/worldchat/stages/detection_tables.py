"""The stages that lay the evaluations of detection and forensics out as tables and figures."""

import numpy as np
import pyarrow as pa

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Fold, Split
from worldchat.detection import summaries
from worldchat.detection.evaluation import Row
from worldchat.detection.summaries import COMPARISON, SETTING, listed, roc_rows
from worldchat.report.figures import party_sizes, roc_curves, save_figure
from worldchat.results.documents import write_status
from worldchat.results.parquet import take_rows
from worldchat.results.tables import table_of
from worldchat.stages.detection import messages_of
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish, side_by_side
from worldchat.times import to_text

_HIT = [
    "rank",
    "start",
    "end",
    "world",
    "x",
    "y",
    "player",
    "score",
    "probability",
    "positive",
    "messages",
    "words",
]
_DETAILS = {
    "roc": ["fpr", "tpr"],
    "words": ["rank", "word", "weight"],
    "alarms": ["false_alarms_per_day", "days", "events", "found", "share_found"],
}


def describe_split(job: Job) -> None:
    """The paper's table 2 and figure 1: what each side holds, and the sizes of parties."""
    messages, events = messages_of(job), Events.load(job.inputs["events"])
    activities = job.settings["activities"]
    layout: list[list] = [["side", "messages", *(activity["name"] for activity in activities)]]
    folds = Split.load(job.inputs["split"]).folds
    for side, (said, happened) in _sides(folds[0], messages, events).items() if folds else []:
        layout.append([side, len(said), *(len(happened.of(activity)) for activity in activities)])
    caption = "Messages and events on each side of the split."
    if len(folds) > 1:
        caption += f" The test side is cut into {len(folds)} folds, and each also trains on those before it."
    text = publish(job, "table", layout, caption)
    write_status(job.outputs["status"], text if folds else "")
    save_figure(party_sizes(events), job.outputs["figure"], job.simulated)


def _sides(fold: Fold, messages: Messages, events: Events) -> dict[str, tuple[Messages, Events]]:
    chat, tested = fold.tested_chat(messages), fold.tested_events(events)
    times = {"gap": (min(fold.train_until, fold.test_from), fold.test_from), "test": (fold.test_from, None)}
    later = {side: (chat[chat.between(*own)], tested.between(*own)) for side, own in times.items()}
    return {"train": fold.training_side(messages, events)} | later


def tabulate(job: Job) -> None:
    """Gathers a task's evaluations into the paper's tables 3 to 5 and figures 2 and 3, and their details."""
    task = job.settings["task"]
    rows = [row for grid in job.settings["grids"] for row in job.results.evaluation_rows(grid)]
    summaries.mark_headlines(rows)
    job.write_table("table", table_of(rows, summaries.COLUMNS[task]))
    for detail in _DETAILS.keys() & job.outputs.keys():
        job.write_table(detail, table_of(listed(rows, detail), SETTING + _DETAILS[detail]))
    save_figure(roc_curves(roc_rows(rows, task), task), job.outputs["figure"], job.simulated)
    _write_hits(job, listed(rows, "hits"))

    caption = f"{task.capitalize()}: area under the ROC curve (0.5 is chance, 1 is perfect)."
    aucs = _publish(job, "aucs", summaries.auc_layout(rows), caption)
    blocks = ["\n".join([aucs, *summaries.headline_lines(rows, job.settings["lead"])])]
    if "precision" in job.outputs:
        caption = "Forensics: precision at each rank of the suspects."
        blocks.append(_publish(job, "precision", summaries.precision_layout(rows), caption))
    reason = Split.load(job.inputs["split"]).reason
    if not rows and not reason:
        reason = "the settings list no activity, or no grid or span for it."
    write_status(job.outputs["status"], "\n\n".join(filter(None, blocks)), reason)


def _publish(job: Job, output: str, layout: list[list], caption: str) -> str:
    publish(job, output, layout, caption, labels=2)
    return side_by_side(layout, caption, job.simulated) if layout[1:] else ""


def _write_hits(job: Job, hits: list[Row]) -> None:
    for hit in hits:
        hit |= {"start": to_text(hit["start"]), "end": to_text(hit["end"]), "words": " ".join(hit["words"])}
    job.write_table("hits", table_of(hits, SETTING + _HIT))
    owner = np.repeat(np.arange(len(hits)), [len(hit["rows"]) for hit in hits])
    rows = np.array([row for hit in hits for row in hit["rows"]], np.int64)
    said = take_rows(job.inputs["chat"], rows, ["id", "time", "speaker", "text"])
    owners = table_of(hits, [*SETTING, "rank"]).take(owner)
    both = pa.table(owners.columns + said.columns, owners.column_names + said.column_names)
    job.write_table("hit_messages", both)


def compare(job: Job) -> None:
    """Gathers the paired differences between models."""
    rows = [
        row | {"task": grid.partition("-")[0]} | pair
        for grid in job.settings["grids"]
        for row in job.results.evaluation_rows(grid)
        for pair in row.get("comparisons", [])
    ]
    job.write_table("table", table_of(rows, COMPARISON))
