"""JSON files, and the format version that every stored file carries."""

import json
from pathlib import Path
from typing import Any

from worldchat.errors import WorldchatError

FORMAT_VERSION = 3


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise WorldchatError(
            f"{path} has format version {version}, but worldchat reads up to {FORMAT_VERSION}. Upgrade it."
        )


def write_document(path: Path, content: dict[str, Any], indent: int | None = None) -> None:
    stamped = {"format_version": FORMAT_VERSION, **content}
    path.write_text(json.dumps(stamped, indent=indent, default=lambda array: array.tolist()) + "\n")


def read_document(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_bytes())
    check_version(content.pop("format_version"), path)
    return content


def format_version(path: Path) -> int:
    return int(json.loads(path.read_bytes())["format_version"])


def write_status(path: Path, summary: str = "", reason: str | None = None) -> None:
    """A task's outcome: a few lines for the terminal, or the reason why it had nothing to work on."""
    write_document(path, {"reason": reason, "summary": summary})
