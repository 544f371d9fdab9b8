"""Where sheets lie. None is a rule's output, which Snakemake would delete before a rerun.

Beside each sheet is a hidden checksum of it as written. Once a single byte differs, the sheet is the user's.
"""

import hashlib
import itertools
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from worldchat.config.labels import LABEL_NAMES, is_writable, label_files
from worldchat.results.files import atomic_path

# In the labels folder: the checksums of the sheets that were copied into it, so that none is copied twice.
_COPIED = ".copied"


@dataclass(frozen=True)
class Sheets:
    labels: Path
    in_results: Path
    """Where release 0.1 kept them. They still go there if the labels folder is read-only."""

    @property
    def folder(self) -> Path:
        """Where new sheets go."""
        return self.labels if is_writable(self.labels) else self.in_results

    def filled(self) -> list[Path]:
        """The tables among the labels that have no other use and are not as written, and any not yet copied."""
        tables = set(label_files(self.labels)) - set(label_files(self.labels, LABEL_NAMES))
        return [path for path in sorted(tables) if not _untouched(path)] + self._not_copied()

    def copy_old(self) -> str:
        """Copies the saved sheets out of the results, each once and over nothing. Returns what to tell the user."""
        old = self._not_copied() if self.folder == self.labels else []
        for sheet in old:
            self.labels.mkdir(parents=True, exist_ok=True)
            if _checksum(sheet) not in map(_checksum, label_files(self.labels)):
                copies = (self.labels / f"{'old-' * count}{sheet.name}" for count in itertools.count())
                with atomic_path(next(path for path in copies if not os.path.lexists(path))) as partial:
                    shutil.copy2(sheet, partial)
            with (self.labels / _COPIED).open("a") as copied:
                print(_checksum(sheet), file=copied)
        return (
            f"The sheets in {self.in_results} were copied to {self.labels}. Edit them there." if old else ""
        )

    def next_number(self) -> int:
        """One that none of the user's sheets has, nor one that waits for another config in the same folder."""
        others = [path for path in _files(self.folder) if not self._replaceable(path)]
        found = [re.search(r"sheet-(\d+)", path.name, re.IGNORECASE) for path in self.filled() + others]
        return 1 + max((int(match[1]) for match in found if match), default=0)

    def put(self, number: int, content: bytes) -> Path:
        """Takes the place of any untouched sheet of these results, and of nothing else."""
        while (path := self.folder / f"sheet-{number}.csv").exists() and not self._replaceable(path):
            number += 1
        if not (path.exists() and path.read_bytes() == content):
            with atomic_path(path) as partial:
                partial.write_bytes(content)
                _checksum_file(path).write_text(f"{_checksum(partial)} {self._owner}")
        _drop([sheet for sheet in _files(self.folder) if sheet != path and self._replaceable(sheet)])
        return path

    @property
    def _owner(self) -> str:
        """Tells these results from others that share the labels folder, wherever the two are moved together."""
        way = os.path.relpath(self.in_results.resolve(), self.folder.resolve())
        return "" if way == "." else hashlib.sha256(os.fsencode(way)).hexdigest()[:16]

    def _replaceable(self, sheet: Path) -> bool:
        return _untouched(sheet) and _checksum_file(sheet).read_text().partition(" ")[2] == self._owner

    def _not_copied(self) -> list[Path]:
        if self.in_results.resolve() == self.labels.resolve():
            return []
        copied = (self.labels / _COPIED).read_text() if (self.labels / _COPIED).is_file() else ""
        return [sheet for sheet in saved_sheets(self.in_results) if _checksum(sheet) not in copied]


def saved_sheets(folder: Path) -> list[Path]:
    """The files in a folder of sheets that are not as written."""
    return [path for path in _files(folder) if not _untouched(path)]


def drop_untouched(folder: Path) -> list[Path]:
    return _drop(list(filter(_untouched, _files(folder))))


def _drop(sheets: list[Path]) -> list[Path]:
    for sheet in sheets:
        sheet.unlink()
        _checksum_file(sheet).unlink()
    return sheets


def _files(folder: Path) -> list[Path]:
    """Without hidden files and the lock files of spreadsheets."""
    return [path for path in sorted(folder.glob("[!.~]*")) if path.is_file()]


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _checksum_file(sheet: Path) -> Path:
    return sheet.with_name(f".{sheet.name}.sha256")


def _untouched(sheet: Path) -> bool:
    return _checksum_file(sheet).is_file() and _checksum_file(sheet).read_text().startswith(_checksum(sheet))
