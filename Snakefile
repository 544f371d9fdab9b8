# worldchat: what happened in an online world, from what its players said. Settings are in config.yaml.

import sys
from pathlib import Path

HOME = Path(str(workflow.current_basedir)).resolve()
# A checkout runs its own source, installed or not. In a wheel this folder lies inside the package.
SOURCE = HOME / "src" if (HOME / "src" / "worldchat").is_dir() else HOME.parents[1]
if str(SOURCE) not in sys.path:
    sys.path.insert(0, str(SOURCE))


include: "workflow/rules/common.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/ingest.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/detection.smk"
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


onsuccess:
    print(ending.summary(Path(RESULTS), TARGETS, STARTED), flush=True)


onerror:
    print(ending.failures(Path(RESULTS), STARTED), file=sys.stderr)
