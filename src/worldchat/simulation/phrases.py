"""Reads the phrase files beside this module. scripts/README.md describes their notation."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

_FOLDER = Path(__file__).parent
_CHOICE = re.compile(r"\[([^][]*)\]")
_SLOT = re.compile(r"\{(\w+)\}")

Exchange = list[tuple[str, str]]
"""A few turns that belong together: who speaks (A, B or C), and the pattern of their line."""


@dataclass(frozen=True)
class Beat:
    exchanges: list[Exchange]
    times: tuple[int, int]
    """The fewest and the most exchanges to play."""


@dataclass(frozen=True)
class Script:
    activity: str
    roles: list[str]
    """The role of A, and that of everyone else."""
    share: float
    cast: tuple[int, int]
    channels: dict[str, float]
    in_town: float
    beats: dict[str, Beat]


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _exchanges(lines: str) -> list[Exchange]:
    return [[(turn[0], turn[3:]) for turn in line.split(" / ")] for line in lines.strip().splitlines()]


@cache
def word_lists() -> dict[str, list[str]]:
    return {name: re.split(r",\s+", words.strip()) for name, words in _read(_FOLDER / "words.toml").items()}


@cache
def lands() -> dict[str, dict[str, Any]]:
    """Each terrain's own word lists, and under `talk` its own exchanges."""
    return {
        land: {key: _exchanges(text) if key == "talk" else text.split(", ") for key, text in lists.items()}
        for land, lists in _read(_FOLDER / "lands.toml").items()
    }


@cache
def scripts() -> dict[str, Script]:
    return {path.stem: _script(_read(path)) for path in sorted((_FOLDER / "scripts").glob("*.toml"))}


def _script(fields: dict[str, Any]) -> Script:
    beats = {
        name: Beat(_exchanges(beat["lines"]), tuple(beat.get("times", (1, 1))))
        for name, beat in fields["beats"].items()
    }
    fields.update(cast=tuple(fields["cast"]), beats=beats)
    return Script(**fields)


def expand(pattern: str, fill: Callable[[str], str], random: Random) -> str:
    """Picks one side of each [this|that], and fills each {slot}."""
    if "[" in pattern:
        pattern = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), pattern)
    if "{" in pattern:
        pattern = _SLOT.sub(lambda slot: fill(slot[1]), pattern)
    return " ".join(pattern.split())
