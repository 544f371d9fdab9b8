"""A user's own function, named in the config as `module:function`. Nothing but the config may name one."""

import ast
import hashlib
import importlib.util
import logging
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from worldchat.errors import WorldchatError

_NAME = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*")
_STANDARD_LIBRARY = Path(ast.__file__).parent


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
    except (Exception, SystemExit) as error:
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
    """The module's file, and those of the user's that it imports, directly or not."""
    module = name.partition(":")[0]
    top = module.partition(".")[0]
    if _spec(top) is None:
        raise WorldchatError(f"`{name}`: there is no {top}.py in {Path.cwd()}, and no such installed module.")
    if Path(f"{top}.py").exists() and not _folders_of(top):
        raise WorldchatError(f"`{name}`: an installed module is also called {top}. Rename your {top}.py.")
    found: dict[Path, ast.Module] = {}
    waiting = [module]
    while waiting:
        parts = waiting.pop().split(".")
        waiting += [".".join(parts[:-1])] if parts[1:] else []
        for folder in _folders_of(parts[0]):
            place = folder.joinpath(*parts)
            for path in (place.with_suffix(".py"), place / "__init__.py"):
                if path.is_file() and path not in found:
                    found[path] = _parse(path)
                    waiting += _imported(found[path], path.parent.relative_to(folder).parts)
    return found


def _spec(top: str) -> ModuleSpec | None:
    """Where a job would find it. An editable install may be known only to a finder of its own."""
    return PathFinder.find_spec(top, [*sys.path, str(Path.cwd())]) or importlib.util.find_spec(top)


def _folders_of(top: str) -> list[Path]:
    """Those that hold one of the user's modules. None for a dependency, whose upgrade reruns nothing."""
    if top in (*sys.builtin_module_names, "worldchat", "__main__") or (spec := _spec(top)) is None:
        return []
    # A package without __init__.py, such as src, may lie in several.
    folders = [Path(own).absolute().parent for own in spec.submodule_search_locations or [spec.origin or ""]]
    return [
        folder
        for folder in folders
        if folder.name not in ("site-packages", "dist-packages")
        and not folder.is_relative_to(_STANDARD_LIBRARY)
    ]


def _parse(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise WorldchatError(f"{path}, line {error.lineno}: SyntaxError: {error.msg}") from None


def _imported(tree: ast.Module, package: tuple[str, ...]) -> Iterator[str]:
    """Full names. Those of a `from` may turn out to be no modules."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            yield from (".".join(filter(None, [*start, node.module, alias.name])) for alias in node.names)


def _definition(name: str) -> str:
    """Where the function stands, for an error in a library's code that it only set up."""
    module, _, function = name.partition(":")
    for path, tree in _sources(name).items():
        for node in tree.body:
            if getattr(node, "name", None) == function:
                return f"{path}, line {node.lineno}"
    return module
