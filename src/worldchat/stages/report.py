"""The stages of the report, and of the records that every target leaves."""

from worldchat.config.settings import Settings
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.event_profiles.counts import COLUMNS, profile_events
from worldchat.history.logbook import Logbook
from worldchat.history.overview import History
from worldchat.report.digest import closing_lines
from worldchat.report.page.assemble import render_page
from worldchat.report.page.privacy import privacy_for
from worldchat.report.page.run import Run
from worldchat.results.documents import write_status
from worldchat.results.parquet import read_parquet
from worldchat.results.tables import table_of
from worldchat.stages.job import Job
from worldchat.times import microseconds

_TOLD = 5


def event_profiles(job: Job) -> None:
    """Writes what each type of event looks like with no training."""
    profiles = profile_events(
        read_parquet(job.inputs["table"], ["time", "name", "participants"]),
        Events.load(job.inputs["events"]),
        Messages.load(job.inputs["messages"]),
        Words.load(job.inputs["words"]),
        microseconds(job.settings["window"]),
        job.settings["timezone"],
    )
    for name, columns in COLUMNS.items():
        job.write_table(name, table_of(getattr(profiles, name), columns))
    write_status(job.outputs["status"], reason=None if profiles.types else "the logs hold no events.")


def page(job: Job) -> None:
    """Writes the report from the files of the other stages, and the lines with which a run ends."""
    settings = Settings.model_validate(job.settings["settings"])
    messages, privacy = Messages.load(job.inputs["messages"]), None
    if not settings.report.quotes:
        words = Words.load(job.inputs["words"])
        privacy = privacy_for(settings, messages, words, job.inputs["chat"], job.inputs["event_table"])
    finished = Run(History(Logbook(job.results, settings, messages)), job.settings["tasks"], privacy)
    job.outputs["page"].write_text(render_page(finished), "utf-8", errors="replace")
    top = [one for one, _ in finished.overview.top[:_TOLD]]
    found = closing_lines(top, finished.standouts, settings.input.timezone, finished.quotes)
    write_status(job.outputs["status"], found)
