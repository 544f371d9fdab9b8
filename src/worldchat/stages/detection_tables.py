"""The stages that lay the evaluations of detection and forensics out as tables and figures."""

import numpy as np
import pyarrow as pa

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Split
from worldchat.detection import summaries
from worldchat.detection.summaries import COMPARISON, SETTING, listed, roc_rows
from worldchat.report.typesetting import terminal_table
from worldchat.results.documents import write_status
from worldchat.results.parquet import take_rows
from worldchat.results.tables import Row, table_of
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish
from worldchat.times import to_text

_GROUP = ["start", "end", "world", "x", "y", "player", "score"]
_HIT = ["rank", *_GROUP, "probability", "positive", "messages", "words"]
_DETAILS = {
    "roc": ["fpr", "tpr"],
    "words": ["rank", "word", "weight"],
    "alarms": ["false_alarms_per_day", "days", "events", "found", "share_found"],
}


def describe_split(job: Job) -> None:
    """The paper's table 2: what each side holds."""
    messages, events = Messages.load(job.inputs["messages"]), Events.load(job.inputs["events"])
    activities = job.settings["activities"]
    layout: list[list] = [["side", "messages", *(activity["name"] for activity in activities)]]
    folds = Split.load(job.inputs["split"]).folds
    for fold in folds[:1]:
        chat, tested, start = fold.tested_chat(messages), fold.tested_events(events), fold.test_from
        sides = {"train": fold.training_side(messages, events)}
        for side, times in {"gap": (min(fold.train_until, start), start), "test": (start, None)}.items():
            sides[side] = chat[chat.between(*times)], tested.between(*times)
        for side, (said, happened) in sides.items():
            layout.append([side, len(said), *(len(happened.of(activity)) for activity in activities)])
    caption = "Messages and events on each side of the split."
    if len(folds) > 1:
        caption += f" The test side is cut into {len(folds)} folds, and each also trains on those before it."
    text = publish(job, "table", layout, caption)
    write_status(job.outputs["status"], text if folds else "")


def tabulate(job: Job) -> None:
    """Gathers the evaluations into the paper's tables 3 to 5 and figures 1 to 3, and their details."""
    from worldchat.report.figures import party_sizes, roc_curves, save_figure

    pairs = []
    for task, grids in job.settings["grids"].items():
        rows = [row for grid in grids for row in job.results.evaluation_rows(grid)]
        summaries.mark_headlines(rows)
        _write_task(job, task, rows)
        save_figure(roc_curves(roc_rows(rows, task), task), job.outputs[f"{task}_figure"], job.simulated)
        pairs += [row | {"task": task} | pair for row in rows for pair in row.get("comparisons", [])]
    job.write_table("comparisons", table_of(pairs, COMPARISON))
    save_figure(party_sizes(Events.load(job.inputs["events"])), job.outputs["parties"], job.simulated)


def _write_task(job: Job, task: str, rows: list[Row]) -> None:
    job.write_table(task, table_of(rows, summaries.COLUMNS[task]))
    for detail, columns in _DETAILS.items():
        if f"{task}_{detail}" in job.outputs:
            job.write_table(f"{task}_{detail}", table_of(listed(rows, detail), SETTING + columns))
    _write_hits(job, task, listed(rows, "hits"))
    caption = f"{task.capitalize()}: area under the ROC curve (0.5 is chance, 1 is perfect)."
    aucs = _publish(job, f"{task}_auc", summaries.auc_layout(rows), caption)
    blocks = ["\n".join([aucs, *summaries.headline_lines(rows, job.settings["lead"])])]
    if task == "forensics":
        caption = "Forensics: precision at each rank of the suspects."
        blocks.append(_publish(job, "forensics_precision", summaries.precision_layout(rows), caption))
    unlisted = None if rows else "the settings list no activity, or no grid or span for it."
    reason = Split.load(job.inputs["split"]).reason or unlisted
    write_status(job.outputs[f"{task}_status"], "\n\n".join(filter(None, blocks)), reason)


def _publish(job: Job, output: str, layout: list[list], caption: str) -> str:
    publish(job, output, layout, caption, labels=2)
    caption += f" By {' / '.join(dict.fromkeys(line[1] for line in layout[1:]))}."
    return terminal_table(summaries.terminal_layout(layout), caption, job.simulated) if layout[1:] else ""


def _write_hits(job: Job, task: str, hits: list[Row]) -> None:
    for hit in hits:
        hit |= {"start": to_text(hit["start"]), "end": to_text(hit["end"]), "words": " ".join(hit["words"])}
    job.write_table(f"{task}_hits", table_of(hits, SETTING + _HIT))
    owner = np.repeat(np.arange(len(hits)), [len(hit["rows"]) for hit in hits])
    rows = np.array([row for hit in hits for row in hit["rows"]], np.int64)
    said = take_rows(job.inputs["chat"], rows, ["id", "time", "speaker", "text"])
    owners = table_of(hits, [*SETTING, "rank"]).take(owner)
    both = pa.table(owners.columns + said.columns, owners.column_names + said.column_names)
    job.write_table(f"{task}_hit_messages", both)
