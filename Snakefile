# worldchat: what happened in an online world, from what its players said. Settings are in config.yaml.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.19")

HOME = Path(str(workflow.current_basedir)).resolve()
if not (HOME / "config.yaml").is_file():
    # As a module from a Git host, it runs the installed package.
    from worldchat.cli.options import WORKFLOW as HOME
# A checkout runs its own source, installed or not. In a wheel this folder lies inside the package.
SOURCE = HOME / "src" if (HOME / "src" / "worldchat").is_dir() else HOME.parents[1]
if str(SOURCE) not in sys.path:
    sys.path.insert(0, str(SOURCE))


include: "workflow/rules/common.smk"
include: "workflow/rules/stage.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/ingest.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/detection.smk"
include: "workflow/rules/incidents.smk"
include: "workflow/rules/stories.smk"
include: "workflow/rules/map.smk"
include: "workflow/rules/conversations.smk"
include: "workflow/rules/roles.smk"
include: "workflow/rules/players.smk"
include: "workflow/rules/manifest.smk"
include: "workflow/rules/report.smk"


# The default, as this file's first rule. `default_target` would take over in a project that uses it as a module.
rule all:
    input:
        list(TARGETS.values()),
        MANIFEST,
        lambda wildcards: for_review(TARGETS),


if workflow.modifier.is_main_snakefile() and workflow.is_main_process:
    terminal.refuse_unknown([each.name for each in workflow.rules], FOLDER)


onstart:
    if not (
        workflow.output_settings.verbose
        or workflow.output_settings.printshellcmds
        or os.getenv(terminal.SHOW_JOBS)
    ):
        terminal.quieten(logger, FOLDER.run_log)


onsuccess:
    print(terminal.summary(FOLDER, TARGETS, STARTED), flush=True)


onerror:
    print(terminal.failures(FOLDER, STARTED, already_shown=workflow.local_exec), end="", file=sys.stderr)
