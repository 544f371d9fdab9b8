# Checks the settings, and holds what every rule file uses.

import json
import os
import shlex
import time

from worldchat.config.settings import Settings, check, merge, read_config
from worldchat.errors import WorldchatError
from worldchat.planning import ending
from worldchat.planning.tickets import Tickets, fingerprints

STARTED = time.time()


def or_stop(function, *arguments):
    """Calls a function that may refuse the user's settings: one line then, not Snakemake's traceback."""
    try:
        return function(*arguments)
    except WorldchatError as error:
        sys.exit(f"{ending.ERROR_MARK}{error}")


SETTINGS = or_stop(check, Settings, merge(or_stop(read_config, HOME / "config.yaml"), config))
RESULTS = os.path.normpath(os.path.expanduser(SETTINGS.results))
MANIFEST = f"{RESULTS}/manifest.json"
TICKETS = Tickets(Path(RESULTS, "jobs"), SETTINGS.simulated)
# Each task's files. `all` makes them whether or not the task had anything to work on.
TARGETS = {}
# The plain size of the user's logs in MB, from which every rule works out what it asks for.
INPUT_MB = 0
PAPER_SIZE_MB = 300

# Tells the allocators to reuse freed memory, since asking the system again costs an eighth of a run.
ALLOCATORS = (
    "MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_TOP_PAD_=16777216"
    " MIMALLOC_PURGE_DELAY=2000"
)
STAGE = (
    f"{ALLOCATORS} PYTHONPATH={shlex.quote(str(SOURCE))} {shlex.quote(sys.executable)} -P -m worldchat.stages"
    " {input.ticket:q} {params.files:q} {log:q} {threads}"
)


def ticket(stage, *labels, **settings):
    """The input that tells a job its stage and settings. A setting may be a function of the wildcards.

    Rules that run the same stage without wildcards tell their tickets apart with `labels`.
    """

    def issue(wildcards):
        values = {key: value(wildcards) if callable(value) else value for key, value in settings.items()}
        return TICKETS.issue(stage, [*labels, *wildcards], {**dict(wildcards.items()), **values})

    return issue


def named_files(wildcards, input, output):
    return json.dumps({"inputs": dict(input.items()), "outputs": dict(output.items())})


def grows(base, paper_sized):
    """A resource: `base`, plus so much for each load of the paper's size, and double on each retry."""
    return lambda wildcards, attempt: round(
        (base + paper_sized * INPUT_MB / PAPER_SIZE_MB) * 2 ** (attempt - 1)
    )


def figure(name):
    return [f"{RESULTS}/figures/{name}.{kind}" for kind in ("png", "pdf")]


def published(name):
    return [f"{RESULTS}/tables/{name}.{kind}" for kind in ("csv", "tex")]


def required(task):
    """The input of a task's own target, which fails if the task had nothing to work on."""
    return [*TARGETS[task], MANIFEST, f"{RESULTS}/status/{task}.passed"]


rule require:
    input:
        ticket=ticket("require"),
        status=f"{RESULTS}/status/{{task}}.json",
    output:
        passed=f"{RESULTS}/status/{{task}}.passed",
    log:
        f"{RESULTS}/logs/require/{{task}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/require/{{task}}.tsv"
    localrule: True
    resources:
        mem_mb=grows(100, 0),
        runtime=grows(1, 0),
    params:
        files=named_files,
    shell:
        STAGE
