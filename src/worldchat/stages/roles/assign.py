"""Gives every conversation that `best` found its activity, and every speaker in it their role."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from worldchat.conversations.found import conversation_names
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import narrow, read_arrays, write_arrays
from worldchat.results.documents import read_document
from worldchat.results.tables import table_of, write_table
from worldchat.roles.best.labeller import Labeller
from worldchat.roles.pairs import complementary_pairs
from worldchat.roles.scheme import TASKS
from worldchat.roles.sheets.choosing import worth_labelling
from worldchat.roles.talks import in_parts, members
from worldchat.stages.job import Job

_COLUMNS = ("conversation", "activity", "speaker", "role", "confidence", "basis")


def run(job: Job) -> None:
    messages = Messages.load(job.inputs["messages"], [job.inputs["words"]])
    labeller, standing = Labeller.load(job.inputs["model"]), read_document(job.inputs["standing"])
    names = labeller.scheme.names
    rows, offsets = members(read_arrays(job.inputs["found"])[0]["best"])
    assigned = {task: np.zeros(len(messages), np.min_scalar_type(-len(names[task]))) for task in TASKS}
    counts = {task: np.zeros(len(names[task]), np.int64) for task in TASKS}
    worth = [np.zeros(0, np.float32)]
    speakers = pa.array(messages.speakers, pa.string())

    def parts() -> Iterator[pa.Table]:
        yield table_of([], _COLUMNS)
        for own, talks in in_parts(messages, rows, offsets):
            chances = labeller.probabilities(talks)
            guess = {task: chances[task].argmax(axis=1) for task in TASKS}
            for task in TASKS:
                assigned[task][own] = guess[task][talks.items(task)[0]]
                counts[task] += np.bincount(guess[task], minlength=len(names[task]))
            worth.append(worth_labelling(talks, chances).astype(np.float32))
            if standing["guessed"]:
                columns = [
                    conversation_names(job.inputs["chat"], own[talks.offsets[:-1]]).take(talks.home),
                    pa.array(names["activity"]).take(guess["activity"][talks.home]),
                    speakers.take(talks.messages.speaker[talks.first_message]),
                    pa.array(names["role"]).take(guess["role"]),
                    chances["role"].max(axis=1).round(6),
                    pa.repeat(standing["basis"], len(talks.home)),
                ]
                yield pa.table(columns, _COLUMNS)

    write_table(job.outputs["table"], parts(), job.simulated)
    pairs = complementary_pairs(labeller.scheme, labeller.joint.customs.company)
    about = {"activities": names["activity"], "roles": names["role"], "pairs": pairs, "counts": counts}
    write_arrays(job.outputs["assigned"], assigned, about | standing)
    write_arrays(
        job.outputs["worth"], {"conversation": narrow(rows[offsets[:-1]]), "worth": np.concatenate(worth)}
    )
