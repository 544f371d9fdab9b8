"""Where sheets lie. None is a rule's output, which Snakemake would delete before a rerun.

Beside each sheet is a hidden checksum of it as written. Once a single byte differs, the sheet is the user's.
"""

import hashlib
import re
from pathlib import Path

from worldchat.conversations.label_files import GROUPING_LABELS, label_files
from worldchat.results.atomic import aside

ROLE_LABELS = ("activities", "roles")


def users_sheets(folder: Path, labels: str | Path | None) -> list[Path]:
    """The files in `folder` that are not as written, and the tables among the labels that have no other use."""
    moved = (
        set(label_files(labels)) - set(label_files(labels, GROUPING_LABELS + ROLE_LABELS)) if labels else ()
    )
    distinct = {path.resolve(): path for path in [*sorted(moved), *_files(folder)]}
    return [path for path in distinct.values() if not _untouched(path)]


def next_number(folder: Path, labels: str | Path | None) -> int:
    """One that none of the user's sheets has, so that moving the new one among them overwrites nothing."""
    found = [re.search(r"sheet-(\d+)", path.name, re.IGNORECASE) for path in users_sheets(folder, labels)]
    return 1 + max((int(match[1]) for match in found if match), default=0)


def put_sheet(folder: Path, number: int, content: bytes) -> Path:
    """Takes the place of any untouched sheet, and of nothing else."""
    while (path := folder / f"sheet-{number}.csv").exists() and not _untouched(path):
        number += 1
    if not (path.exists() and path.read_bytes() == content):
        with aside(path) as partial:
            partial.write_bytes(content)
            _checksum_file(path).write_text(hashlib.sha256(content).hexdigest())
    drop_untouched(folder, but=path)
    return path


def drop_untouched(folder: Path, but: Path | None = None) -> list[Path]:
    dropped = [sheet for sheet in _files(folder) if sheet != but and _untouched(sheet)]
    for sheet in dropped:
        sheet.unlink()
        _checksum_file(sheet).unlink()
    return dropped


def _files(folder: Path) -> list[Path]:
    """Without hidden files and the lock files of spreadsheets."""
    return [path for path in sorted(folder.glob("[!.~]*")) if path.is_file()]


def _checksum_file(sheet: Path) -> Path:
    return sheet.with_name(f".{sheet.name}.sha256")


def _untouched(sheet: Path) -> bool:
    checksum = _checksum_file(sheet)
    return checksum.is_file() and checksum.read_text() == hashlib.sha256(sheet.read_bytes()).hexdigest()
