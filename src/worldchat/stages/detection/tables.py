"""Gathers a task's evaluations into its tables: the paper's 3 to 5, and the details behind them."""

import numpy as np
import pyarrow as pa

from worldchat.corpus.split import Split
from worldchat.detection import summaries
from worldchat.detection.evaluation import Row
from worldchat.detection.summaries import SETTING, listed
from worldchat.results.documents import read_document, write_status
from worldchat.results.parquet import take_rows
from worldchat.results.tables import table_of, write_table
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


def run(job: Job) -> None:
    task = job.settings["task"]
    rows = [row for path in job.inputs["evaluations"] for row in read_document(path)["rows"]]
    summaries.mark_headlines(rows)
    write_table(job.outputs["table"], table_of(rows, summaries.COLUMNS[task]), job.simulated)
    for detail in _DETAILS.keys() & job.outputs.keys():
        write_table(
            job.outputs[detail], table_of(listed(rows, detail), SETTING + _DETAILS[detail]), job.simulated
        )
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
    publish(job.outputs[output], layout, caption, job.simulated, labels=2)
    return side_by_side(layout, caption, job.simulated) if layout[1:] else ""


def _write_hits(job: Job, hits: list[Row]) -> None:
    for hit in hits:
        hit |= {"start": to_text(hit["start"]), "end": to_text(hit["end"]), "words": " ".join(hit["words"])}
    write_table(job.outputs["hits"], table_of(hits, SETTING + _HIT), job.simulated)
    owner = np.repeat(np.arange(len(hits)), [len(hit["rows"]) for hit in hits])
    rows = np.array([row for hit in hits for row in hit["rows"]], np.int64)
    said = take_rows(job.inputs["chat"], rows, ["id", "time", "speaker", "text"])
    owners = table_of(hits, [*SETTING, "rank"]).take(owner)
    both = pa.table(owners.columns + said.columns, owners.column_names + said.column_names)
    write_table(job.outputs["hit_messages"], both, job.simulated)
