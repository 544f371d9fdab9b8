"""Tells the stories of the largest events, and in the simulated world judges stories against the truth."""

import pyarrow as pa
from pyarrow import csv

from worldchat.config.tasks import Conversations
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Split
from worldchat.detection.trial import trained_models
from worldchat.results.files import write_status
from worldchat.results.parquet import read_parquet, take_rows
from worldchat.results.tables import table_of
from worldchat.stages.job import Job
from worldchat.stories.excerpt import Languages
from worldchat.stories.largest import COLUMNS, SIMPLE_RULE, judge, largest_stories, true_stories
from worldchat.stories.query import Query, queries_of
from worldchat.stories.storyteller import Storyteller


def tell_stories(job: Job) -> None:
    messages = Messages.load(job.inputs["messages"], job.inputs["words"])
    models = trained_models(job.results, job.settings["grids"], job.settings["models"])
    languages = Languages(models, job.settings["activities"], messages)
    conversations = Conversations.model_validate(job.settings["conversations"])
    teller = Storyteller(job.inputs["chat"], job.inputs["events"], messages, languages, conversations)
    events = Events.load(job.inputs["event_arrays"])

    stories, untold = largest_stories(teller, events, job.settings["activities"])
    job.write_table("stories", stories or table_of([], COLUMNS))
    job.write_table("untold", untold)
    summary = f"Stories: {len(stories)} of the largest events are told in tables/stories.csv."
    if len(untold):
        summary += f" No line was matched to the {len(untold)} in tables/untold.csv."
    if job.simulated:
        quality = _quality(teller, events, job)
        job.write_table("quality", quality)
        f = dict(zip(quality["method"].to_pylist(), quality["f"].to_pylist(), strict=True))
        if f["search"] is not None:
            summary += f"\n  F {f['search']:.2f}; '{SIMPLE_RULE}' has {f[SIMPLE_RULE]:.2f}. Simulated data."
    if stories or len(untold):
        write_status(job.outputs["status"], summary)
    elif len(events):
        write_status(job.outputs["status"], reason="the logs hold only routine events, such as joins.")
    else:
        write_status(job.outputs["status"], reason="the logs hold no events. List some under input.events.")


def _quality(teller: Storyteller, events: Events, job: Job) -> pa.Table:
    """On the events that no model has learnt from."""
    folds = Split.load(job.inputs["split"]).folds
    table = take_rows(teller.events, events.between(folds[-1].test_from if folds else None, None).row)
    chat = read_parquet(teller.chat, ["id", "speaker"])
    truth = true_stories(chat, csv.read_csv(job.inputs["truth"][0] / "messages.csv"))
    found = zip(teller.around(queries_of(table)), table["id"].to_pylist(), strict=True)
    cases = ((one, teller.languages.of(one.query), truth.get(event, {})) for one, event in found)
    return judge(cases, teller.threshold(Query(0, type="kill")))
