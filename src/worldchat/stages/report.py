"""Writes the report from the files of the other stages."""

from worldchat.config.settings import Settings
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.report.page.assemble import render_page
from worldchat.report.page.privacy import privacy_for
from worldchat.report.page.run import Run
from worldchat.results.documents import write_status
from worldchat.stages.job import Job


def run(job: Job) -> None:
    settings = Settings.model_validate(job.settings["settings"])
    messages, events = Messages.load(job.inputs["messages"]), Events.load(job.inputs["events"])
    privacy = None
    if not settings.report.quotes:
        words = Words.load(job.inputs["words"])
        privacy = privacy_for(settings, messages, words, job.inputs["chat"], job.inputs["event_table"])
    page = render_page(Run(job.results, settings, job.settings["tasks"], messages, events, privacy))
    job.outputs["page"].write_text(page, "utf-8", errors="replace")
    write_status(job.outputs["status"])
