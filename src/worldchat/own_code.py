"""A user's own function, named in the config as `module:function`. Nothing but the config may name one."""

import ast
import hashlib
import importlib.machinery
import importlib.util
import logging
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from worldchat.errors import WorldchatError

_NAME = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*")


def is_own(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def load_own(name: str) -> Callable[..., Any]:
    """The module is looked for in the working folder too."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    with blaming(name):
        function: Callable[..., Any] = pkgutil.resolve_name(name)
    return function


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turns an error into a message with the last of the user's own lines that led to it."""
    try:
        yield
    except WorldchatError:
        raise
    except Exception as error:
        logging.getLogger("worldchat").info("".join(traceback.format_exception(error)))
        own = {str(path) for path in _sources(name)}
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in own]
        place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else _definition(name)
        raise WorldchatError(f"{place} (`{name}`): {type(error).__name__}: {error}") from error


def digest_of(name: str) -> str:
    """Changes with the module's code and with that of the user's modules that it imports. It runs none of it."""
    trees = [ast.dump(tree) for tree in _sources(name).values()]
    return hashlib.sha256(repr(trees).encode()).hexdigest()[:16]


def _sources(name: str) -> dict[Path, ast.Module]:
    top = re.split("[.:]", name)[0]
    spec = importlib.util.find_spec(top) or importlib.machinery.PathFinder.find_spec(top, [str(Path.cwd())])
    if spec is None:
        raise WorldchatError(f"`{name}`: there is no {top}.py in {Path.cwd()}, and no such installed module.")
    folder = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""]))).absolute().parent
    if folder.name in ("site-packages", "dist-packages"):
        return {}  # As with any dependency, an upgrade reruns nothing.
    found: dict[Path, ast.Module] = {}
    waiting = [top]
    while waiting:
        module = folder / waiting.pop()
        for path in [*module.parent.glob(f"{module.name}.py"), *sorted(module.rglob("*.py"))]:
            if path not in found:
                found[path] = _parse(path)
                waiting += _imported(found[path])
    return found


def _parse(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise WorldchatError(f"{path}, line {error.lineno}: SyntaxError: {error.msg}") from None


def _imported(tree: ast.Module) -> list[str]:
    names = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module]
    return [name.partition(".")[0] for name in names]


def _definition(name: str) -> str:
    """Where the function stands, for an error in a library's code that it only set up."""
    module, _, function = name.partition(":")
    for path, tree in _sources(name).items():
        for node in tree.body:
            if getattr(node, "name", None) == function:
                return f"{path}, line {node.lineno}"
    return module
