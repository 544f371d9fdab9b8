"""Settles where the training side ends and the test side starts, and cuts the test side into parts."""

from worldchat.config.detection import DEFAULT_TEST_FROM
from worldchat.corpus.cutting import choose_cuts, name_parts
from worldchat.corpus.events import Events
from worldchat.corpus.split import Split, split_by_time, split_by_world
from worldchat.errors import WorldchatError
from worldchat.results.atomic import aside
from worldchat.results.documents import read_document, write_document
from worldchat.stages.detection.inputs import messages_of
from worldchat.stages.job import Job


def run(job: Job) -> None:
    settings, messages, events = job.settings, messages_of(job), Events.load(job.inputs["events"])
    wanted = settings["split"]
    if not len(events):
        split = Split([], "the logs hold no events. List an event log under input.events.")
    elif wanted.get("by") == "world" and len(messages):
        split = split_by_world(messages, events, wanted["test_worlds"])
    else:
        try:
            split = split_by_time(
                messages.time, wanted["test_from"], wanted["gap"], wanted["folds"], settings["timezone"]
            )
        except WorldchatError as error:
            # A date that the user never set must not stop the tasks that need no split.
            if wanted["test_from"] != DEFAULT_TEST_FROM:
                raise
            split = Split([], str(error))
    split.save(job.outputs["split"])
    parts = name_parts(messages, events, split.folds, _cuts(job, split) if split.folds else [], job.threads)
    parts.save(job.outputs["parts"])
    job.results.drop_other_parts([part.name for part in parts.parts])


def _cuts(job: Job, split: Split) -> list[int]:
    """The last run's are kept apart from the outputs, which Snakemake deletes before the job starts."""
    kept, wanted = job.results.cuts, {"start": split.folds[0].test_from, "parts": job.settings["parts"]}
    last = read_document(kept) if kept.exists() else {}
    earlier = last["cuts"] if last.get("for") == wanted else []
    cuts = choose_cuts(messages_of(job).time, wanted["start"], wanted["parts"], earlier, job.settings["slow"])
    with aside(kept) as partial:
        write_document(partial, {"for": wanted, "cuts": cuts})
    return cuts
