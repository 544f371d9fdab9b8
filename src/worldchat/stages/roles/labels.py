"""Gathers the activities and roles of label files and filled-in sheets."""

from pathlib import Path

from worldchat.config.inputs import Input
from worldchat.config.roles import TaxonomyEntry
from worldchat.conversations.label_files import label_file
from worldchat.conversations.reference import Reference
from worldchat.corpus.messages import Messages
from worldchat.logs.names import PlayerNames
from worldchat.results.documents import write_document
from worldchat.roles.examples import RoleExamples
from worldchat.roles.label_files import read_label_files
from worldchat.roles.label_names import LabelNames
from worldchat.roles.sheets.folder import ROLE_LABELS
from worldchat.roles.sheets.reading import read_sheets
from worldchat.stages.job import Job


def run(job: Job) -> None:
    messages = Messages.load(job.inputs["messages"])
    taxonomy = [TaxonomyEntry.model_validate(kind) for kind in job.settings["taxonomy"]]
    names, folder = LabelNames(taxonomy), job.settings["folder"]
    activities, roles = (label_file(Path(folder), name) if folder else None for name in ROLE_LABELS)
    reference, players = (
        Reference.load(job.inputs["reference"]),
        PlayerNames(Input(**job.settings["players"]), job.inputs["chat"].parent),
    )
    examples = read_label_files(activities, roles, reference, messages, names, players.of)
    sheets = [Path(path) for path, *_ in job.settings["sheets"]]
    examples += read_sheets(sheets, job.inputs["chat"], messages, names, taxonomy, examples)
    names.warn_of_slips()
    RoleExamples.of(examples, messages.speaker).save(job.outputs["examples"])
    write_document(job.outputs["spellings"], names.as_typed)
