"""Writes what each type of event looks like with no training."""

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.event_profiles.counts import COLUMNS, profile_events
from worldchat.results.documents import write_status
from worldchat.results.parquet import read_parquet
from worldchat.results.tables import table_of, write_table
from worldchat.stages.job import Job
from worldchat.times import microseconds


def run(job: Job) -> None:
    profiles = profile_events(
        read_parquet(job.inputs["table"], ["time", "name", "participants"]),
        Events.load(job.inputs["events"]),
        Messages.load(job.inputs["messages"]),
        Words.load(job.inputs["words"]),
        microseconds(job.settings["window"]),
        job.settings["timezone"],
    )
    for name, columns in COLUMNS.items():
        write_table(job.outputs[name], table_of(getattr(profiles, name), columns), job.simulated)
    write_status(job.outputs["status"], reason=None if profiles.types else "the logs hold no events.")
