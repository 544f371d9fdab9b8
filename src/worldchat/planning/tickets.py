"""A job's ticket: a small file with its stage, its settings and a digest of its code.

The ticket is an input of the job and is named by its content. Unless the job's receipt shows that it last ran
with this ticket and that its outputs are as it left them, the ticket is written anew, and so is newer than they.
Unlike Snakemake's own tracking of params, that holds from any working folder and when .snakemake/ is lost, and no
setting passes through a shell or a wildcard.
"""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from worldchat.logs.pseudonyms import encrypt
from worldchat.planning.code import code_digest, digest
from worldchat.results.folder import Results
from worldchat.results.receipts import Receipt

Role = Literal["run", "preview", "node"]
"""Why Snakemake reads the workflow: to run it, only to look (a dry run, say), or to do one job of a cluster."""


class Tickets:
    def __init__(
        self,
        results: Results,
        simulated: bool,
        role: Role,
        encrypted: bool = False,
        announce: Callable[[str], None] | None = None,
    ) -> None:
        """Tickets hold paths and aliases, so those of a pseudonymised run are `encrypted`.

        `announce` is given the module of each stage that is going to run.
        """
        self._encrypted, self._announce = encrypted, announce
        self._results, self._simulated, self.role = results, simulated, role
        self._issued: dict[Path, Path] = {}

    def issue(self, stage: str, labels: Iterable[str], settings: Mapping[str, Any]) -> str:
        """`stage` is a module under `stages`, and after a colon its function if that is not `run`."""
        module = f"worldchat.stages.{stage.partition(':')[0]}"
        ticket = {
            "stage": stage,
            "settings": settings,
            "simulated": self._simulated,
            "code": code_digest(module),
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
                _replace_text(self._issued[path], text)
                if self._announce:
                    self._announce(module)
        return str(self._issued[path])

    def _stands(self, ticket: Path) -> bool:
        if self.role == "node" or not ticket.exists():
            return ticket.exists()
        receipt = Receipt.load(ticket.parent)
        return receipt is not None and receipt.is_for(ticket) and not receipt.altered(self._results.root)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="worldchat-")


def fingerprints(paths: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    """Stands for the user's files in a ticket. Any rewrite shows, even one that restores the old date."""
    stats = ((path, path.stat()) for path in paths)
    return [(str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats]


def _replace_text(path: Path, text: str) -> None:
    """Safe when the jobs of a cluster write the same file at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}")
    partial.write_text(text)
    partial.replace(path)
