"""Writes the next labelling sheet. Its declared output only says where the sheet lies."""

import codecs
from pathlib import Path

import numpy as np

from worldchat.corpus.messages import Messages
from worldchat.results.arrays import read_arrays
from worldchat.results.documents import write_document
from worldchat.results.parquet import take_rows
from worldchat.results.tables import table_of, write_table
from worldchat.roles.best.labeller import Labeller
from worldchat.roles.examples import RoleExamples
from worldchat.roles.scheme import TASKS
from worldchat.roles.sheets.choosing import SHOWN_MESSAGES, choose, lots
from worldchat.roles.sheets.folder import next_number, put_sheet
from worldchat.roles.sheets.layout import COLUMNS, sheet_rows
from worldchat.stages.job import Job


def run(job: Job) -> None:
    found = read_arrays(job.inputs["found"])[0]["best"]
    assigned, about = read_arrays(job.inputs["assigned"])
    ranking = read_arrays(job.inputs["worth"])[0]
    first = ranking["conversation"]
    chosen = choose(
        lots(Messages.load(job.inputs["messages"]), first, job.settings["seed"]),
        ranking["worth"],
        assigned["activity"][first],
        ~np.isin(first, found[RoleExamples.load(job.inputs["examples"]).rows]),
        job.settings["size"],
    )
    note, path = job.outputs["note"], None
    if chosen:
        folder = Path(job.settings["sheets"])
        number = next_number(folder, job.settings["labels"])
        scheme = Labeller.load(job.inputs["model"]).scheme
        wanted = np.flatnonzero(np.isin(found, first[[one for one, _ in chosen]]))
        shown = [wanted[found[wanted] == first[one]][:SHOWN_MESSAGES] for one, _ in chosen]
        table = take_rows(job.inputs["chat"], np.concatenate(shown), ["id", "time", "speaker", "text"])
        said, rows = iter(table.to_pylist()), []
        for place, ((_, at_random), own) in enumerate(zip(chosen, shown, strict=True), 1):
            lines = [
                next(said) | {task: scheme.names[task][assigned[task][row]] for task in TASKS} for row in own
            ]
            rows += sheet_rows(f"s{number}c{place:02}", at_random, lines, scheme, about["basis"])
        write_table(note, table_of(rows, COLUMNS), job.simulated)
        # Without the byte order mark, Excel reads UTF-8 in the system's own code page.
        path = str(put_sheet(folder, number, codecs.BOM_UTF8 + note.read_bytes()))
    write_document(note, {"path": path, "conversations": len(chosen)})
