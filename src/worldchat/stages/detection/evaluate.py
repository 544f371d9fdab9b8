"""Judges every model's scores on one grid."""

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.detection.evaluation import evaluate
from worldchat.detection.trial import load_trials
from worldchat.results.documents import write_document
from worldchat.stages.detection.inputs import messages_of
from worldchat.stages.job import Job


def run(job: Job) -> None:
    settings, events = job.settings, Events.load(job.inputs["events"])
    chat = messages_of(job)
    trials = load_trials(job.results, Grid.named(settings["grid"]), settings["models"], chat)
    rows = evaluate(
        trials, chat, events, settings["activities"], settings["false_alarms_per_day"], settings["seed"]
    )
    write_document(job.outputs["evaluation"], {"rows": rows})
