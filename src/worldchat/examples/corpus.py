"""A public corpus: its files at a pinned commit, from GitHub or a local clone, as a folder of tables with a config."""

import csv
import gzip
import hashlib
import http.client
import io
import json
import pkgutil
import re
import shutil
import subprocess
import tarfile
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import yaml

from worldchat.errors import WorldchatError
from worldchat.results.files import atomic_path

ARCHIVES = "https://codeload.github.com"
_TIMEOUT = 60
_LIST = Path(__file__).with_name("corpora.yaml")

Files = Iterator[tuple[str, bytes]]
Tables = dict[str, list[Sequence[Any]]]
"""Each table's path without its suffix, such as `labels/roles`, and its rows, the header first."""


@dataclass(frozen=True)
class Corpus:
    about: str
    """What it holds, and what the conversion changed or made up."""
    citation: str
    licence: str
    licence_file: str
    repository: str
    """`owner/name` on GitHub."""
    commit: str
    files: str
    """A regular expression for the paths that are used. It admits no `..`, since they come from outside."""
    sha256: str
    """Of those files, as `checksum` gives it. An archive's own checksum changes with its compression."""
    converter: str
    """`module:function`, which takes a folder with the repository's files."""
    settings: str = ""
    """The config's YAML, apart from `results` and `input`."""

    @property
    def credit(self) -> str:
        source = f"https://github.com/{self.repository} at {self.commit}"
        return f"{self.about}\n\nSource:   {source}\nLicence:  {self.licence}\nCitation: {self.citation}\n"

    def copy_to(self, folder: Path, clone: Path | None = None) -> None:
        for path, content in self._from_clone(clone) if clone else self._downloaded():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        if checksum(folder) != self.sha256:
            raise WorldchatError(
                f"{clone or 'The download'} does not hold the files of {self.repository} at commit {self.commit}: "
                f"their checksum differs. {self._how_to_clone}"
            )

    @property
    def _how_to_clone(self) -> str:
        return f"Run `git clone https://github.com/{self.repository}`, and name the clone with --source."

    def _wanted(self, path: str) -> bool:
        return bool(re.fullmatch(self.files, path))

    def _downloaded(self) -> Files:
        url = f"{ARCHIVES}/{self.repository}/tar.gz/{self.commit}"
        try:
            with urlopen(url, timeout=_TIMEOUT) as stream, tarfile.open(None, "r|gz", stream) as archive:
                for member in archive:
                    path = member.name.partition("/")[2]
                    if member.isfile() and self._wanted(path) and (file := archive.extractfile(member)):
                        yield path, file.read()
        except (OSError, EOFError, zlib.error, tarfile.TarError, http.client.HTTPException) as error:
            raise WorldchatError(f"{url} could not be downloaded ({error}). {self._how_to_clone}") from None

    def _from_clone(self, clone: Path) -> Files:
        """A clone's commit is read and not its work tree, which may have moved on or have other line ends."""
        if not clone.is_dir():
            raise WorldchatError(f"--source {clone}: there is no such folder. {self._how_to_clone}")
        git = ["git", f"--git-dir={clone / '.git' if (clone / '.git').exists() else clone}"]
        for commit in (self.commit, "HEAD") if shutil.which("git") else ():
            listing = subprocess.run([*git, "ls-tree", "-rz", "--name-only", commit], capture_output=True)
            if listing.returncode == 0:
                paths = filter(self._wanted, listing.stdout.decode(errors="replace").split("\0"))
                return _from_git(git, commit, list(paths))
        paths = filter(self._wanted, paths_in(clone))
        return ((path, (clone / path).read_bytes()) for path in paths)


def _from_git(git: list[str], commit: str, paths: list[str]) -> Files:
    with subprocess.Popen(
        [*git, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as reader:
        assert reader.stdin and reader.stdout
        for path in paths:
            reader.stdin.write(f"{commit}:{path}\n".encode())
            reader.stdin.flush()
            # A file that the clone lacks has no size, and is missed by the checksum.
            if (size := reader.stdout.readline().rpartition(b" ")[2].strip()).isdigit():
                yield path, reader.stdout.read(int(size) + 1)[:-1]


def paths_in(folder: Path) -> list[str]:
    """The files under a folder, in the order in which git lists them."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def checksum(folder: Path) -> str:
    """The SHA-256 of what `sha256sum` prints for all files in order."""
    lines = (f"{hashlib.sha256((folder / p).read_bytes()).hexdigest()}  {p}\n" for p in paths_in(folder))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


CORPORA = {name: Corpus(**keys) for name, keys in yaml.safe_load(_LIST.read_bytes()).items()}


def write_corpus(corpus: Corpus, folder: Path, clone: Path | None = None) -> dict[str, int]:
    """Returns each table's number of rows. Nothing is written unless the source has passed its check."""
    with tempfile.TemporaryDirectory() as temporary:
        source = Path(temporary)
        corpus.copy_to(source, clone)
        tables = pkgutil.resolve_name(corpus.converter)(source)
        with atomic_path(folder / "LICENSE.txt") as path:
            shutil.copyfile(source / corpus.licence_file, path)
    with atomic_path(folder / "README.md") as path:
        path.write_text(corpus.credit, encoding="utf-8")
    for name, rows in tables.items():
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        with atomic_path(folder / f"{name}.csv.gz") as path:
            path.write_bytes(gzip.compress(text.getvalue().encode(), compresslevel=6, mtime=0))
    return {name: len(rows) - 1 for name, rows in tables.items()}


def config_text(corpus: Corpus, folder: Path, tables: Sequence[str], results: str) -> str:
    def quoted(path: str | Path) -> str:
        return json.dumps(str(path), ensure_ascii=False)

    folder = folder.absolute()
    lines = [f"# Written by `worldchat example`. {folder.name}/README.md says what the corpus is."]
    lines += [f"results: {quoted(results)}", "input:"]
    lines += [
        f"  {kind}: [{quoted(folder / f'{kind}.csv.gz')}]" for kind in ("chat", "events") if kind in tables
    ]
    if "labels/conversations" in tables:
        lines.append(f"  labels: {quoted(folder / 'labels')}")
    return "\n".join([*lines, corpus.settings])
