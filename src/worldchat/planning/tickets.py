"""A job's ticket: a small file with its stage, its settings and a digest of its code.

The ticket is an input of the job and is named by its content. Unless the job's receipt shows that it last ran
with this ticket and that its outputs are as it left them, the ticket is written anew, and so is newer than they.
Unlike Snakemake's own tracking of params, that holds from any working folder and when .snakemake/ is lost, and no
setting passes through a shell or a wildcard.
"""

import json
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from worldchat.logs.pseudonyms import encrypt
from worldchat.planning.code import CodeDigests, digest, replace_text
from worldchat.results.folder import Results
from worldchat.results.receipts import Receipt

Role = Literal["run", "preview", "node"]
"""Why Snakemake reads the workflow: to run it, only to look (a dry run, say), or to do one job of a cluster."""


class Tickets:
    def __init__(self, results: Results, simulated: bool, role: Role, encrypted: bool = False) -> None:
        """Tickets hold paths and aliases, so those of a pseudonymised run are `encrypted`."""
        self._encrypted = encrypted
        self._results, self._simulated, self.role = results, simulated, role
        self._code = CodeDigests(results.jobs / "code.json", save=role == "run")
        self._issued: dict[Path, Path] = {}

    def issue(self, stage: str, labels: Iterable[str], settings: Mapping[str, Any]) -> str:
        """`stage` is a module under `stages`, and after a colon its function if that is not `run`."""
        ticket = {
            "stage": stage,
            "settings": settings,
            "simulated": self._simulated,
            "code": self._code.of(f"worldchat.stages.{stage.partition(':')[0]}"),
        }
        text = json.dumps(ticket, indent=1, default=lambda section: section.model_dump(mode="json"))
        if self._encrypted:
            text = json.dumps({"encrypted": encrypt(text.encode()).decode()})
        job = "-".join([stage.replace(":", "."), *labels])
        path = self._results.jobs / job / f"{digest(text.encode())}.json"
        # Snakemake asks again after the checkpoint, when the job may be running.
        if path not in self._issued:
            self._issued[path] = path
            if not self._stands(path):
                if self.role == "preview":
                    self._issued[path] = Path(self._scratch.name, job, path.name)
                replace_text(self._issued[path], text)
        return str(self._issued[path])

    def _stands(self, ticket: Path) -> bool:
        if self.role == "node" or not ticket.exists():
            return ticket.exists()
        receipt = Receipt.load(ticket.parent)
        return (
            receipt is not None and receipt.ticket == ticket.name and not receipt.altered(self._results.root)
        )

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="worldchat-")


def fingerprints(paths: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    """Stands for the user's files in a ticket. Any rewrite shows, even one that restores the old date."""
    stats = ((path, path.stat()) for path in paths)
    return [(str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats]
