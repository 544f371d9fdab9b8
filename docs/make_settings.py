"""Writes docs/settings.md from the settings' own definitions: PYTHONPATH=src python docs/make_settings.py"""

import ast
import inspect
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from worldchat.config.settings import Settings, section_in

HEAD = """# Settings

Your config holds only what differs from `config.yaml`. Mappings merge with the defaults and lists replace them. A
duration is a number with `s`, `min`, `h` or `d`. Relative paths count from the working directory. An unknown key or a
wrong value stops the run before any job. `[]` marks the keys of a list's entries, and defaults are in brackets.

<!-- Written by docs/make_settings.py from src/worldchat/config/. Edit those. -->
"""


def rows(section: type[BaseModel], prefix: str, seen: dict[type, str]) -> Iterator[str]:
    for name in section.model_fields:
        yield from rows_of_key(section, name, prefix, seen)


def rows_of_key(section: type[BaseModel], name: str, prefix: str, seen: dict[type, str]) -> Iterator[str]:
    field, key = section.model_fields[name], prefix + name
    inner, plain = section_in(field.annotation), not isinstance(field.default, BaseModel)
    about = " ".join(docstrings(section).get(name, "").split())
    if plain and not about:
        raise ValueError(f"{key} has no docstring")
    if inner in seen:
        about += f" Its keys are those of `{seen[inner]}`."
    if about:
        default = "required" if field.is_required() else _spelt(field.default) if plain else ""
        yield f"- `{key}`{f' ({default})' * bool(default)}: {about}"
    if inner and inner not in seen:
        seen[inner] = key + "[]" * isinstance(field.default, list)
        yield from rows(inner, seen[inner] + ".", seen)


def docstrings(section: type[BaseModel]) -> dict[str, str]:
    """Pydantic could read these itself, but would do so at every start of the workflow."""
    body = ast.parse(inspect.getsource(section)).body[0].body
    pairs = itertools.pairwise(body)
    return {
        a.target.id: b.value.value
        for a, b in pairs
        if isinstance(a, ast.AnnAssign) and isinstance(b, ast.Expr)
    }


def _spelt(default: object) -> str:
    if default is None or (isinstance(default, list) and (not default or isinstance(default[0], BaseModel))):
        return ""
    return "`" + json.dumps(to_jsonable_python(default)).replace('"', "") + "`"


def page() -> str:
    parts: dict[str, list[str]] = {"General": []}
    seen: dict[type, str] = {}
    for name, field in Settings.model_fields.items():
        title = f"`{name}`" if section_in(field.annotation) else "General"
        parts.setdefault(title, []).extend(rows_of_key(Settings, name, "", seen))
    return HEAD + "".join(f"\n## {title}\n\n" + "\n".join(own) + "\n" for title, own in parts.items())


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
