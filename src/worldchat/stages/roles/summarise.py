"""Lays the results of labelling out: shares, LaTeX tables, confusion matrices and the task's status."""

from collections import Counter
from typing import Any

from worldchat.report.figures.canvas import save_figure
from worldchat.report.figures.confusion import confusion_figure
from worldchat.roles.examples import Examples
from worldchat.roles.scheme import TASKS
from worldchat.roles.summaries import final_table, method_table, share_table
from worldchat.stages.job import Job
from worldchat.storage.arrays import read_arrays
from worldchat.storage.documents import read_document, write_status
from worldchat.storage.layout import latex_table, terminal_table
from worldchat.storage.tables import read_table, table_of, write_table

_SHARE_COLUMNS = ("task", "label", "labelled", "labelled_share", "found", "found_share", "basis")


def run(job: Job) -> None:
    about = read_arrays(job.inputs["assigned"])[1]
    figures = ["accuracy", "accuracy_found_best", "conversations"]
    labelling = read_table(job.inputs["labelling"], figures).to_pylist()
    confusion = read_table(job.inputs["confusion"], ["count"]).to_pylist()
    shares = _shares(Examples.load(job.inputs["examples"]), about)
    write_table(job.outputs["shares"], table_of(shares, _SHARE_COLUMNS), job.simulated)

    tables = {"labelling": final_table(labelling)}
    for task in TASKS:
        tables[f"{task}_shares"] = share_table(shares, task, about["caveat"])
        tables[f"{task}_methods"] = method_table(labelling, task)
        figure = confusion_figure(confusion, task, "" if about["validated"] else about["caveat"])
        save_figure(figure, job.outputs[f"{task}_figure"], job.simulated)
    for name, (cells, caption) in tables.items():
        job.outputs[name].write_text(latex_table(cells, caption, job.simulated), "utf-8")

    lines, reason = [about["caveat"]], None
    if len(tables["labelling"][0]) > 1:
        lines.append(terminal_table(*tables["labelling"], job.simulated))
    if sheet := read_document(job.inputs["sheet"])["path"]:
        lines.append(f"To improve them, fill in {sheet} and run again.")
    if not sum(about["counts"]["role"]):
        reason = "the logs hold no messages."
    elif not about["guessed"]:
        reason = "there are no training labels, and the starter model knows no name in roles.taxonomy."
        reason += f" Fill in {sheet} and run again." if sheet else ""
    write_status(job.outputs["status"], "\n".join(lines), reason)


def _shares(examples: Examples, about: dict[str, Any]) -> list[dict[str, Any]]:
    """Conversations that were picked for a sheet are no sample of the logs, so they do not count."""
    rows = []
    for task, names in zip(TASKS, (about["activities"], about["roles"]), strict=True):
        labels = examples.labels[task][examples.fair[examples.conversations(task)]]
        counts = {
            "labelled": Counter(labels[labels != ""].tolist()),
            "found": Counter(
                dict(zip(names, about["counts"][task], strict=True)) if task in about["guessed"] else {}
            ),
        }
        for name in dict.fromkeys([*counts["found"], *counts["labelled"]]):
            row = {"task": task, "label": name, "basis": about["basis"]}
            for source, own in counts.items():
                row |= {
                    source: own[name],
                    f"{source}_share": own[name] / own.total() if own.total() else None,
                }
            rows.append(row)
    return rows
