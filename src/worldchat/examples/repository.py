"""Some files of a public repository at a pinned commit, from GitHub or from a local clone."""

import hashlib
import http.client
import re
import shutil
import subprocess
import tarfile
import urllib.request
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from worldchat.errors import WorldchatError

ARCHIVES = "https://codeload.github.com"
_TIMEOUT = 60

Files = Iterator[tuple[str, bytes]]


@dataclass(frozen=True)
class Repository:
    name: str
    """`owner/name` on GitHub."""
    commit: str
    files: str
    """A regular expression for the paths that are used. It admits no `..`, since they come from outside."""
    sha256: str
    """Of those files, as `checksum` gives it. An archive's own checksum changes with its compression."""

    def copy_to(self, folder: Path, clone: Path | None = None) -> None:
        for path, content in self._from_clone(clone) if clone else self._downloaded():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        if checksum(folder) != self.sha256:
            raise WorldchatError(
                f"{clone or 'The download'} does not hold the files of {self.name} at commit {self.commit}: "
                f"their checksum differs. {self._how_to_clone}"
            )

    @property
    def _how_to_clone(self) -> str:
        return f"Run `git clone https://github.com/{self.name}`, and name the clone with --source."

    def _wanted(self, path: str) -> bool:
        return bool(re.fullmatch(self.files, path))

    def _downloaded(self) -> Files:
        url = f"{ARCHIVES}/{self.name}/tar.gz/{self.commit}"
        try:
            with urllib.request.urlopen(url, timeout=_TIMEOUT) as response:
                yield from self._from_archive(response)
        except (OSError, EOFError, zlib.error, tarfile.TarError, http.client.HTTPException) as error:
            raise WorldchatError(f"{url} could not be downloaded ({error}). {self._how_to_clone}") from None

    def _from_archive(self, stream: IO[bytes]) -> Files:
        with tarfile.open(fileobj=stream, mode="r|gz") as archive:
            for member in archive:
                path = member.name.partition("/")[2]
                if member.isfile() and self._wanted(path) and (file := archive.extractfile(member)):
                    yield path, file.read()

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
