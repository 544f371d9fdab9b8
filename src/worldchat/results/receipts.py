"""What a job left behind, so that a file that was since deleted or saved over does not pass as its result."""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from worldchat.results.documents import read_document, write_document

_NAME = "receipt"
# A spreadsheet cannot save a larger table, so the size alone stands for one.
_LARGEST_SUMMED = 1 << 26
# In seconds, as in a zip file.
_COARSEST_DATES = 2


@dataclass(frozen=True)
class Receipt:
    ticket: str
    """The name of the ticket that the job ran with."""
    files: dict[str, str]
    """The signature of each file, under its path within the results."""
    issued: float = 0
    """The ticket's date."""

    @classmethod
    def of(cls, ticket: str, root: Path, outputs: Iterable[Path]) -> "Receipt":
        files = (file for output in outputs for file in [output, *output.rglob("*")])
        return cls(ticket, {str(file.relative_to(root)): _signature(file) for file in files})

    def is_for(self, ticket: Path) -> bool:
        """Not in a copy that has lost its dates, where an outdated output may seem newer than its inputs."""
        return self.ticket == ticket.name and abs(ticket.stat().st_mtime - self.issued) <= _COARSEST_DATES

    def altered(self, root: Path, within: Sequence[Path] | None = None) -> Path | None:
        """The first file that is no longer as the job left it."""
        for name, signature in self.files.items():
            path = root / name
            if (within is None or any(map(path.is_relative_to, within))) and _signature(path) != signature:
                return path
        return None

    def save(self, job: Path) -> None:
        write_document(job / _NAME, vars(self) | {"issued": (job / self.ticket).stat().st_mtime})

    @staticmethod
    def withdraw(job: Path) -> None:
        (job / _NAME).unlink(missing_ok=True)

    @classmethod
    def load(cls, job: Path) -> "Receipt | None":
        with suppress(OSError, ValueError):
            return cls(**read_document(job / _NAME))
        return None

    @classmethod
    def of_all(cls, jobs: Path) -> "Receipt":
        """Every file as the job that made it last has left it."""
        paths = sorted(jobs.glob(f"*/{_NAME}"), key=lambda path: path.stat().st_mtime)
        receipts = filter(None, (cls.load(path.parent) for path in paths))
        return cls("", {name: signature for own in receipts for name, signature in own.files.items()})


def _signature(path: Path) -> str:
    if not path.is_file():
        return "folder" if path.exists() else "missing"
    size = path.stat().st_size
    if path.suffix in (".csv", ".tex") and size <= _LARGEST_SUMMED:
        return f"{size} {zlib.crc32(path.read_bytes()):x}"
    return str(size)
