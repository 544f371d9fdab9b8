"""Gives every conversation that `best` found its activity, and every speaker in it their role."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from worldchat.conversations.found import conversation_names
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.documents import read_document
from worldchat.results.tables import table_of, write_table
from worldchat.roles.best.labeller import Labeller
from worldchat.roles.scheme import TASKS, complementary_pairs
from worldchat.roles.sheets.choosing import worth_labelling
from worldchat.roles.talks import found_talks
from worldchat.stages.job import Job
from worldchat.stages.roles.learn import load_messages

_COLUMNS = ("conversation", "activity", "speaker", "role", "confidence", "basis")


def run(job: Job) -> None:
    messages = load_messages(job, job.inputs["words"])
    labeller, basis = Labeller.load(job.inputs["model"]), read_document(job.inputs["basis"])
    names = labeller.scheme.names
    found = read_arrays(job.inputs["found"])[0]["best"]
    assigned = {task: np.zeros(len(messages), np.min_scalar_type(-len(names[task]))) for task in TASKS}
    assigned["evidence"] = np.zeros(len(messages), np.float16)
    counts = {task: np.zeros(len(names[task]), np.int64) for task in TASKS}
    first_rows, worth = [np.zeros(0, found.dtype)], [np.zeros(0, np.float32)]
    speakers = pa.array(messages.speakers, pa.string())

    def parts() -> Iterator[pa.Table]:
        yield table_of([], _COLUMNS)
        for own, talks in found_talks(messages, found):
            chances = labeller.probabilities(talks)
            guess = {task: chances[task].argmax(axis=1) for task in TASKS}
            for task in TASKS:
                assigned[task][own] = guess[task][talks.items(task)[0]]
                counts[task] += np.bincount(guess[task], minlength=len(names[task]))
            assigned["evidence"][own] = labeller.evidence(talks, assigned["role"][own])
            first_rows.append(found[own[talks.offsets[:-1]]])
            worth.append(worth_labelling(talks, chances).astype(np.float32))
            if basis["guessed"]:
                columns = [
                    conversation_names(job.inputs["chat"], first_rows[-1]).take(talks.home),
                    pa.array(names["activity"]).take(guess["activity"][talks.home]),
                    speakers.take(talks.messages.speaker[talks.first_message]),
                    pa.array(names["role"]).take(guess["role"]),
                    chances["role"].max(axis=1).round(6),
                    pa.repeat(basis["basis"], len(talks.home)),
                ]
                yield pa.table(columns, _COLUMNS)

    write_table(job.outputs["table"], parts(), job.simulated)
    pairs = complementary_pairs(labeller.scheme, labeller.joint.cooccurrence.company)
    about = {"activities": names["activity"], "roles": names["role"], "pairs": pairs, "counts": counts}
    about["activity_of"] = {role: name for name, roles in labeller.scheme.taxonomy.items() for role in roles}
    write_arrays(job.outputs["assigned"], assigned, about | basis)
    write_arrays(
        job.outputs["worth"], {"conversation": np.concatenate(first_rows), "worth": np.concatenate(worth)}
    )
