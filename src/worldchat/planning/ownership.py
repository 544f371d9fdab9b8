"""Which files of a results folder are worldchat's. A run touches no others, and under `pseudonymise` purges these."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from worldchat.config.settings import Settings
from worldchat.errors import WorldchatError
from worldchat.logs.pseudonyms import decrypt, encrypt, private_cache
from worldchat.results.files import atomic_path, remove
from worldchat.results.folder import Results
from worldchat.results.jobs import recorded_outputs
from worldchat.results.migrations import FORMER_OUTPUTS
from worldchat.roles.sheets.folder import drop_untouched, saved_sheets
from worldchat.wording import counted, printable, some

# What is written without being a rule's output: caches, figures, stored tables, locks, and what a killed job left.
_UNDECLARED = (
    r"cache/(ingest|parsed|reused|(cuts|read)\.json)|encoder/vectors|stored/[^/]+\.parquet|logs/snakemake\.txt"
    r"|jobs/(.+/lock|forgotten|pseudonymised)|(.*/)?\.partial-[^/]+|settings\.yaml"
    r"|figures/(party_sizes|map|freshness|\w+_confusion|(detection|forensics)_(roc|auc_by_\w+))\.(png|pdf)"
)
_MOST_NAMED = 10


class Outputs:
    def __init__(self, results: Results, patterns: Iterable[str]) -> None:
        """`patterns` are regular expressions for the paths that the rules write, within the folder."""
        self._results = results
        self._patterns = [re.compile(pattern) for pattern in (*patterns, _UNDECLARED, FORMER_OUTPUTS)]

    def _holds(self, path: Path) -> bool:
        """For a path within the folder: whether it is an output, or lies in one."""
        names = [str(name) for name in (path, *path.parents[:-1])]
        return any(pattern.fullmatch(name) for name in names for pattern in self._patterns)

    def refuse_clashes(self, inputs: Iterable[Path]) -> None:
        """Stops a run that would overwrite or delete a file of the user's."""
        root, cure = self._results.root, "Set `results` to a folder of its own"
        real = root.resolve()
        for path in inputs:
            # Either may be a link into the other.
            for place, folder in ((path.resolve(), real), (path.absolute(), root.absolute())):
                if place.is_relative_to(folder) and self._holds(place.relative_to(folder)):
                    raise WorldchatError(
                        f"The input {path} lies among the outputs. {cure}, or move the input."
                    )
        is_foreign = root.is_dir() and not self._results.is_ours
        if is_foreign and (found := [path for path in _files(root) if self._holds(path.relative_to(root))]):
            raise WorldchatError(
                f"worldchat did not make {root}, and would overwrite or delete {some(found, _MOST_NAMED)}. {cure}."
            )

    def purge(self, spared: Collection[Path] = ()) -> tuple[list[Path], list[Path]]:
        """Deletes what worldchat wrote. Returns those files, and the others."""
        root, jobs = self._results.root, self._results.jobs
        recorded, real = recorded_outputs(jobs), {path.resolve() for path in spared}
        deleted: list[Path] = []
        left: list[Path] = []
        for path in _files(root):
            if path.resolve() not in real and path != self._results.lock:
                name = path.relative_to(root)
                (deleted if str(name) in recorded or self._holds(name) else left).append(path)
        # The jobs' files go last, so that an interrupted purge can be done again.
        for path in sorted(deleted, key=lambda path: path.is_relative_to(jobs)):
            remove(path)
        folders = {folder for path in deleted for folder in path.parents if root in folder.parents}
        for folder in sorted(folders, reverse=True):
            if not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()
        return deleted, left


def keep_fit_to_share(results: Results, settings: Settings, outputs: Outputs) -> str:
    """Empties the folder if it may hold names that are now to be hidden. Returns what to tell the user."""
    logs, lines = settings.input, []
    forgotten = json.loads((results.forgotten.exists() and decrypt(results.forgotten.read_bytes())) or "[]")
    reason = "`pseudonymise` is on" if logs.pseudonymise and not results.pseudonymised.exists() else ""
    if set(logs.forget).difference(forgotten):
        reason = "`input.forget` has a new name"
        for folder in (private := private_cache(results.root), private.with_suffix(".logs")):
            remove(folder)
    if reason:
        sheets = drop_untouched(results.sheets)
        deleted, left = outputs.purge([*results.sheets.glob("*")])
        if deleted := sheets + deleted:
            places = Counter(path.relative_to(results.root).parts[0] for path in deleted)
            lines.append(
                f"{reason}, so {counted(len(deleted), 'file')} that earlier runs wrote into "
                f"{results.root} went, as they may hold real names: "
                + ", ".join(f"{place} ({count:,})" for place, count in sorted(places.items()))
                + "."
            )
        if left:
            lines.append(
                f"Not written by worldchat, and left as they are: {some(left, _MOST_NAMED)}. Check them before sharing."
            )
        if logs.forget:
            lines.append(
                f"The logs themselves, and sheets and labels in {logs.labels_folder}, may still name them."
            )
    if logs.is_private and (saved := saved_sheets(results.sheets)):
        lines.append(
            f"Labelling sheets that you saved are kept, and may hold real names: {', '.join(map(str, saved))}."
        )
    marks = {
        results.pseudonymised: logs.pseudonymise and settings.logged_values,
        results.forgotten: logs.forget,
    }
    for mark, content in marks.items():
        if content:
            with atomic_path(mark) as path:
                path.write_bytes(encrypt(json.dumps(content).encode()))
        else:
            mark.unlink(missing_ok=True)
    return printable("\n".join(lines), keep="\n")


def _files(root: Path) -> Iterator[Path]:
    """A large folder, such as the cache, may be a link to another disk."""
    for entry in sorted(root.iterdir()):
        if entry.name not in (".snakemake", ".git"):
            yield from (path for path in [entry, *sorted(entry.rglob("*"))] if not path.is_dir())
