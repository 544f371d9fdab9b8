"""Compares the paper's methods, the baselines and `best` on the labels."""

import numpy as np

from worldchat.config.roles import PaperMethods
from worldchat.results.arrays import read_arrays
from worldchat.results.documents import read_document
from worldchat.results.tables import table_of, write_table
from worldchat.roles.best.labeller import Labeller
from worldchat.roles.examples import RoleExamples
from worldchat.roles.scheme import TASKS
from worldchat.roles.summaries import COLUMNS
from worldchat.roles.talks import fetch_talks
from worldchat.roles.through_found import Counterparts
from worldchat.stages.job import Job
from worldchat.stages.roles.learn import load_messages


def run(job: Job) -> None:
    examples = RoleExamples.load(job.inputs["examples"])
    counterparts = Counterparts.of(examples, read_arrays(job.inputs["found"])[0], job.settings["miss_cost"])
    data = [job.inputs[name] for name in ("examples", "spellings", "model", "validation")]
    data += [counterparts.offsets, *counterparts.nearest.values()]
    job.reuse_or(lambda: _write(job, examples, counterparts), *data, chat_rows=counterparts.rows)


def _write(job: Job, examples: RoleExamples, counterparts: Counterparts) -> None:
    tables = _judge(job, examples, counterparts) if len(examples) else {name: [] for name in COLUMNS}
    spellings = read_document(job.inputs["spellings"])
    for row in tables["predictions"]:
        row |= {
            column: spellings[row["task"]].get(row[column], row[column]) for column in ("predicted", "label")
        }
    for name, rows in tables.items():
        write_table(job.outputs[name], table_of(rows, COLUMNS[name]), job.simulated)


def _judge(job: Job, examples: RoleExamples, counterparts: Counterparts) -> dict[str, list[dict]]:
    # Here, since a run without labels need not wait for scikit-learn to load.
    from threadpoolctl import threadpool_limits

    from worldchat.roles.judging import Experiment

    # The folds take the threads, and a product's rounding may not depend on their number.
    threadpool_limits(1)
    messages = load_messages(job)
    training = examples.rows[np.repeat(~examples.test, np.diff(examples.offsets))]
    talks = fetch_talks(job.inputs["chat"], messages, counterparts.rows, counterparts.offsets, training)
    labeller, validation = Labeller.load(job.inputs["model"]), read_arrays(job.inputs["validation"])[0]
    settings = PaperMethods.model_validate(job.settings["paper"])
    experiment = Experiment(
        examples, counterparts, talks, validation["fold"], settings, job.settings["seed"], job.threads
    )
    best = labeller.predict(talks)
    for task in TASKS:
        experiment.run(
            task, labeller.scheme.name(task, validation[task]), labeller.scheme.name(task, best[task])
        )
    return experiment.tables
