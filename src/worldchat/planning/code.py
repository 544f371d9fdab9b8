"""A digest of the code that a stage runs, so that an edit reruns exactly the stages it can affect."""

import ast
import contextlib
import hashlib
import json
import os
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


class CodeDigests:
    """Hashes syntax trees, so comments and layout do not count. Parsing is slow, so it is cached."""

    def __init__(self, cache: Path, save: bool = True) -> None:
        self._cache, self._save = cache, save
        self._parsed: dict[str, tuple[str, list[str]]] = {}
        self._digests: dict[str, str] = {}
        with contextlib.suppress(OSError, ValueError):
            self._parsed = json.loads(cache.read_bytes())

    def of(self, module: str) -> str:
        if module not in self._digests:
            known = len(self._parsed)
            self._digests[module] = digest(json.dumps(self._closure(module), sort_keys=True).encode())
            if self._save and len(self._parsed) > known:
                replace_text(self._cache, json.dumps(self._parsed))
        return self._digests[module]

    def _closure(self, module: str) -> dict[str, str]:
        found: dict[str, str] = {}
        seen, waiting = set(), [module]
        while waiting:
            name = waiting.pop()
            if name in seen or "." not in name:
                continue
            seen.add(name)
            waiting.append(name.rpartition(".")[0])
            path = PACKAGE.joinpath(*name.split(".")[1:])
            if (path / "__init__.py").is_file():
                found |= {str(file.relative_to(PACKAGE)): digest(file.read_bytes()) for file in _data(path)}
                path /= "__init__"
            if path.with_suffix(".py").is_file():
                found[name], imports = self._parse(path.with_suffix(".py").read_bytes())
                waiting += imports
        return found

    def _parse(self, source: bytes) -> tuple[str, list[str]]:
        key = digest(source)
        if key not in self._parsed:
            tree = ast.parse(source)
            self._parsed[key] = digest(ast.dump(tree).encode()), _imports(tree)
        return self._parsed[key]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def replace_text(path: Path, text: str) -> None:
    """Safe when the jobs of a cluster write the same file at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}")
    partial.write_text(text)
    partial.replace(path)


def _data(package: Path) -> list[Path]:
    """Templates and word lists: the files of a package that are not code."""
    files = []
    for entry in package.iterdir():
        if entry.is_dir() and entry.name != "__pycache__" and not (entry / "__init__.py").exists():
            files += _data(entry)
        elif entry.is_file() and entry.suffix != ".py" and not entry.name.startswith("."):
            files.append(entry)
    return files


def _imports(tree: ast.AST) -> list[str]:
    """The package's modules that a tree imports, or names in a string as lazy registries do."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names.append(node.value.partition(":")[0])
    return sorted({n for n in names if n.startswith("worldchat.") and n.replace(".", "").isidentifier()})
