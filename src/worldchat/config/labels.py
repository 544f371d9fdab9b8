"""Finds the files of the labels folder, which holds all that people type. It need not exist."""

import os
import re
from pathlib import Path

from worldchat.errors import WorldchatError

GROUPING_LABELS = ("conversations", "replies")
ROLE_LABELS = ("activities", "roles")
LABEL_NAMES = (*GROUPING_LABELS, *ROLE_LABELS, "verdicts")
_TABLE = r"\.(csv|tsv|txt|jsonl?|ndjson|parquet|xlsx?|ods)(\.(gz|bz2|xz|zst|zip))?"


def label_files(folder: Path, names: tuple[str, ...] = ()) -> list[Path]:
    """The tables with one of these names, or all of them. Backups and spreadsheets' lock files are none."""
    if folder.exists() and not folder.is_dir():
        raise WorldchatError(
            f"Setting `input.labels`: {folder} is not a folder. Give the folder that holds the label files."
        )
    pattern = re.compile(f"({'|'.join(map(re.escape, names)) or '[^.~].*'}){_TABLE}", re.IGNORECASE)
    return sorted(path for path in folder.glob("*") if pattern.fullmatch(path.name) and path.is_file())


def label_file(folder: Path, name: str) -> Path | None:
    """The table of this name, in whichever format."""
    found = label_files(folder, (name,))
    if len(found) > 1:
        raise WorldchatError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one of them.")
    return found[0] if found else None


def is_writable(folder: Path) -> bool:
    """Whether it may be written to, or made. One that is marked read-only is so for root too."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    return os.access(nearest, os.W_OK) and bool(nearest.stat().st_mode & 0o222)
