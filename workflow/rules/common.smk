# Checks the settings, and holds the functions that the rule files use.

import functools
import json
import os
import shlex
import time

from snakemake.io import regex_from_filepattern

from worldchat.config.settings import check_config, merge, read_config
from worldchat.corpus.encoder import folder_files
from worldchat.results.parts import grid_names
from worldchat.detection.models.specs import needs_encoder
from worldchat.errors import ERROR_MARK, WorldchatError
from worldchat.logs.pseudonyms import secret_file
from worldchat.own_code import digest_of, is_own
from worldchat.planning import terminal
from worldchat.planning.division import Reading
from worldchat.planning.job_files import JOB_ENVIRONMENT, PACKAGE, JobFiles, as_json, digest, fingerprints
from worldchat.planning.ownership import Outputs, keep_fit_to_share
from worldchat.planning.sealed import unsealed
from worldchat.results.files import claim, read_document
from worldchat.results.folder import Results

STARTED = time.time()


def or_stop(function, *arguments):
    """Calls a function that may refuse the user's settings: one line then, not Snakemake's traceback."""
    try:
        return function(*arguments)
    except WorldchatError as error:
        sys.exit(f"{ERROR_MARK}{error}")


CONFIG_FILES = [Path(file) for file in workflow.configfiles]
GIVEN = merge(or_stop(read_config, HOME / "config.yaml"), or_stop(unsealed, config))
SETTINGS = or_stop(check_config, GIVEN, CONFIG_FILES)
FOLDER = Results.at(SETTINGS.results)
RESULTS = str(FOLDER.root)
LABELS_FOLDER = SETTINGS.input.labels_folder.absolute()
if RESULTS == ".":
    sys.exit(
        f"{ERROR_MARK}Setting `results`: it is the working folder. Name a folder of its own, such as results."
    )
MANIFEST = str(FOLDER.manifest)
READING = Reading(FOLDER)
ENVIRONMENT = "../envs/worldchat.yaml"
# Each task's files. `all` makes them whether or not the task had anything to work on.
TARGETS = {}
# The plain size of the user's logs in MB, from which every rule works out what it asks for.
INPUT_MB = 0
SMALL_MB, PAPER_SIZE_MB = 3, 300

LOG, BENCHMARK = f"{RESULTS}/logs/<job>.log", f"{RESULTS}/benchmarks/<job>.tsv"


def purpose():
    """Snakemake says what it is going to do only once it has read the rules."""
    if not workflow.is_main_process:
        return "cluster job"
    return "look" if workflow.executor_plugin is None else "dry run" if workflow.dryrun else "run"


@functools.cache
def begin():
    """Gives the writer of the jobs' files. A real run first claims the results, and holds them until it ends."""
    if purpose() in ("run", "dry run"):
        outputs = Outputs(FOLDER, written_paths())
        inputs = LOG_FINGERPRINTS + LABEL_FILES + landmarks_file(None)
        or_stop(outputs.refuse_clashes, [LABELS_FOLDER, *(Path(path) for path, *_ in inputs)])
    if purpose() == "run":
        begin.lock = or_stop(claim, FOLDER.lock)
        for said in filter(None, [SHEETS.copy_old(), or_stop(keep_fit_to_share, FOLDER, SETTINGS, outputs)]):
            print(said, flush=True)
    # Only a real run may make the pseudonyms' secret.
    encrypted = SETTINGS.input.is_private and (purpose() == "run" or secret_file().exists())
    return JobFiles(FOLDER, SETTINGS.simulated, encrypted, purpose())


def job_of(a_rule):
    return str(FOLDER.job_of(Path(str(a_rule.log[0]))))


def written_paths():
    """A regular expression for each file that our rules write, within the results folder."""
    for each in workflow.rules:
        if "job" in each.input.keys() and str(each.benchmark).startswith(RESULTS):
            for path in [*each.output, *each.log, each.benchmark, FOLDER.job_file(job_of(each))]:
                yield regex_from_filepattern(os.path.relpath(str(path), RESULTS))


def settings(**values):
    """A rule's settings, some of which may be functions of the wildcards. As a param it is their digest."""

    def param(wildcards):
        return digest(as_json(param.values(wildcards)))

    param.values = lambda wildcards: {
        key: value(wildcards) if callable(value) else value for key, value in values.items()
    }
    return param


def job_file(stage, name=None, reads=None):
    """The input that tells a job its stage, `module:function`, and its rule's settings.

    Give the rule's `name` unless it is the function's. `reads` adds what is known only after the checkpoint.
    """

    def write(wildcards):
        wiring = getattr(rules, name or stage.partition(":")[2])
        values = dict(wildcards.items()) | wiring.params.settings.values(wildcards)
        if reads and is_split():
            values |= or_stop(reads, wildcards)
        return begin().input_for(Path(job_of(wiring).format(**wildcards)), stage, values)

    return write


def command(wildcards, input, output, threads):
    # In a conda environment or a container of the rule's own, that one's Python.
    python = "python" if workflow.deployment_settings.deployment_method else sys.executable
    files = {
        "results": RESULTS,
        "inputs": dict(input.items()),
        "outputs": dict(output.items()),
        "threads": threads,
    }
    program = [python, "-P", str(PACKAGE / "stages/__main__.py"), json.dumps(files)]
    return shlex.join(["env", *(f"{name}={value}" for name, value in JOB_ENVIRONMENT.items()), *program])


def up_to(threads):
    """On small logs, jobs side by side use the cores better than threads do."""
    return threads if INPUT_MB > SMALL_MB else 1


def scaled(base, paper_sized):
    """A resource: `base`, plus so much for each load of the paper's size, and double on each retry."""
    return lambda wildcards, attempt: round(
        (base + paper_sized * INPUT_MB / PAPER_SIZE_MB) * 2 ** (attempt - 1)
    )


def per_part(base, paper_sized, rest=0):
    """A resource that stops growing at the size of a part, which is at most twice the test side of the paper."""
    parts = SETTINGS.parts if SETTINGS.parts != "auto" else max(1, INPUT_MB / PAPER_SIZE_MB / 2)
    return scaled(base, paper_sized / parts + rest)


def published(name):
    return [str(FOLDER.table_file(name, kind)) for kind in ("csv", "tex")]


def required(task):
    """The input of a task's own target, which fails if the task had nothing to work on."""
    passed = str(FOLDER.status_file(task).with_suffix(".passed"))
    return [
        *TARGETS[task],
        MANIFEST,
        passed,
        lambda wildcards: for_review(TARGETS if task == "report" else [task]),
    ]


def for_review(tasks):
    """What `snakemake --report` holds: whatever has a caption among these tasks' files and the figures drawn."""
    if purpose() != "look":
        return []
    files = dict.fromkeys(Path(file) for task in tasks for file in TARGETS[task])
    paths = [*files, FOLDER.manifest, FOLDER.settings_file, *sorted(FOLDER.figures.glob("*.p??"))]
    found = [
        (str(path), CAPTIONS.join(f"{name}.rst"), category, None, {"file": path.name})
        for path in filter(Path.exists, paths)
        for category, captions in REVIEWED.items()
        for pattern, name in captions.items()
        if path.match(pattern)
    ]
    return [report(*one) for one in found]


def words_of(tokeniser):
    return str(FOLDER.words(tokeniser))


def is_split():
    """Until the checkpoint has run, Snakemake leaves the job that asks for later. A preview goes on without it."""
    if purpose() in ("look", "dry run") and not FOLDER.parts_file.exists():
        return False
    return bool(checkpoints.split.get())


def part_names():
    return [part.name for part in READING.parts.parts] if is_split() else ["0"]


def specs(wildcards):
    """The models of the job's batch, or all of them."""
    return BATCHES[wildcards.batch] if "batch" in wildcards.keys() else MODELS


def model_roles(wildcards):
    return [ROLES] if any(spec.get("by_role") for spec in specs(wildcards)) else []


def shared_models(wildcards):
    shared = any(kind_named(spec["kind"]).shared for spec in specs(wildcards))
    return [str(FOLDER.shared_models(wildcards.batch))] if shared else []


def model_encoder(wildcards):
    return [ENCODER] if any(map(needs_encoder, specs(wildcards))) else []


@functools.cache
def encoder_files():
    """Stands for the user's own encoder. It also has a download that failed tried again."""
    about = FOLDER.encoder / "about.json"
    if begin().purpose == "run" and about.exists() and "reason" in read_document(about):
        FOLDER.job_file("encoder").unlink(missing_ok=True)
    return fingerprints(folder_files(SETTINGS.text.encoder))


def corpus_of(wildcards):
    """What a model reads. Only an estimator of the user's own takes all of it: it scores in the job that fits it."""
    files = [SPLIT, CHAT, MESSAGES, *map(words_of, tokenisers_of(specs(wildcards)))]
    files += [] if "part" in wildcards.keys() else [EVENT_ARRAYS]
    return (
        files if any(is_own(spec["kind"]) for spec in specs(wildcards)) else [ancient(file) for file in files]
    )


def own_tokeniser(wildcards):
    return or_stop(digest_of, wildcards.tokeniser) if is_own(wildcards.tokeniser) else None


def reads_training_side(wildcards):
    return READING.of_training(specs(wildcards))


def reads_part(wildcards):
    models = specs(wildcards) if "batch" in wildcards.keys() else []
    return READING.of_part(wildcards.part, wildcards.bundle, models)


def groups_of_parts(wildcards):
    return [str(FOLDER.groups(wildcards.bundle, part)) for part in part_names()]


def scores_of_parts(wildcards):
    return [str(FOLDER.scores(wildcards.bundle, batch, part)) for batch in BATCHES for part in part_names()]


def models_of(chosen, grids):
    return [str(FOLDER.models(bundle, batch_of(spec))) for spec in chosen for bundle in bundles_of(grids)]


def bundles_of(grids):
    return [*dict.fromkeys(BUNDLES[grid] for grid in grids)]


def by_batch(quick, learnt):
    def resource(wildcards, attempt):
        return (quick if kind_named(specs(wildcards)[0]["kind"]).quick else learnt)(wildcards, attempt)

    return resource


def evaluations(task):
    return [str(FOLDER.evaluation(bundle)) for bundle in bundles_of(grid_names(SETTINGS, task))]


def task_tables(task):
    names = [task, *(f"{task}_{detail}" for detail in ("roc", "words", "hits", "hit_messages"))]
    files = {name: str(FOLDER.table_file(name)) for name in names} | {f"{task}_auc": published(f"{task}_auc")}
    return files | {f"{task}_status": str(FOLDER.status_file(task))}


def grouping_settings(*names):
    """The channels' reach and these further settings, so that a change of any other reruns nothing."""
    return SETTINGS.conversations.model_dump(mode="json", include={"radius", "channels", *names})


def filled_sheets(wildcards):
    """As they lie once the run has begun, which copies old sheets out of the results."""
    begin()
    return fingerprints(SHEETS.filled())


def landmarks_file(wildcards):
    """A missing file has no fingerprint, and gets its error from the job that reads it."""
    path = Path(SETTINGS.map.landmarks or "").expanduser()
    return fingerprints([path] if path.is_file() else [])
