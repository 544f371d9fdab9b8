"""The lines that gave no row: their commonest shapes, and a warning when many may hold chat or events."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from worldchat.logs.cells import as_text, blank, flags
from worldchat.logs.formats.display_names import LABEL
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.logs.redaction import redact
from worldchat.names import NameFinder

_WORDS = 7
# What a log says only once or twice may be anyone's secret, and is no candidate for a pattern anyway.
_FEWEST = 3
_MOST_LINES = 20_000
_TAG = re.compile(r'"(?:[^"]|"[^ ])*?<-?\d+><[^<>]*><[^<>]*>[^" ]*"')  # A player in a Source log.
_NUMBER = re.compile(r"(?<![^\W\d])(?:(?<!\w)-)?\d+(?:[.,]\d+)?")
_BEFORE_TEXT = re.compile(r"PLAYER(?:[\])>*]*:|>| +[^\w\s\[({<]{1,3}| says?,?)(?= +\S)")
# The shape of a line in which a player speaks, unlike one about them such as "Got state of PLAYER: ...".
SPOKEN = re.compile(r"^(?!.*\w [a-z]+ PLAYER).*PLAYER(?:[^\w,]+| says?,?) \.\.\.$")
_MOST_OF_BATCH, _MOST_KEPT, _MOST_SHAPES = 300, 2000, 5
_LIKE_CHAT = re.compile(
    r'(?:^|[\s\]])<[^<>=/\s][^<>=/]{0,40}> +[^\s<\[]|>" say|\w (?:says|tells [\w: ]{1,20}),? [\'"]'
)
# Programs write so too, so these count only where they are a good part of what is skipped.
_MAY_BE_CHAT = re.compile(
    r"(?:^|[\s\]])(?!(?<=[a-z] )[a-z])([^\W\d]\w+)(?: ?\[[^\]]*\])? ?(?::|>>?|[»›|~])"
    r"\s+[^\W\d]+(?:[ ,']+[^\W\d]+|\W*$)"
)
_GOOD_PART = 0.3
# So many lines draw a warning, if they are this share of the rows that were read. The second is for chat alone.
_MANY = ((5, 0.2), (20, 0.005))


class SkippedLine(NamedTuple):
    text: str
    weight: float
    """The number of lines that it stands for."""
    number: int
    chatty: bool


class Shape(NamedTuple):
    shape: str
    """A line's first words, with PLAYER for each name and N for each number. `...` stands for the rest."""
    lines: int
    example: str
    """Without addresses, account ids and the arguments of commands."""
    chatty: bool = False


def shape_of(line: str, players: NameFinder) -> str:
    line = _NUMBER.sub("N", players.replace(_TAG.sub("PLAYER", line), lambda _: "PLAYER", any_case=False))
    said = _BEFORE_TEXT.search(line)
    words = line[: said.end() if said else None].split()
    return " ".join(words[:_WORDS]) + " ..." * (bool(said) or len(words) > _WORDS)


def commonest_shapes(files: Sequence[LogFile], most: int) -> list[Shape]:
    """Of logs that were read into memory, whose files hold a sample of their skipped lines. Those that look
    like chat, or name a player in a way that the reader does not know, come first."""
    lines = [line for file in files for line in file.skipped_lines]
    stride = len(lines) // _MOST_LINES + 1
    players = NameFinder({name for file in files for name in names_in(file.facts)})
    shapes = shapes_of(((line, weight * stride) for line, weight in lines[::stride]), players)
    found = (entry for file in files for entry in file.facts.get("suspects", ()))
    chatty = {shape_of(text, players): is_chatty for is_chatty, *_, text in found}
    shapes = [shape._replace(chatty=chatty.get(shape.shape, False)) for shape in shapes]
    return sorted(shapes, key=lambda shape: (not shape.chatty, shape.shape not in chatty))[:most]


def shapes_of(lines: Iterable[tuple[str, float]], players: NameFinder) -> list[Shape]:
    """From lines, each with the number of lines that it stands for. The commonest comes first."""
    alike = defaultdict(list)
    for line, weight in lines:
        alike[shape_of(line, players)].append((line, weight))
    common = {shape: own for shape, own in alike.items() if shape and len(own) >= _FEWEST}
    shapes = [
        Shape(shape, round(sum(weight for _, weight in own)), own[0][0]) for shape, own in common.items()
    ]
    return sorted(shapes, key=lambda shape: (-shape.lines, shape.shape))


def names_in(facts: dict[str, Any]) -> set[str]:
    """All names that a file has shown, in its rows or elsewhere."""
    sighted = (name for _, own, _, former, *_ in facts.get("sightings", ()) for name in (own, former) if name)
    return {*facts.get("names", ()), *facts.get("players", ()), *sighted}


def sampled(sample: list[SkippedLine], batch: Batch, unused: np.ndarray, routine: bool) -> list[SkippedLine]:
    """Adds some of the batch's `unused` lines, redacted: those that are routine, or the others."""
    if batch.lines is None or not unused.any():
        return sample
    about = {"body": batch.lines.text} | dict.fromkeys(("routine", "chatty"), pa.repeat(False, len(unused)))
    about |= zip(batch.context.column_names, batch.context.columns, strict=True) if batch.context else ()
    bodies, chatty = as_text(about["body"]), flags(about["chatty"])
    if not len(rows := np.flatnonzero(unused & (flags(about["routine"]) == routine) & ~blank(bodies))):
        return sample
    chosen = np.sort(np.random.default_rng(0).choice(rows, min(len(rows), _MOST_OF_BATCH), False))
    texts = redact(batch.conceal(bodies.take(chosen)) if batch.conceal else bodies.take(chosen)).to_pylist()
    for row, text in zip(chosen.tolist(), texts, strict=True):
        sample.append(SkippedLine(text, len(rows) / len(chosen), batch.lines.first + row, bool(chatty[row])))
    if len(sample) <= _MOST_KEPT:
        return sample
    # The sample is kept small. Of two neighbours in weight, one stands for both.
    ordered = sorted(sample, key=lambda line: line.weight)
    light, heavy = ordered[: _MOST_KEPT // 2], ordered[_MOST_KEPT // 2 :]
    pairs = zip(light[::2], light[1::2], strict=True)
    return heavy + [other._replace(weight=one.weight + other.weight) for one, other in pairs]


def suspects(sample: Sequence[SkippedLine], facts: dict[str, Any]) -> list[tuple[bool, str, float, int, str]]:
    """A file's skipped lines that look like chat or name a player: for each of their commonest shapes, whether it
    looks like chat, the number of lines, and the line number and text of one."""
    players = NameFinder(names_in(facts) if sample else ())
    texts = {line.text for line in sample}
    naming = {text for text in texts if players.may_start_in(text) and players.find(text, False)}
    maybe = [(found := _MAY_BE_CHAT.search(line.text)) and not LABEL.fullmatch(found[1]) for line in sample]
    often = sum(map(bool, maybe)) >= _GOOD_PART * len(sample)
    shapes: dict[tuple[bool, str], list[SkippedLine]] = defaultdict(list)
    for line, may_be in zip(sample, maybe, strict=True):
        chatty = line.chatty or _LIKE_CHAT.search(line.text) or (may_be and often)
        if chatty or line.text in naming:
            shape = shape_of(line.text, players)
            shapes[bool(chatty or SPOKEN.search(shape)), shape].append(line)
    entries = [
        (*key, sum(line.weight for line in own), own[0].number, own[0].text) for key, own in shapes.items()
    ]
    kept = []
    for chatty in (False, True):
        ranked = sorted((entry for entry in entries if entry[0] == chatty), key=lambda entry: -entry[2])
        rest = sum(entry[2] for entry in ranked[_MOST_SHAPES:])
        kept += ranked[:_MOST_SHAPES] + [(chatty, "", rest, 0, "")] * bool(rest)
    return kept


def skipped_warnings(files: Sequence[LogFile], quote: bool) -> Iterator[str]:
    """For each format in which many skipped lines may hold chat, or very many may hold events."""
    for name, chatty in product(dict.fromkeys(file.account.format for file in files), (True, False)):
        own = [file for file in files if file.account.format == name]
        weights: dict[str, float] = defaultdict(float)
        examples: dict[str, str] = {}
        found = ((file.account.file, entry) for file in own for entry in file.facts.get("suspects", ()))
        for path, (is_chatty, shape, weight, number, text) in found:
            if is_chatty == chatty:
                weights[shape] += weight
                examples.setdefault(shape, f"{path}, line {number}" + f": {text[:160]!r}" * quote)
        lines = round(sum(weights.values()))
        rows = sum(file.account.messages + file.account.events for file in own)
        if any(lines >= fewest and lines >= share * rows for fewest, share in _MANY[: 1 + chatty]):
            yield (
                f"About {lines:,} skipped lines {'look like chat' if chatty else 'name a player'}, such as "
                f"{examples[max(filter(None, weights), key=weights.__getitem__)]}. If they matter, describe them "
                "in `input.patterns`. `worldchat init` shows the commonest."
            )
