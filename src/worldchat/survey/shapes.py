"""The commonest shapes of lines that gave no row, as candidates for `input.patterns`."""

import re
from collections import defaultdict
from collections.abc import Iterable

import pyarrow as pa

from worldchat.logs.formats.source.players import AFTER_NAME
from worldchat.logs.redaction import redact

_WORDS = 7
# What a log says only once or twice may be anyone's secret, and is no candidate anyway.
_FEWEST = 3
_TAG = re.compile(rf'"(?:[^"]|"[^ ])*?{AFTER_NAME}"')
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"(?<![^\W\d])(?:(?<!\w)-)?\d+(?:[.,]\d+)?")


def shape_of(line: str, players: set[str]) -> str:
    """A line's first words, with PLAYER for each name and N for each number."""
    line = _WORD.sub(lambda word: "PLAYER" if word[0] in players else word[0], _TAG.sub("PLAYER", line))
    words = _NUMBER.sub("N", line).split()
    return " ".join(words[:_WORDS]) + " ..." * (len(words) > _WORDS)


def commonest_shapes(
    lines: Iterable[tuple[str, float]], players: set[str], most: int
) -> list[tuple[str, int]]:
    """From redacted lines, each with the number of lines that it stands for."""
    weights: dict[str, list[float]] = defaultdict(list)
    for line, weight in lines:
        weights[shape_of(line, players)].append(weight)
    shapes = [(shape, round(sum(seen))) for shape, seen in weights.items() if shape and len(seen) >= _FEWEST]
    return sorted(shapes, key=lambda entry: (-entry[1], entry[0]))[:most]


def unread_shapes(lines: list[str], most: int) -> list[tuple[str, int]]:
    """The same for a format whose players are not known, so that every word is masked."""
    shown = redact(pa.array(lines, pa.string())).to_pylist()
    masked = (
        re.sub(r"(?:[^\W\d]\w*[ ']?)+", "WORDS ", line).replace(" >", ">").replace(" :", ":")
        for line in shown
    )
    return commonest_shapes(((line, 1) for line in masked), set(), most)
