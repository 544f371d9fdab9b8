"""The stages of the report: the profiles of the event types, and the page."""

from worldchat.config.settings import Settings
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.history.logbook import Logbook
from worldchat.report.digest import closing_lines
from worldchat.report.page import render_page
from worldchat.report.privacy import Privacy
from worldchat.results.files import write_status
from worldchat.results.parquet import read_parquet
from worldchat.results.tables import table_of
from worldchat.stages.job import Job
from worldchat.times import microseconds


def event_profiles(job: Job) -> None:
    """Writes what each type of event looks like with no training."""
    from worldchat.event_profiles import COLUMNS, profile_events

    profiles = profile_events(
        read_parquet(job.inputs["table"], ["time", "name", "participants"]),
        Events.load(job.inputs["events"]),
        Messages.load(job.inputs["messages"]),
        Words.load(job.inputs["words"]),
        microseconds(job.settings["window"]),
        job.settings["timezone"],
    )
    for name, columns in COLUMNS.items():
        job.write_table(name, table_of(profiles[name], columns))
    write_status(job.outputs["status"], reason=None if profiles["types"] else "the logs hold no events.")


def page(job: Job) -> None:
    """Writes the report from the files of the other stages, and the lines with which a run ends."""
    settings = Settings.model_validate(job.settings["settings"])
    book = Logbook(job.results, settings)
    privacy = Privacy(book, None if settings.report.quotes else Words.load(job.inputs["words"]))
    job.outputs["page"].write_text(render_page(book, job.settings["tasks"], privacy), "utf-8", "replace")
    write_status(job.outputs["status"], closing_lines(book, privacy))
