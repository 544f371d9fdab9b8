"""From a format file, a game's or the user's, to a format. `FORMAT` is that of `input.patterns` alone."""

import re
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import yaml

from worldchat.config.patterns import FormatFile, Pattern, SampledPattern
from worldchat.config.settings import check, read_config
from worldchat.errors import WorldchatError
from worldchat.logs.formats.clocks import head_lines, settle_dates
from worldchat.logs.formats.engine import LineReader, any_of
from worldchat.logs.formats.matching import fits
from worldchat.logs.formats.repeats import without_repeats
from worldchat.logs.log_file import HEAD, LogFile
from worldchat.logs.reader import Batch, Format, conform

GAMES = Path(__file__).with_name("games")


@cache
def game_file(name: str) -> FormatFile:
    # Every run reads them all to tell a file's format, and the parser in C takes a tenth of the time.
    values = yaml.load((GAMES / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
    return FormatFile.model_validate(values, context="built in")


def line_format(game: FormatFile, reader: type[LineReader] = LineReader, **steps: Any) -> Format:
    """`steps` replace those of a plain `Format`."""
    first_lines = [Pattern.model_construct(regex=game.detect)] if game.detect else game.stamps
    steps.setdefault("detect", partial(confidence, pattern=any_of(first_lines or game.patterns)))
    steps.setdefault("link_events", partial(without_repeats, seconds=game.repeats))
    steps.setdefault("settle", settle_dates)
    return Format(read=lambda log: reader(game, log).batches(), **steps)


def confidence(log: LogFile, pattern: str) -> float:
    """For `Format.detect`. A table may quote a few log lines, so a few lose against a table's header."""
    matched = max((fits(lines, pattern) for lines in head_lines(log.head)), key=lambda found: found.sum())
    return 0 if not matched.any() else 0.9 if matched[0] or matched.mean() > 0.8 else 0.6


@cache
def plain_game(name: str) -> Format:
    return line_format(game_file(name))


@cache
def users_format(name: str, digest: str) -> Format:
    """Checks the file and its samples, once for each `digest` of its content."""
    values = read_config(path := Path(name).expanduser())
    try:
        game = check(FormatFile, values)
        for number, pattern in enumerate(game.patterns):
            if pattern.sample and (fault := _sample_fault(pattern, line_format(game))):
                raise WorldchatError(f"Setting `patterns[{number}]`: {fault}")
    except WorldchatError as error:
        faults = str(error).replace("Setting ``: ", "").splitlines()
        located = (f"{path}{_line_of(fault, path)}: {fault}" for fault in faults)
        raise WorldchatError("\n".join(located)) from None
    return line_format(game)


def _line_of(fault: str, path: Path) -> str:
    named, document = re.search(r"`(\w+)(?:\[(\d+)\])?", fault), yaml.compose(path.read_bytes())
    if not named or not isinstance(document, yaml.MappingNode):
        return ""
    nodes = (node for key, node in document.value if key.value == named[1])
    nodes = (node.value[int(named[2])] if named[2] and node.id == "sequence" else node for node in nodes)
    return "".join(f", line {node.start_mark.line + 1}" for node in nodes)


def _sample_fault(pattern: SampledPattern, reader: Format) -> str | None:
    """What is wrong, if a pattern's sample does not give what it should."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "sample.log")).write_text(pattern.sample, encoding="utf-8")
        batches = list(reader.read(LogFile(path, encoding="utf-8")))
    tables = (conform(getattr(batch, kind), kind) for batch in batches for kind in ("chat", "events"))
    rows = [row for table in tables for row in table.to_pylist() if row["time"]]
    if pattern.skip:
        return "its sample gives a row. Put the pattern before the one that reads it." if rows else None
    faults = [_differences(row, pattern.gives) for row in rows]
    if not all(faults) or (pattern.states_day and not rows):
        return None
    cure = "Mend the pattern, its `gives` or the `stamp`. A line goes to the first pattern that fits it."
    return f"its sample gives {faults[-1] if faults else 'no row with a time'}. {cure}"


def _differences(row: dict[str, Any], wanted: dict[str, Any]) -> str:
    """YAML reads the text 12 as a number, and a time in quotes as a text."""
    unequal = [(name, row.get(name), value) for name, value in wanted.items() if row.get(name) != value]
    return "; ".join(
        f"{name} '{own}', not '{value}'" for name, own, value in unequal if str(own) != str(value)
    )


def _users_patterns(log: LogFile) -> list[SampledPattern]:
    return [p for p in map(SampledPattern.model_validate, log.patterns) if "time" in p.groups or p.states_day]


def _detect(log: LogFile) -> float:
    """A known format wins, and the patterns then add to it. A long file may begin with much noise."""
    if not (timed := [pattern for pattern in _users_patterns(log) if not pattern.states_day]):
        return 0
    return 0.5 if confidence(log, any_of(timed)) else 0.05 * (bool(log.head) and len(log.magic) == HEAD)


def _read(log: LogFile) -> Iterator[Batch]:
    if all(pattern.states_day for pattern in _users_patterns(log)):
        raise WorldchatError(
            f"{log.path}: the format `patterns` needs one in `input.patterns` with a group `time`."
        )
    return LineReader(FormatFile.model_construct(patterns=_users_patterns(log)), log).batches()


FORMAT = Format(_detect, _read, settle_dates)
