"""What every target ends with: the manifest, and the check that its task had something to work on."""

import hashlib
from pathlib import Path
from typing import Any

from worldchat.config.inputs import Input
from worldchat.config.settings import shareable
from worldchat.errors import WorldchatError
from worldchat.logs.freshness import keyed_settings
from worldchat.logs.pseudonyms import hide
from worldchat.planning.job_files import versions
from worldchat.results.documents import read_document, write_document
from worldchat.stages.job import Job


def manifest(job: Job) -> None:
    """Records what is needed to repeat the run: its settings, its inputs' checksums and the versions."""
    side_files = dict.fromkeys(Path(path) for path, *_ in job.settings["side_files"])
    settings, keyed = job.settings["settings"], None
    if (logs := Input.model_validate(settings["input"])).is_private:
        keyed = keyed_settings(logs)
        settings = shareable(settings, hide) | {"models": settings["models"]}
    sources = read_document(job.inputs["sources"])
    manifest = {
        "simulated": job.simulated,
        "settings": settings,
        "keyed_input": keyed,
        "inputs": [*sources["history"], *sources["files"], *map(_describe, side_files)],
        "versions": versions(),
    }
    write_document(job.outputs["manifest"], manifest, indent=1)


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
