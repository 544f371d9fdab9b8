"""Writes the files of the jobs whose settings or code have changed, and says what changed. See `results.jobs`."""

import hashlib
import json
import platform
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from worldchat import __version__
from worldchat.logs.pseudonyms import decrypt, encrypt
from worldchat.results.folder import Results
from worldchat.results.jobs import JobFile

PACKAGE = Path(__file__).parents[1]
LIBRARIES = (
    "chardet cryptography duckdb jinja2 lemminflect lightgbm markupsafe matplotlib numpy onnxruntime openpyxl pandas "
    "pyarrow pydantic python-dateutil pyyaml scikit-learn scipy snakemake tokenizers tzdata xopen"
)
"""Those that a result can depend on."""
JOB_ENVIRONMENT = {
    # The allocators reuse freed memory, since asking the system again costs an eighth of a run.
    "MALLOC_MMAP_THRESHOLD_": "33554432",
    "MALLOC_TRIM_THRESHOLD_": "268435456",
    "MALLOC_TOP_PAD_": "16777216",
    "MIMALLOC_PURGE_DELAY": "2000",
    # A product's rounding must not depend on the number of cores. Jobs that want threads start their own.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}
_REASONS = Path(".snakemake/changed")
_CHANGES_NAMED, _LONGEST_VALUE, _LONGEST_NAME = 3, 40, 200


@dataclass
class JobFiles:
    results: Results
    simulated: bool
    encrypted: bool
    purpose: Literal["run", "dry run", "look", "cluster job"]
    """Why Snakemake reads the workflow. It only looks for a graph, a summary or a report."""
    _inputs: dict[Path, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.purpose in ("run", "dry run"):
            shutil.rmtree(_REASONS, ignore_errors=True)

    def input_for(self, job: Path, stage: str, settings: Mapping[str, Any]) -> list[str]:
        """The job's file. A dry run leaves that alone, and gives a new file that is named after what changed."""
        path = self.results.job_file(job)
        if self.purpose in ("look", "cluster job"):
            return [str(path)] if path.exists() else []
        # Snakemake asks again after the checkpoint, when the job may be running.
        if job not in self._inputs:
            text = as_json(settings)
            stored = encrypt(text.encode()).decode() if self.encrypted else json.loads(text)
            wanted = JobFile(stage, code_digest(), self.simulated, stored)
            if (reason := self._why_run(path, wanted)) and self.purpose == "run":
                wanted.save(path)
            elif reason:
                name = re.sub(r"[^\w ,.:;=>()\[\]-]", "_", reason, flags=re.ASCII)
                path = _REASONS / job / name[:_LONGEST_NAME]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
            self._inputs[job] = [str(path)]
        return self._inputs[job]

    def _why_run(self, path: Path, wanted: JobFile) -> str | None:
        if (last := JobFile.load(path)) is None:
            return "it has not run"
        if (last.stage, last.code) != (wanted.stage, wanted.code):
            return "the code or a library"
        if (last.simulated, type(last.settings)) != (wanted.simulated, type(wanted.settings)):
            return "input"
        changes = [*_changes(_plain(last.settings), _plain(wanted.settings))]
        # The values may name players.
        changes = [change.partition(": ")[0] for change in changes] if self.encrypted else changes
        return "; ".join(changes[:_CHANGES_NAMED]) or last.why_undone(self.results.root, path)


def _plain(settings: dict[str, Any] | str) -> Any:
    return json.loads(decrypt(settings.encode()) or "null") if isinstance(settings, str) else settings


def _changes(old: Any, new: Any, key: str = "") -> Iterator[str]:
    """Such as `models.paper.smoothing: 0.9 -> 0.6`. The order of keys counts too."""
    if as_json(old) == as_json(new):
        return
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, (before, after) in enumerate(zip(old, new, strict=True)):
            name = after.get("name") if isinstance(after, dict) else None
            yield from _changes(before, after, f"{key}.{name}" if name else f"{key}[{place}]")
    elif isinstance(old, dict) and isinstance(new, dict) and [*old] == [*new]:
        for name in new:
            yield from _changes(old[name], new[name], f"{key}.{name}".lstrip("."))
    else:
        yield f"{key or 'settings'}: {_spell(old)} -> {_spell(new)}"


def _spell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_spell(item) for item in value)[-_LONGEST_NAME // 3 :] or "none"
    return str(value.get("name", value) if isinstance(value, dict) else value)[-_LONGEST_VALUE:]


def as_json(settings: Mapping[str, Any]) -> str:
    return json.dumps(settings, default=lambda section: section.model_dump(mode="json"))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def code_digest() -> str:
    """Of the package's files and its libraries' versions."""
    checksum = hashlib.sha256(repr(versions()).encode())
    for path in sorted(PACKAGE.rglob("[!.]*")):
        if path.is_file() and "__pycache__" not in path.parts:
            checksum.update(bytes(path.relative_to(PACKAGE)) + b"\0" + path.read_bytes())
    return checksum.hexdigest()[:16]


def versions() -> dict[str, str]:
    """A job's conda environment holds no Snakemake."""
    found = {
        name: one.version for name in LIBRARIES.split() for one in [*metadata.distributions(name=name)][:1]
    }
    return {"worldchat": __version__, "python": platform.python_version()} | found


def fingerprints(paths: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    """Stands for the user's files among a job's settings. Any rewrite shows, even one that restores the old date."""
    stats = ((path, path.stat()) for path in paths)
    return [(str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats]
