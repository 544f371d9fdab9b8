"""The user's table of named places."""

from pathlib import Path
from typing import Any

from worldchat.storage.tables import read_table


def read_landmarks(path: Path) -> list[dict[str, Any]]:
    return read_table(path, ["x", "y"]).select(["name", "x", "y"]).to_pylist()
