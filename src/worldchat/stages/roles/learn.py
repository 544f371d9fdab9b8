"""Trains `best` on the training side of the labels. With none, that makes the starter model."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from worldchat.config.roles import TaxonomyEntry
from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages, Texts
from worldchat.results.arrays import write_arrays
from worldchat.results.documents import write_document
from worldchat.roles.basis import describe_basis
from worldchat.roles.best.labeller import starter_labeller, train_labeller
from worldchat.roles.examples import RoleExamples, assign_folds
from worldchat.roles.scheme import TASKS, Scheme
from worldchat.roles.talks import fetch_talks
from worldchat.stages.job import Job

log = logging.getLogger("worldchat")


def run(job: Job) -> None:
    examples = RoleExamples.load(job.inputs["examples"])
    data = [job.inputs["examples"], *(folder / "about.json" for folder in job.inputs["encoder"])]
    job.reuse_or(lambda: _learn(job, examples), *data, chat_rows=examples.rows)


def load_messages(job: Job, *words: Path) -> Messages:
    """With their texts and the sentence encoder, if the config names one and it could be fetched."""
    messages = Messages.load(job.inputs["messages"], [*words])
    for folder in job.inputs["encoder"]:
        from worldchat.corpus.encoder import Encoder

        encoder = Encoder(folder, job.results.vectors, job.threads)
        if not encoder.unavailable:
            return replace(messages, text=Texts(job.inputs["chat"], range(len(messages)), encoder))
        log.warning("Activities and roles go without `text.encoder`: %s", encoder.unavailable)
    return messages


def _learn(job: Job, examples: RoleExamples) -> None:
    used = {task: examples.labels[task][examples.labelled(task, test=False)].tolist() for task in TASKS}
    scheme = Scheme.of([TaxonomyEntry.model_validate(kind) for kind in job.settings["taxonomy"]], used)
    fold = assign_folds(examples, job.settings["folds"], job.settings["seed"])
    held_out = {task: np.zeros(len(examples.labels[task]), np.int64) for task in TASKS}
    training = np.flatnonzero(~examples.test)
    if len(training):
        rows, offsets = ragged.take(examples.rows, examples.offsets, training)
        talks = fetch_talks(job.inputs["chat"], load_messages(job), rows, offsets, rows)
        items = {task: ~examples.test[examples.conversations(task)] for task in TASKS}
        labels = {task: scheme.number(task, examples.labels[task][items[task]]) for task in TASKS}
        labeller, guesses = train_labeller(scheme, talks, labels, fold[training])
        for task in TASKS:
            held_out[task][items[task]] = guesses[task]
    else:
        labeller = starter_labeller(scheme)
    labeller.save(job.outputs["model"])
    write_arrays(job.outputs["validation"], held_out | {"fold": fold})
    write_document(job.outputs["basis"], describe_basis(scheme, examples))
