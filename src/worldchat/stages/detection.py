"""The stages of detection and forensics, from the split to the evaluations."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from worldchat.corpus.cutting import choose_cuts, name_parts
from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages, Texts
from worldchat.corpus.split import Fold, Portion, Split, portions, split_by_time, split_by_world
from worldchat.detection.models.base import Training, class_of, load_model, train_model
from worldchat.detection.models.specs import reach_of
from worldchat.detection.trial import load_trials, score_portion
from worldchat.errors import WorldchatError
from worldchat.results.arrays import read_arrays
from worldchat.results.files import atomic_path, read_document, write_document
from worldchat.results.parts import Part, folder_in, grids_in
from worldchat.stages.job import Job


def split(job: Job) -> None:
    """Settles where the training side ends and the test side starts, and cuts the test side into parts."""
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
            # The tasks that need no split go on.
            split = Split([], str(error))
    split.save(job.outputs["split"])
    cuts = _cuts(job, split) if split.folds else []
    parts = name_parts(job.results.chat, messages, events, split.folds, cuts)
    parts.save(job.outputs["parts"])
    job.results.drop_other_parts([part.name for part in parts.parts])


def _cuts(job: Job, split: Split) -> list[int]:
    """The last run's are kept apart from the outputs, which Snakemake deletes before the job starts."""
    kept, wanted = job.results.cuts, {"start": split.folds[0].test_from, "parts": job.settings["parts"]}
    last = read_document(kept) if kept.exists() else {}
    earlier = last["cuts"] if last.get("for") == wanted else []
    cuts = choose_cuts(messages_of(job).time, wanted["start"], wanted["parts"], earlier, job.settings["slow"])
    with atomic_path(kept) as partial:
        write_document(partial, {"for": wanted, "cuts": cuts})
    return cuts


def group(job: Job) -> None:
    """Groups one part of the test side under each grid."""
    for number, chat, by_folder in _portions(job):
        for folder, portion in by_folder.items():
            Groups.of(chat[portion.rows(chat)], portion.grid).save(job.outputs["groups"] / folder / number)


def train_shared(job: Job) -> None:
    job.outputs["models"].mkdir()
    for number, said, happened, _ in _training_sides(job):
        for spec in job.settings["models"]:
            class_of(spec).fit_shared(spec, said, happened, job.outputs["models"] / spec["name"] / number)


def train(job: Job) -> None:
    specs = job.settings["models"]
    job.outputs["models"].mkdir()
    for number, said, happened, tested in _training_sides(job):
        shared = {
            spec["name"]: folder / spec["name"] / number
            for folder in job.inputs.get("shared", [])
            for spec in specs
        }
        for grid, folder in _grids(job):
            training = Training(said, happened, grid, tested, shared)
            for spec in specs:
                model = train_model(spec, training, job.settings["activities"])
                model.save(job.outputs["models"] / folder / spec["name"] / number)


def _training_sides(job: Job) -> Iterator[tuple[str, Messages, dict[str, Events], Callable[[], Messages]]]:
    """Each fold's number, its training messages and activities, and the way to its test messages."""
    messages, events = messages_of(job), Events.load(job.results.event_arrays)
    for number, fold in enumerate(_folds(job)):
        said, early = fold.training_side(messages, events)
        happened = {activity["name"]: early.of(activity) for activity in job.settings["activities"]}
        yield str(number), said, happened, partial(fold.test_side, messages)


def score(job: Job) -> None:
    """It reads no event."""
    for number, chat, by_folder in _portions(job):
        for name in job.settings["models"]:
            models = {
                folder: load_model(job.inputs["models"] / folder / name / number) for folder in by_folder
            }
            # The grids share what the first of them prepares, so it is given all that any of them reads.
            reach = max(reach_of([model.spec], model.grid.span) for model in models.values())
            read = [portion.rows(chat, reach) for portion in by_folder.values()]
            said = chat[min(rows.start for rows in read) : max(rows.stop for rows in read)]
            for folder, model in models.items():
                said, groups = model.prepared(said), Groups.load(job.inputs["groups"] / folder / number)
                scores = score_portion(model, said, by_folder[folder], groups)
                scores.save(job.outputs["scores"] / folder / name / number)


def evaluate(job: Job) -> None:
    """Judges every model's scores on each grid."""
    from worldchat.detection import evaluation

    settings, chat, events = job.settings, messages_of(job), Events.load(job.inputs["events"])
    judged_by, rows = [settings[key] for key in ("activities", "false_alarms_per_day", "seed")], []
    for grid, _ in _grids(job):
        trials = load_trials(job.results, grid, settings["models"], chat)
        rows += [row | {"of": grid.name} for row in evaluation.evaluate(trials, chat, events, *judged_by)]
    write_document(job.outputs["evaluation"], {"rows": rows})


def messages_of(job: Job) -> Messages:
    """With the words of the job's `tokenisers`, and the roles and the encoder if the job takes them."""
    words = [job.results.words(tokeniser) for tokeniser in job.settings.get("tokenisers", [])]
    messages = Messages.load(job.results.message_arrays, words)
    for roles in job.inputs.get("roles", []):
        messages = replace(messages, extra={"role": read_arrays(roles)[0]["role"]})
    encoder = None
    for folder in job.inputs.get("encoder", []):
        from worldchat.corpus.encoder import Encoder

        encoder = Encoder(folder, job.results.vectors, job.threads)
    return replace(messages, text=Texts(job.results.chat, range(len(messages)), encoder))


def _folds(job: Job) -> list[Fold]:
    return [Fold(**fold) for fold in job.settings["folds"]]


def _grids(job: Job) -> list[tuple[Grid, str]]:
    """Those of the job's bundle, each with its folder."""
    bundle = job.settings["bundle"]
    return [(Grid.named(grid), folder_in(bundle, grid)) for grid in grids_in(bundle)]


def _portions(job: Job) -> Iterator[tuple[str, Messages, dict[str, Portion]]]:
    """Each fold that the job's part reaches into: its number, its tested chat, and a portion for each grid's folder."""
    part, messages = Part(job.settings["part"], *job.settings["bounds"]), messages_of(job)
    grids, folders = zip(*_grids(job), strict=True)
    for alike in zip(*(portions(part, _folds(job), grid) for grid in grids), strict=True):
        yield (
            str(alike[0].number),
            alike[0].fold.tested_chat(messages),
            dict(zip(folders, alike, strict=True)),
        )
