"""Lays the results of labelling out: shares, LaTeX tables, confusion matrices and the task's status."""

from worldchat.report.figures.canvas import save_figure
from worldchat.report.figures.confusion import confusion_figure
from worldchat.results.arrays import read_arrays
from worldchat.results.documents import read_document, write_status
from worldchat.results.tables import read_table, table_of, write_table
from worldchat.roles.examples import RoleExamples
from worldchat.roles.scheme import TASKS
from worldchat.roles.summaries import SHARE_COLUMNS, final_table, label_shares, method_table, share_table
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish


def run(job: Job) -> None:
    about = read_arrays(job.inputs["assigned"])[1]
    labelling = read_table(job.inputs["labelling"]).to_pylist()
    confusion = read_table(job.inputs["confusion"]).to_pylist()
    shares = label_shares(RoleExamples.load(job.inputs["examples"]), about)
    write_table(job.outputs["shares"], table_of(shares, SHARE_COLUMNS), job.simulated)

    tables = {"labelling": final_table(labelling)}
    for task in TASKS:
        tables[f"{task}_shares"] = share_table(shares, task, about["caveat"])
        tables[f"{task}_methods"] = method_table(labelling, task)
        figure = confusion_figure(confusion, task, "" if about["validated"] else about["caveat"])
        save_figure(figure, job.outputs[f"{task}_figure"], job.simulated)
    shown = {name: publish([job.outputs[name]], *table, job.simulated) for name, table in tables.items()}

    lines, reason = [about["caveat"]], None
    if len(tables["labelling"][0]) > 1:
        lines.append(shown["labelling"])
    if sheet := read_document(job.inputs["sheet"])["path"]:
        lines.append(f"To improve them, fill in {sheet} and run again.")
    if not sum(about["counts"]["role"]):
        reason = "the logs hold no messages."
    elif not about["guessed"]:
        reason = "there are no training labels, and the starter model knows no name in roles.taxonomy."
        reason += f" Fill in {sheet} and run again." if sheet else ""
    write_status(job.outputs["status"], "\n".join(lines), reason)
