"""The stages that lay the evaluations of detection and forensics out as tables and figures."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Split
from worldchat.detection import summaries
from worldchat.detection.summaries import COMPARISON, SENSITIVITY, SETTING, Surroundings, listed
from worldchat.report.typesetting import terminal_table
from worldchat.results.files import write_status
from worldchat.results.parquet import take_rows
from worldchat.results.tables import Row, table_of
from worldchat.stages.job import Job
from worldchat.stages.published_table import as_cells, publish
from worldchat.times import to_text

_SIDE_BY_SIDE = 4
_COVERED = " An event is covered if some group holds it. Settings that cover different shares do not compare."
_GROUP = ["start", "end", "world", "x", "y", "player", "score"]
_NEAREST = ["nearest_event_s", "nearest_event_distance"]
_HIT = ["rank", *_GROUP, "probability", "positive", "messages", "words", *_NEAREST]
_ERROR = ["task", *SETTING, "kind", "rank", *_GROUP, *_NEAREST, "messages", "text"]
_OF_BOTH_TASKS = {"comparisons": COMPARISON, "sensitivity": SENSITIVITY, "errors": _ERROR}
_DETAILS = {
    "roc": ["fpr", "tpr"],
    "words": ["rank", "word", "weight"],
    "alarms": ["false_alarms_per_day", "days", "events", "found", "share_found"],
}


def tabulate(job: Job) -> None:
    """Gathers the evaluations into the paper's tables 2 to 5, their details, and the sweeps."""
    events, messages = Events.load(job.inputs["events"]), Messages.load(job.inputs["messages"])
    around = {
        activity["name"]: Surroundings(events.of(activity), messages.worlds, messages.speakers)
        for activity in job.settings["activities"]
    }
    _write_split(job, messages, events)
    spanning: dict[str, list[Row]] = {name: [] for name in _OF_BOTH_TASKS}
    for task, rows, shown, swept in _evaluations(job):
        hits, errors = listed(rows, "hits"), listed(rows, "errors")
        for group in hits + errors:
            if group["positive"]:
                group |= {"nearest_event_s": 0.0, "nearest_event_distance": group["square"] and 0.0}
            elif near := around[group["activity"]].nearest(group):
                group |= {"nearest_event_s": abs(near.seconds), "nearest_event_distance": near.distance}
            group |= {"start": to_text(group["start"]), "end": to_text(group["end"])}
        _write_task(job, task, rows, shown)
        _write_hits(job, task, hits)
        pairs = [row | pair for row in rows for pair in row.get("comparisons", [])]
        for name, found in {"comparisons": pairs, "sensitivity": swept, "errors": errors}.items():
            spanning[name] += [row | {"task": task} for row in found]
    lines = iter(_lines(job, spanning["errors"], ["text"])["text"].to_pylist())
    for error in spanning["errors"]:
        error["text"] = "\n".join(" ".join(line.splitlines()) for line in islice(lines, len(error["rows"])))
    for name, columns in _OF_BOTH_TASKS.items():
        job.write_table(name, table_of(spanning[name], columns))


def draw(job: Job) -> None:
    """The paper's figures 1 to 3, and the sweeps."""
    from worldchat.report.figures import party_sizes
    from worldchat.report.study_figures import study_figures

    job.write_figure("party_sizes", party_sizes(Events.load(job.inputs["events"])))
    for task, rows, shown, swept in _evaluations(job):
        # Those of an earlier run may show what is no longer swept.
        for path in job.results.figures.glob(f"{task}_auc_by_*"):
            path.unlink()
        for name, figure in study_figures(rows, shown, swept):
            job.write_figure(f"{task}_{name}", figure)
    job.outputs["drawn"].touch()


def _evaluations(job: Job) -> Iterator[tuple[str, list[Row], list[Row], list[Row]]]:
    """Each task's rows, those whose curves are shown, and its sweeps."""
    for task, grids in job.settings["grids"].items():
        rows = job.results.evaluation_rows(*grids)
        summaries.mark_headlines(rows)
        shown = summaries.roc_rows(rows, task, job.settings["roc"][task])
        yield task, rows, shown, summaries.sensitivity(rows, job.settings["sweeps"])


def _write_split(job: Job, messages: Messages, events: Events) -> None:
    """The paper's table 2: what each side holds."""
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
    text = publish(job, "split", layout, caption)
    write_status(job.outputs["split_status"], text if folds else "")


def _write_task(job: Job, task: str, rows: list[Row], shown: list[Row]) -> None:
    job.write_table(task, table_of(rows, summaries.COLUMNS[task]))
    for detail, columns in _DETAILS.items():
        if f"{task}_{detail}" in job.outputs:
            job.write_table(f"{task}_{detail}", table_of(listed(rows, detail), SETTING + columns))
    caption = f"{task.capitalize()}: area under the ROC curve (0.5 is chance, 1 is perfect)."
    aucs, headlines = summaries.auc_layout(rows), summaries.headline_lines(rows, job.settings["lead"])
    publish(job, f"{task}_auc", aucs, caption + _COVERED, 2, summaries.with_coverage(aucs, rows))
    blocks = ["\n".join([_for_terminal(job, aucs, caption), *headlines])]
    if task == "forensics":
        caption = "Forensics: precision at each rank of the suspects."
        publish(job, "forensics_precision", layout := summaries.precision_layout(shown), caption, 2)
        blocks.append(_for_terminal(job, layout, caption))
    unlisted = None if rows else "the settings list no activity, or no grid or span for it."
    reason = Split.load(job.inputs["split"]).reason or unlisted
    write_status(job.outputs[f"{task}_status"], "\n\n".join(filter(None, blocks)), reason)


def _for_terminal(job: Job, layout: list[list], caption: str) -> str:
    models = dict.fromkeys(line[1] for line in layout[1:])
    if len(models) > _SIDE_BY_SIDE:
        return terminal_table(as_cells(layout), caption, job.simulated, labels=2)
    caption += f" By {' / '.join(models)}."
    return terminal_table(summaries.terminal_layout(layout), caption, job.simulated) if layout[1:] else ""


def _write_hits(job: Job, task: str, hits: list[Row]) -> None:
    worded = [hit | {"words": " ".join(hit["words"])} for hit in hits]
    job.write_table(f"{task}_hits", table_of(worded, SETTING + _HIT))
    owner = np.repeat(np.arange(len(hits)), [len(hit["rows"]) for hit in hits])
    said = _lines(job, hits, ["id", "time", "speaker", "text"])
    owners = table_of(hits, [*SETTING, "rank"]).take(owner)
    both = pa.table(owners.columns + said.columns, owners.column_names + said.column_names)
    job.write_table(f"{task}_hit_messages", both)


def _lines(job: Job, groups: list[Row], columns: list[str]) -> pa.Table:
    return take_rows(job.inputs["chat"], np.array([row for one in groups for row in one["rows"]]), columns)
