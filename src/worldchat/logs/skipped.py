"""The lines that gave no row: their commonest shapes, and a warning when many may hold chat or events."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from worldchat.logs.formats.source.players import AFTER_NAME
from worldchat.logs.names import NameFinder
from worldchat.logs.parse.cache import ParsedFile

_WORDS = 7
# What a log says only once or twice may be anyone's secret, and is no candidate for a pattern anyway.
_FEWEST = 3
_MOST_LINES = 20_000
_TAG = re.compile(rf'"(?:[^"]|"[^ ])*?{AFTER_NAME}[^" ]*"')
_NUMBER = re.compile(r"(?<![^\W\d])(?:(?<!\w)-)?\d+(?:[.,]\d+)?")
_BEFORE_TEXT = re.compile(r"PLAYER(?:[\])>*]*:|>| +[^\w\s\[({<]{1,3}| says?,?)(?= +\S)")


class Shape(NamedTuple):
    shape: str
    """A line's first words, with PLAYER for each name and N for each number. `...` stands for the rest."""
    lines: int
    example: str
    """Without addresses, account ids and the arguments of commands."""


def shape_of(line: str, players: NameFinder) -> str:
    line = _NUMBER.sub("N", players.replace(_TAG.sub("PLAYER", line), lambda _: "PLAYER", any_case=False))
    said = _BEFORE_TEXT.search(line)
    words = line[: said.end() if said else None].split()
    return " ".join(words[:_WORDS]) + " ..." * (bool(said) or len(words) > _WORDS)


def commonest_shapes(files: Sequence[ParsedFile], most: int) -> list[Shape]:
    """Of logs that were read into memory, whose files hold a sample of their skipped lines."""
    lines = [line for file in files for line in file.skipped_lines]
    stride = len(lines) // _MOST_LINES + 1
    players = NameFinder({name for file in files for name in names_in(file.facts)})
    return shapes_of(((line, weight * stride) for line, weight in lines[::stride]), players)[:most]


def shapes_of(lines: Iterable[tuple[str, float]], players: NameFinder) -> list[Shape]:
    """From lines, each with the number of lines that it stands for. The commonest comes first."""
    seen: Counter[str] = Counter()
    weights: dict[str, float] = {}
    examples: dict[str, str] = {}
    for line, weight in lines:
        shape = shape_of(line, players)
        seen[shape] += 1
        weights[shape] = weights.get(shape, 0) + weight
        examples.setdefault(shape, line)
    shapes = [Shape(s, round(weights[s]), examples[s]) for s in seen if s and seen[s] >= _FEWEST]
    return sorted(shapes, key=lambda shape: (-shape.lines, shape.shape))


def names_in(facts: dict[str, Any]) -> set[str]:
    """All names that a file has shown, in its rows or elsewhere."""
    sighted = (name for _, own, _, former, *_ in facts.get("sightings", ()) for name in (own, former) if name)
    return {*facts.get("names", ()), *facts.get("players", ()), *sighted}
