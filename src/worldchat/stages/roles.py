"""The stages of labelling activities and roles. Those that need SciPy import it themselves."""

import codecs
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from worldchat.config.inputs import Input
from worldchat.config.labels import ROLE_LABELS, label_file
from worldchat.config.tasks import PaperMethods, TaxonomyEntry
from worldchat.conversations.blocks import conversation_names, whole_conversations
from worldchat.conversations.labels import Reference
from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages, Texts
from worldchat.logs.names import PlayerNames
from worldchat.logs.pseudonyms import hide
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.files import read_document, write_document, write_status
from worldchat.results.parquet import take_rows
from worldchat.results.tables import table_of, write_table
from worldchat.roles import summaries
from worldchat.roles.examples import RoleExamples, assign_folds, read_label_files
from worldchat.roles.scheme import TASKS, LabelNames, Scheme, complementary_pairs
from worldchat.roles.sheets import contents
from worldchat.roles.sheets.folder import Sheets
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish

log = logging.getLogger("worldchat")
_ASSIGNED = pa.schema(
    dict.fromkeys(["conversation", "activity", "speaker", "role"], pa.string())
    | {"confidence": pa.float64(), "basis": pa.string()}
)


def gather_labels(job: Job) -> None:
    """Gathers the activities and roles of label files and filled-in sheets."""
    messages = Messages.load(job.inputs["messages"])
    taxonomy = [TaxonomyEntry.model_validate(kind) for kind in job.settings["taxonomy"]]
    names, folder = LabelNames(taxonomy), job.settings["folder"]
    activities, roles = (label_file(Path(folder), name) if folder else None for name in ROLE_LABELS)
    reference = Reference.load(job.inputs["reference"])
    players = PlayerNames(Input(**job.settings["players"]), job.inputs["chat"].parent)
    examples = read_label_files(activities, roles, reference, messages, names, players.of)
    sheets = [Path(path) for path, *_ in job.settings["sheets"]]
    examples += contents.read_sheets(sheets, job.inputs["chat"], messages, names, taxonomy, examples)
    names.warn_of_slips()
    RoleExamples.of(examples, messages.speaker).save(job.outputs["examples"])
    write_document(job.outputs["spellings"], names.as_typed)


def learn_roles(job: Job) -> None:
    """Trains `best` on the training side of the labels. With none, that makes the starter model."""
    examples = RoleExamples.load(job.inputs["examples"])
    data = [job.inputs["examples"], *(folder / "about.json" for folder in job.inputs["encoder"])]
    job.reuse_or(lambda: _learn(job, examples), *data, chat_rows=examples.rows)


def load_messages(job: Job, *words: Path) -> Messages:
    """With their texts, and the sentence encoder if the config names one and it could be fetched."""
    messages = Messages.load(job.inputs["messages"], [*words])
    for folder in job.inputs["encoder"]:
        from worldchat.corpus.encoder import Encoder

        encoder = Encoder(folder, job.results.vectors, job.threads)
        if not encoder.unavailable:
            return replace(messages, text=Texts(job.inputs["chat"], range(len(messages)), encoder))
        log.warning("Activities and roles go without `text.encoder`: %s", encoder.unavailable)
    return replace(messages, text=Texts(job.inputs["chat"], range(len(messages))))


def _learn(job: Job, examples: RoleExamples) -> None:
    from worldchat.roles.best.labeller import starter_labeller, train_labeller
    from worldchat.roles.talks import fetch_talks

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
    write_document(job.outputs["basis"], summaries.describe_basis(labeller.started, examples))


def assign_roles(job: Job) -> None:
    """Gives every conversation that `best` found its activity, and every speaker in it their role."""
    from worldchat.roles.best.labeller import Labeller
    from worldchat.roles.talks import Talks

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
        yield _ASSIGNED.empty_table()
        for own, offsets in whole_conversations(messages, found):
            talks = Talks(messages[own], offsets)
            chances = labeller.probabilities(talks)
            guess = {task: chances[task].argmax(axis=1) for task in TASKS}
            for task in TASKS:
                assigned[task][own] = guess[task][talks.items(task)[0]]
                counts[task] += np.bincount(guess[task], minlength=len(names[task]))
            assigned["evidence"][own] = labeller.evidence(talks, assigned["role"][own])
            first_rows.append(found[own[offsets[:-1]]])
            worth.append(contents.worth_labelling(talks, chances).astype(np.float32))
            if basis["guessed"]:
                columns = [
                    conversation_names(job.inputs["chat"], first_rows[-1]).take(talks.home),
                    pa.array(names["activity"]).take(guess["activity"][talks.home]),
                    speakers.take(talks.messages.speaker[talks.first_message]),
                    pa.array(names["role"]).take(guess["role"]),
                    chances["role"].max(axis=1).round(6),
                    pa.repeat(basis["basis"], len(talks.home)),
                ]
                yield pa.table(columns, _ASSIGNED.names).cast(_ASSIGNED)

    job.write_table("table", parts())
    pairs = complementary_pairs(labeller.scheme, labeller.joint.company)
    about = {"activities": names["activity"], "roles": names["role"], "pairs": pairs, "counts": counts}
    about["activity_of"] = {role: name for name, roles in labeller.scheme.taxonomy.items() for role in roles}
    write_arrays(job.outputs["assigned"], assigned, about | basis)
    write_arrays(
        job.outputs["worth"], {"conversation": np.concatenate(first_rows), "worth": np.concatenate(worth)}
    )


def judge_labelling(job: Job) -> None:
    """Compares the paper's methods, the baselines and `best` on the labels."""
    from worldchat.roles.best.labeller import Labeller
    from worldchat.roles.judging import Counterparts, Experiment
    from worldchat.roles.talks import fetch_talks

    examples = RoleExamples.load(job.inputs["examples"])
    counterparts = Counterparts(examples, read_arrays(job.inputs["found"])[0], job.settings["miss_cost"])

    def judge() -> dict[str, list[dict]]:
        # The folds take the threads, and a product's rounding may not depend on their number.
        threadpool_limits(1)
        messages = load_messages(job)
        training = examples.rows[np.repeat(~examples.test, np.diff(examples.offsets))]
        talks = fetch_talks(job.inputs["chat"], messages, counterparts.rows, counterparts.offsets, training)
        labeller, validation = Labeller.load(job.inputs["model"]), read_arrays(job.inputs["validation"])[0]
        settings = PaperMethods.model_validate(job.settings["paper"])
        fold, seed = validation["fold"], job.settings["seed"]
        experiment = Experiment(examples, counterparts, talks, fold, settings, seed, job.threads)
        best, spellings = labeller.predict(talks), read_document(job.inputs["spellings"])
        for task in TASKS:
            experiment.run(task, *(labeller.scheme.name(task, guess[task]) for guess in (validation, best)))
        for row in experiment.tables["predictions"]:
            row |= {key: spellings[row["task"]].get(row[key], row[key]) for key in ("predicted", "label")}
        return experiment.tables

    def write() -> None:
        tables = judge() if len(examples) else {}
        for name, columns in summaries.COLUMNS.items():
            job.write_table(name, table_of(tables.get(name, []), columns))

    data = [job.inputs[name] for name in ("examples", "spellings", "model", "validation")]
    data += [counterparts.offsets, *counterparts.nearest.values()]
    job.reuse_or(write, *data, chat_rows=counterparts.rows)


def write_sheet(job: Job) -> dict:
    """Writes the next labelling sheet. Its declared output only says where the sheet lies."""
    found = read_arrays(job.inputs["found"])[0]["best"]
    assigned, about = read_arrays(job.inputs["assigned"])
    ranking = read_arrays(job.inputs["worth"])[0]
    first = ranking["conversation"]
    chosen = contents.choose(
        contents.lots(Messages.load(job.inputs["messages"]), first, job.settings["seed"]),
        ranking["worth"],
        assigned["activity"][first],
        ~np.isin(first, found[RoleExamples.load(job.inputs["examples"]).rows]),
        job.settings["size"],
    )
    note, path = job.outputs["note"], None
    sheets = Sheets(Path(job.settings["labels"]), job.results.sheets)
    if chosen:
        number = sheets.next_number()
        # Loading the whole model would import SciPy.
        scheme = Scheme(**read_arrays(job.inputs["model"])[1]["scheme"])
        wanted = np.flatnonzero(np.isin(found, first[[one for one, _ in chosen]]))
        shown = [wanted[found[wanted] == first[one]][: contents.SHOWN_MESSAGES] for one, _ in chosen]
        table = take_rows(job.inputs["chat"], np.concatenate(shown), ["id", "time", "speaker", "text"])
        said, rows = iter(table.to_pylist()), []
        for place, ((_, at_random), own) in enumerate(zip(chosen, shown, strict=True), 1):
            lines = [
                next(said) | {task: scheme.names[task][assigned[task][row]] for task in TASKS} for row in own
            ]
            rows += contents.sheet_rows(f"s{number}c{place:02}", at_random, lines, scheme, about["basis"])
        write_table(note, table_of(rows, contents.SHEET_COLUMNS), job.simulated)
        # Without the byte order mark, Excel reads UTF-8 in the system's own code page.
        sheet = sheets.put(number, codecs.BOM_UTF8 + note.read_bytes())
        path = hide(str(sheet).removeprefix(f"{Path.cwd()}/"))
    about = {"path": path, "conversations": len(chosen), "in_results": sheets.folder != sheets.labels}
    write_document(note, about)
    return about


def summarise_roles(job: Job) -> None:
    """Lays the results of labelling out: shares, LaTeX tables, confusion matrices, the next sheet and the status."""
    from worldchat.report.figures import confusion_figure

    about = read_arrays(job.inputs["assigned"])[1]
    labelling = job.results.rows("labelling")
    confusion = job.results.rows("confusion")
    shares = summaries.label_shares(RoleExamples.load(job.inputs["examples"]), about)
    job.write_table("shares", table_of(shares, summaries.SHARE_COLUMNS))

    tables = {"labelling": summaries.final_table(labelling)}
    for task in TASKS:
        tables[f"{task}_shares"] = summaries.share_table(shares, task, about["caveat"])
        tables[f"{task}_methods"] = summaries.method_table(labelling, task)
        figure = confusion_figure(confusion, task, "" if about["validated"] else about["caveat"])
        job.write_figure(f"{task}_confusion", figure)
    shown = {name: publish(job, name, *table) for name, table in tables.items()}

    lines, reason = [about["caveat"]], None
    if len(tables["labelling"][0]) > 1:
        lines.append(shown["labelling"])
    note = write_sheet(job)
    if sheet := note["path"]:
        lines.append(f"To improve them, fill in {sheet} and run again.")
        if note["in_results"]:
            lines.append("The labels folder is read-only, so that sheet is deleted with the results.")
    if not sum(about["counts"]["role"]):
        reason = "the logs hold no messages."
    elif not about["guessed"]:
        reason = "there are no training labels, and the starter model knows no name in roles.taxonomy."
        reason += f" Fill in {sheet} and run again." if sheet else ""
    write_status(job.outputs["status"], "\n".join(lines), reason)
