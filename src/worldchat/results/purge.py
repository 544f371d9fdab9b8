"""Deletes what worldchat wrote into a results folder, and nothing else."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from worldchat.results.atomic import remove
from worldchat.results.folder import Results
from worldchat.results.receipts import Receipt

# What is written without being a rule's output: caches, the records of jobs, and what a killed job left.
_UNDECLARED = (
    r"cache/(ingest|parsed|reused|cuts\.json)|encoder/vectors|stored/[^/]+\.parquet|stored/[^/]+\.parquet|logs/snakemake\.txt"
    r"|jobs/[^/]+/(lock|receipt|[0-9a-f]+\.json)|(.*/)?\.partial-[^/]+"
)
# Format 1 has no receipts. This is what it wrote besides the outputs of today's rules.
_FORMAT_1 = (
    r"(groups|scores|models|(logs|benchmarks)/(group|score))/(detection|forensics)-[^/]+"
    r"|(logs|benchmarks)/players\.(log|tsv)|jobs/code\.json|tables/(map_terrain|story_quality)\.csv"
)


@dataclass
class Purged:
    deleted: list[Path] = field(default_factory=list)
    left: list[Path] = field(default_factory=list)
    """Files that are not known to be ours."""


def purge(results: Results, outputs: Iterable[str], inputs: Collection[Path] = ()) -> Purged:
    """`outputs` are regular expressions for the paths that rules write, counted from the results folder.

    The jobs' receipts add what rules wrote that are no longer in the workflow. The `inputs` are never deleted.
    """
    root, purged = results.root, Purged()
    patterns = [re.compile(pattern) for pattern in (*outputs, _UNDECLARED, _FORMAT_1)]
    receipted = Receipt.of_all(results.jobs).files
    spared = {path.resolve() for path in inputs}
    for path in list(_files(root)):
        own = path.relative_to(root)
        names = [str(name) for name in (own, *own.parents[:-1])]
        if path.resolve() in spared or str(own) == ".lock":
            continue
        is_ours = names[0] in receipted or any(p.fullmatch(name) for name in names for p in patterns)
        (purged.deleted if is_ours else purged.left).append(path)
    # The receipts go last, so that an interrupted purge can be done again.
    for path in sorted(purged.deleted, key=lambda path: path.is_relative_to(results.jobs)):
        remove(path)
    folders = {folder for path in purged.deleted for folder in path.parents if root in folder.parents}
    for folder in sorted(folders, reverse=True):
        if not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()
    return purged


def _files(root: Path) -> Iterator[Path]:
    """A large folder, such as the cache, may be a link to another disk."""
    for entry in sorted(root.iterdir()):
        if entry.name not in (".snakemake", ".git"):
            yield from (path for path in [entry, *sorted(entry.rglob("*"))] if not path.is_dir())
