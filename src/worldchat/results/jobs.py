"""A job's file under `jobs/`: what it runs with and, once it has run, checksums of what it read and wrote.

The file is an input of its job. It is written anew, and so is newer than the outputs, when the settings or the code
differ or a checksum no longer fits. Unlike Snakemake's own records, that holds from any working folder.
"""

import os
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from worldchat.errors import WorldchatError
from worldchat.results.files import atomic_path, read_document, write_document

# Snakemake passes over a newer input up to this size if the working folder has seen its checksum before.
_SMALL = 1_000_000
# A spreadsheet cannot save a larger table, so the size alone stands for one.
_LARGEST_TABLE = 1 << 26
# In seconds, as in a zip file.
_COARSEST_DATES = 2


@dataclass(frozen=True)
class JobFile:
    stage: str
    """A module under `stages`, a colon and a function."""
    code: str
    simulated: bool
    settings: dict[str, Any] | str
    """Encrypted under `pseudonymise`, since they hold paths and aliases."""
    date: float = 0
    """The file's own. In a copy that has lost it, an outdated output may seem newer than its inputs."""
    inputs: dict[str, str] | None = None
    outputs: dict[str, str] | None = None
    """The checksum of each file, under its path within the results."""

    @classmethod
    def load(cls, path: Path) -> "JobFile | None":
        with suppress(OSError, ValueError, TypeError, KeyError):
            return cls(**read_document(path))
        return None

    def save(self, path: Path) -> None:
        with atomic_path(path) as partial:
            write_document(partial, asdict(self), indent=1)
            if self.date:
                os.utime(partial, (self.date, self.date))

    def done(self, root: Path, date: float, inputs: Iterable[Path], outputs: Iterable[Path]) -> "JobFile":
        small = [path for path in inputs if path.is_file() and path.stat().st_size <= _SMALL]
        written = [file for output in outputs for file in [output, *output.rglob("*")]]
        return replace(self, date=date, inputs=_checksums(root, small), outputs=_checksums(root, written))

    def why_undone(self, root: Path, path: Path) -> str | None:
        """Why the job has to run, though it may have the settings and the code that are wanted."""
        if self.inputs is None or self.outputs is None:
            return "it has not finished"
        if abs(path.stat().st_mtime - self.date) > _COARSEST_DATES:
            return "the results have lost their dates"
        altered = _first_altered(root, self.inputs | self.outputs)
        return altered and f"{altered} was deleted or changed"


def recorded_outputs(jobs: Path) -> dict[str, str]:
    """The checksum of every file as the job that made it last has left it."""
    files = sorted(filter(None, map(JobFile.load, jobs.rglob("*.json"))), key=lambda file: file.date)
    return {name: checksum for file in files for name, checksum in (file.outputs or {}).items()}


def refuse_altered(root: Path, jobs: Path, within: Sequence[Path]) -> None:
    recorded = recorded_outputs(jobs).items()
    wanted = {name: checksum for name, checksum in recorded if any(map((root / name).is_relative_to, within))}
    if altered := _first_altered(root, wanted):
        raise WorldchatError(
            f"{root / altered} was deleted or changed after the run. "
            "`worldchat run` with the same config makes it again."
        )


def _checksums(root: Path, paths: Iterable[Path]) -> dict[str, str]:
    return {_within(root, path): _checksum(path) for path in paths}


def _within(root: Path, path: Path) -> str:
    inside = path.is_relative_to(root)
    return str(path.relative_to(root)) if inside else os.path.relpath(path.resolve(), root.resolve())


def _first_altered(root: Path, checksums: dict[str, str]) -> str | None:
    return next((name for name, checksum in checksums.items() if _checksum(root / name) != checksum), None)


def _checksum(path: Path) -> str:
    if not path.is_file():
        return "folder" if path.exists() else "missing"
    size = path.stat().st_size
    if size <= (_LARGEST_TABLE if path.suffix in (".csv", ".tex") else _SMALL):
        return f"{size} bytes, CRC {zlib.crc32(path.read_bytes()):08x}"
    return f"{size} bytes"
