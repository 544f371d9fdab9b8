"""A digest of the code that a stage runs, so that an edit reruns exactly the stages it can affect."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Hashing syntax trees would add two seconds to a first run.
_STRING_OR_COMMENT = re.compile(r"""(("{3}|'{3}|"|')(?:\\.|[^\\])*?\2)|#[^\n]*""", re.DOTALL)
# Imported, or named in a string as lazy registries do.
_MODULE = re.compile(r"\b(worldchat(?:\.\w+)+)(?: import (\([^)]*\)|.*))?")


@cache
def code_digest(module: str) -> str:
    """Of the module and all of the package that it can import. Comments and empty lines do not count."""
    found: dict[str, str] = {}
    seen, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in seen and "." in name:
            seen.add(name)
            digests, imports = _read(name)
            found |= digests
            waiting += [name.rpartition(".")[0], *imports]
    return digest(json.dumps(found, sort_keys=True).encode())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def without_comments(source: str) -> str:
    """Line ends inside strings are spelt out, so that only those of the code are squeezed."""
    code = _STRING_OR_COMMENT.sub(lambda found: (found[1] or "").replace("\n", r"\n"), source)
    return "\n".join(filter(None, map(str.rstrip, code.split("\n"))))


@cache
def _read(module: str) -> tuple[dict[str, str], list[str]]:
    """The digests of a module's files, and what it may import. Nothing for a name that is no module."""
    path, digests = PACKAGE.joinpath(*module.split(".")[1:]), {}
    if (path / "__init__.py").is_file():
        digests = {str(file.relative_to(PACKAGE)): digest(file.read_bytes()) for file in _data(path)}
        path /= "__init__"
    if not path.with_suffix(".py").is_file():
        return {}, []
    code = without_comments(path.with_suffix(".py").read_text("utf-8"))
    imports = [
        f"{parent}.{name}" if name else parent
        for parent, names in _MODULE.findall(code)
        for name in re.findall(r"\w+", names) or [""]
    ]
    return digests | {module: digest(code.encode())}, imports


def _data(package: Path) -> list[Path]:
    """Templates and word lists: the files of a package that are not code."""
    files = []
    for entry in package.iterdir():
        if entry.is_dir() and entry.name != "__pycache__" and not (entry / "__init__.py").exists():
            files += _data(entry)
        elif entry.is_file() and entry.suffix != ".py" and not entry.name.startswith("."):
            files.append(entry)
    return files
