"""A job's ticket: a small file with its stage, its settings and a digest of its code.

The ticket is an input of the job and is named by its content, and a job that starts removes its other
tickets. So any change makes a file newer than the job's outputs. Unlike Snakemake's own tracking of
params, that holds when .snakemake/ is lost, and no setting passes through a shell or a wildcard.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from worldchat.planning.code import CodeDigests, digest, replace_text


class Tickets:
    def __init__(self, folder: Path, simulated: bool) -> None:
        self._folder = folder
        self._simulated = simulated
        self._code = CodeDigests(folder / "code.json")

    def issue(self, stage: str, labels: Iterable[str], settings: Mapping[str, Any]) -> str:
        """`stage` is a module of worldchat.stages with a function `run`, or `module:function`."""
        ticket = {
            "stage": stage,
            "settings": settings,
            "simulated": self._simulated,
            "code": self._code.of(f"worldchat.stages.{stage.partition(':')[0]}"),
        }
        text = json.dumps(ticket, indent=1, default=lambda section: section.model_dump(mode="json"))
        path = self._folder / "-".join([stage.replace(":", "."), *labels]) / f"{digest(text.encode())}.json"
        if not path.exists():
            replace_text(path, text)
        return str(path)


def fingerprints(paths: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    """Stands for the user's files in a ticket. Any rewrite shows, even one that restores the old date."""
    stats = ((path, path.stat()) for path in paths)
    return [(str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats]
