# Checks the settings, and holds the functions that the rule files use.

import functools
import json
import os
import shlex
import time

from snakemake.io import regex_from_filepattern
from snakemake.settings.enums import RerunTrigger

from worldchat.config.settings import check_config, merge, read_config
from worldchat.corpus.encoder import folder_files
from worldchat.corpus.grid_names import grid_names
from worldchat.detection.models.specs import needs_encoder
from worldchat.errors import WorldchatError
from worldchat.logs.pseudonyms import secret_file
from worldchat.own_code import digest_of, is_own
from worldchat.planning import ending, launching, sharing, terminal
from worldchat.planning.reading import Reading
from worldchat.planning.tickets import Tickets, fingerprints
from worldchat.results.documents import read_document
from worldchat.results.folder import Results
from worldchat.results.lock import claim
from worldchat.results.receipts import Receipt

STARTED = time.time()
IS_MODULE = not workflow.modifier.is_main_snakefile()


def or_stop(function, *arguments):
    """Calls a function that may refuse the user's settings: one line then, not Snakemake's traceback."""
    try:
        return function(*arguments)
    except WorldchatError as error:
        sys.exit(f"{ending.ERROR_MARK}{error}")


CONFIG_FILES = [Path(file) for file in workflow.configfiles]
SETTINGS = or_stop(check_config, merge(or_stop(read_config, HOME / "config.yaml"), config), CONFIG_FILES)
FOLDER = Results.at(SETTINGS.results)
RESULTS = str(FOLDER.root)
MANIFEST = str(FOLDER.manifest)
READING = Reading(FOLDER)
ENVIRONMENT = "../envs/worldchat.yaml"
# Each task's files. `all` makes them whether or not the task had anything to work on.
TARGETS = {}
# The plain size of the user's logs in MB, from which every rule works out what it asks for.
INPUT_MB = 0
SMALL_MB, PAPER_SIZE_MB = 3, 300

# In a conda environment or a container of the rule's own, that one's Python.
PYTHON = "python" if workflow.deployment_settings.deployment_method else shlex.quote(sys.executable)
STAGE = f"{launching.command(PYTHON)} {{input.ticket:q}} {{params.files:q}} {{log:q}} {{threads}}"


@functools.cache
def tickets():
    """Begins the run. Snakemake says what it is going to do only once it has read the rules."""
    if not workflow.is_main_process:
        return Tickets(FOLDER, SETTINGS.simulated, "node", SETTINGS.input.pseudonymise)
    # Snakemake passes over a small newer input if its checksum is the one that it recorded. But its records belong
    # to the working folder, and the results may have been made again from another since.
    workflow.dag.max_checksum_file_size = -1
    # Tickets tell all that its other triggers would, and tell it from any working folder.
    if not IS_MODULE:
        workflow.dag_settings.rerun_triggers = frozenset([RerunTrigger.MTIME])
    if workflow.executor_plugin is None or workflow.dryrun:
        # A dry run must not make the pseudonyms' secret.
        return Tickets(
            FOLDER, SETTINGS.simulated, "preview", SETTINGS.input.pseudonymise and secret_file().exists()
        )
    or_stop(claim, FOLDER.root)
    if said := SHEETS.copy_old():
        print(said, flush=True)
    inputs = [Path(mark[0]) for mark in LOG_FINGERPRINTS + LABEL_FILES + landmarks_file(None)]
    if said := or_stop(sharing.prepare, FOLDER, SETTINGS, written_paths(), inputs):
        print(said, flush=True)
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and limit.max_jobs >= 100 * limit.timespan:
        # The default limit on starting jobs is never reached here, but its timer holds the exit up for a second.
        workflow.scheduling_settings.max_jobs_per_timespan = None
    is_here = workflow.local_exec and not workflow.deployment_settings.deployment_method
    return Tickets(
        FOLDER, SETTINGS.simulated, "run", SETTINGS.input.pseudonymise, launching.preload if is_here else None
    )


def written_paths():
    """A regular expression for each output, log and benchmark of our rules, within the results folder."""
    for own in workflow.rules:
        if "ticket" in own.input.keys():
            benchmarks = [FOLDER.benchmark_of(Path(str(log))) for log in own.log]
            for path in [*own.output, *own.log, *benchmarks]:
                yield regex_from_filepattern(os.path.relpath(str(path), RESULTS))


def ticket(stage, *labels, reads=None, **settings):
    """The input that tells a job its stage and settings. A setting may be a function of the wildcards.

    Rules that run the same stage without wildcards tell their tickets apart with `labels`. `reads` gives further
    settings from the wildcards.
    """

    def issue(wildcards):
        values = {key: value(wildcards) if callable(value) else value for key, value in settings.items()}
        values |= reads(wildcards) if reads else {}
        return tickets().issue(stage, [*labels, *wildcards], {**dict(wildcards.items()), **values})

    return issue


def named_files(wildcards, input, output):
    return json.dumps({"inputs": dict(input.items()), "outputs": dict(output.items())})


def up_to(threads):
    """On small logs, jobs side by side use the cores better than threads do."""
    return threads if INPUT_MB > SMALL_MB else 1


def grows(base, paper_sized):
    """A resource: `base`, plus so much for each load of the paper's size, and double on each retry."""
    return lambda wildcards, attempt: round(
        (base + paper_sized * INPUT_MB / PAPER_SIZE_MB) * 2 ** (attempt - 1)
    )


def per_part(base, paper_sized, rest=0):
    """A resource that stops growing at the size of a part, which is at most twice the test side of the paper."""
    parts = SETTINGS.parts if SETTINGS.parts != "auto" else max(1, INPUT_MB / PAPER_SIZE_MB / 2)
    return grows(base, paper_sized / parts + rest)


def figure(name):
    return [str(FOLDER.figure_file(name, kind)) for kind in ("png", "pdf")]


def published(name):
    return [str(FOLDER.table_file(name, kind)) for kind in ("csv", "tex")]


def required(task):
    """The input of a task's own target, which fails if the task had nothing to work on."""
    return [*TARGETS[task], MANIFEST, str(FOLDER.status_file(task).with_suffix(".passed"))]


def words_of(tokeniser):
    return str(FOLDER.words(tokeniser))


def after_split():
    """What the checkpoint found. Until it has run, Snakemake leaves the job that asks for later."""
    checkpoints.split.get()
    return READING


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
    if tickets().role == "run" and about.exists() and "reason" in read_document(about):
        Receipt.withdraw(FOLDER.jobs / "corpus.encoder")
    return fingerprints(folder_files(SETTINGS.text.encoder))


def whole_logs(wildcards):
    """An estimator of the user's own reads the text, and scores the test side in the job that fits it."""
    return [CHAT, MESSAGES, EVENT_ARRAYS] if any(is_own(spec["kind"]) for spec in specs(wildcards)) else []


def own_tokeniser(wildcards):
    return or_stop(digest_of, wildcards.tokeniser) if is_own(wildcards.tokeniser) else None


def compared(wildcards):
    """The evaluations that comparisons.csv waits for. A run of one task by name does not start the other."""
    asked = {
        task
        for task in ("detection", "forensics", "all", "report")
        for target in workflow.dag_settings.targets
        if target.endswith(task)
    }
    tasks = asked if asked in ({"detection"}, {"forensics"}) else ("detection", "forensics")
    return [file for task in tasks for file in evaluations(task)]


def reads_training_side(wildcards):
    return or_stop(after_split().of_training, specs(wildcards))


def reads_part(wildcards):
    models = specs(wildcards) if "batch" in wildcards.keys() else []
    return after_split().of_part(wildcards.part, wildcards.grid, models)


def groups_of_parts(wildcards):
    return [str(FOLDER.groups(wildcards.grid, part.name)) for part in after_split().parts.parts]


def scores_of_parts(wildcards):
    parts = after_split().parts.parts
    return [str(FOLDER.scores(wildcards.grid, batch, part.name)) for batch in BATCHES for part in parts]


def incident_scores(wildcards):
    parts, batch = after_split().parts.parts, batch_of(INCIDENT_MODELS[0])
    return [str(FOLDER.scores(grid, batch, part.name)) for grid in SCORED_GRIDS for part in parts]


def by_batch(quick, learnt):
    return lambda wildcards, attempt: (quick if wildcards.batch == "quick" else learnt)(wildcards, attempt)


def evaluations(task):
    return [str(FOLDER.evaluation(grid)) for grid in grid_names(SETTINGS, task)]


def task_tables(task):
    details = ("roc", "words", "hits", "hit_messages")
    tables = {"table": task} | {detail: f"{task}_{detail}" for detail in details}
    files = {key: str(FOLDER.table_file(name)) for key, name in tables.items()}
    return files | {"status": str(FOLDER.status_file(task))}


def grouping_settings(*names):
    """The channels' reach and these further settings, so that a change of any other reruns nothing."""
    return SETTINGS.conversations.model_dump(mode="json", include={"radius", "channels", *names})


def filled_sheets(wildcards):
    """As they lie once the run has begun, which copies old sheets out of the results."""
    tickets()
    return fingerprints(SHEETS.filled())


def landmarks_file(wildcards):
    """A missing file has no fingerprint, and gets its error from the job that reads it."""
    path = Path(SETTINGS.map.landmarks or "").expanduser()
    return fingerprints([path] if path.is_file() else [])
