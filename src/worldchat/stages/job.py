"""What a stage is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    """The rule's wildcards and the settings on its ticket."""
    inputs: dict[str, Any]
    """A path, or a list of paths, under each name that the rule gives."""
    outputs: dict[str, Any]
    """The same, but set aside: all are renamed into place when the stage ends well."""
    results: Path
    threads: int
    simulated: bool
