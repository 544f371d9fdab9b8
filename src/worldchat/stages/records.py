"""What every target ends with: the manifest, and the check that its task had something to work on."""

import hashlib
import json
import os
import shutil
import subprocess
from copy import deepcopy
from pathlib import Path
from typing import Any

from worldchat.config.inputs import Input
from worldchat.config.settings import as_yaml, shareable
from worldchat.errors import WorldchatError
from worldchat.logs.freshness import keyed_settings
from worldchat.logs.pseudonyms import hide
from worldchat.planning.job_files import PACKAGE, versions
from worldchat.planning.sealed import COMMAND, sealed
from worldchat.results.files import atomic_path, read_document, write_document
from worldchat.stages.job import Job

_HEAD = "# Every setting of the run that made this folder. To repeat it: worldchat run --config THIS_FILE\n"


def manifest(job: Job) -> None:
    """Records what is needed to repeat the run: its settings, command and code, and its inputs' checksums."""
    side_files = dict.fromkeys(Path(path) for path, *_ in job.settings["side_files"])
    settings, typed, keyed = deepcopy(job.settings["settings"]), json.loads(job.settings["typed"]), None
    for one in (settings, typed):
        one["input"]["labels"] = one["input"]["labels"].removeprefix(f"{Path.cwd()}/")
    if (logs := Input.model_validate(settings["input"])).is_private:
        keyed = keyed_settings(logs)
        settings = shareable(settings, hide) | {"models": settings["models"]}
    sources = read_document(job.inputs["sources"])
    manifest = {
        "simulated": job.simulated,
        "command": hide(os.environ.get(COMMAND, "")),
        "commit": _commit(),
        "code": job.code,
        "settings": settings,
        "keyed_input": keyed,
        "inputs": [*sources["history"], *sources["files"], *map(_describe, side_files)],
        "versions": versions(),
    }
    write_document(job.outputs["manifest"], manifest, indent=1)
    # Snakemake deletes a declared output before its job, and this may be the config of the run.
    with atomic_path(job.results.settings_file) as path:
        path.write_text(_HEAD + as_yaml(sealed(typed, settings)), "utf-8")
    job.undeclared.append(job.results.settings_file)


def _commit() -> str | None:
    """Of the clone that runs, with -dirty if it has been edited. An installed package has only its version."""
    if not ((clone := PACKAGE.parents[1]) / ".git").exists() or not shutil.which("git"):
        return None
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(describe, cwd=clone, capture_output=True, text=True).stdout.strip() or None


def _describe(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return {"path": hide(str(path)), "size": path.stat().st_size, "sha256": checksum}


def require(job: Job) -> None:
    """Fails a target that was asked for by name when its task had nothing to work on, or skipped a part."""
    status = read_document(job.inputs["status"])
    if skipped := status.get("skipped"):
        raise WorldchatError(skipped)
    if reason := status["reason"]:
        raise WorldchatError(f"No {job.settings['task']}: {reason}")
    job.outputs["passed"].touch()
