"""The whole survey: read the logs, say in words what they hold, and choose settings."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.encoder import DEFAULT_ENCODER
from worldchat.corpus.encoding import MESSAGE_COLUMNS, encode_events, encode_messages
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages, usual_range
from worldchat.errors import WorldchatError
from worldchat.logs.normalising import Normalised
from worldchat.logs.parsing import UNKNOWN
from worldchat.logs.redaction import redact
from worldchat.logs.skipped import Shape, commonest_shapes, shapes_of
from worldchat.names import NameFinder
from worldchat.survey import patterns
from worldchat.survey.choices import Choices, choose
from worldchat.survey.config_text import config_text, inline, opening
from worldchat.survey.inputs import in_one_world, load, sort_inputs, unread_lines
from worldchat.times import to_text
from worldchat.wording import UNSPACED, counted, printable

_EXAMPLE = r"""For `2021-03-01 19:00:05 <Mira> hello`, for example:
input:
  patterns: ['^(?P<time>\S+ \S+) <(?P<speaker>[^>]+)> (?P<text>.*)']"""
SHOWN = 6
_SHAPES_SEARCHED = 1000
# Minecraft writes these by the thousand, and they would crowd a plugin's lines out of the list.
_BOOKKEEPING = re.compile(r"moved (?:too|wrongly)|^UUID of|issued server command|^\[PLAYER:$")
_LEFT_OUT = {"skipped": "skipped", "empty": "empty", "duplicates": "in two files", "rejected": "unreadable"}
_WORDS = re.compile(r"(?:[^\W\d]\w*[ ']?)+")
_TEXTS = 1_000_000
# Everyone says "ok" and "like this?". What is longer, or one player's own, is a key binding or a bot.
_SHORTEST_PHRASE, _SHORTEST_COMMON_PHRASE = 6, 16


class Advice(NamedTuple):
    report: str
    config: str


def advise(paths: Sequence[str], given: dict[str, Any], results: str) -> Advice:
    """`given` holds the settings of `input` that the user has already made."""
    inputs, logs = _read(sort_inputs(paths, given, results), results)
    if not len(logs.chat):
        return _without_chat(inputs, logs, results)
    messages = encode_messages([logs.chat.select(MESSAGE_COLUMNS)])
    events = encode_events(logs.events, messages)
    timezone = inputs.get("timezone", "UTC")
    has_dimensions = any(file.account.format == "coreprotect" for file in logs.files)
    choices = choose(messages, events, timezone, one_map=not has_dimensions)
    # All messages, or an even share of a great many.
    sample = logs.chat.select(["speaker", "text"])[:: len(logs.chat) // _TEXTS + 1]
    repeated = repeated_texts(sample, len(messages))

    report = overview(logs, messages, events, timezone)
    texts = [(f"{excerpt(text)}  (by {counted(by, 'player')})", count) for text, count, by in repeated]
    report += listing("Much-repeated texts, which `input.ignore_text` can skip:", texts)
    offers = _offers(logs, inputs)
    report += _skipped(offers)
    report += ["", *_remarks(logs), *_plan(choices, bool(len(events)))]
    offered = [pattern for _, pattern in offers if pattern]
    first_lines = opening(inputs, results, [text for text, *_ in repeated], offered)
    config = config_text(first_lines, choices, lacks_spaces(sample))
    return Advice("\n".join(report), config)


def _read(inputs: dict[str, Any], results: str) -> tuple[dict[str, Any], Normalised]:
    if "chat" not in inputs:
        raise WorldchatError("These logs hold only events. Name the chat too.")
    try:
        logs = load(inputs, results)
    except WorldchatError as error:
        unread = unread_lines(inputs, results) if "input.patterns" in str(error) else []
        raise WorldchatError("\n".join([str(error), *_unread(unread)])) from None
    if logs.total("messages") and (joined := in_one_world(inputs, logs)):
        return joined, load(joined, results)
    return inputs, logs


def _without_chat(inputs: dict[str, Any], logs: Normalised, results: str) -> Advice:
    if all(file.account.format in ("patterns", UNKNOWN) for file in logs.files) or inputs.get("pseudonymise"):
        shown = _unread([line for file in logs.files[:20] for line, _ in file.skipped_lines])
    else:
        shown = _skipped(_offers(logs, inputs))
    found = f"These logs hold {counted(len(logs.events), 'event')} but no chat that worldchat reads."
    cure = (
        "Name the logs that hold the chat too. If it is in these, describe its lines in `input.patterns` or "
        "its headers in `input.columns`."
    )
    lines = [cure, *shown, "", *_remarks(logs)]
    if not len(logs.events):
        raise WorldchatError("\n".join([f"{found} No config was written.", *lines]))
    found += " A run will tell only who played and what was logged."
    return Advice("\n".join([found, *lines]), "\n".join(opening(inputs, results, [], [])) + "\n")


def _offers(logs: Normalised, inputs: dict[str, Any]) -> list[tuple[Shape, dict[str, Any] | None]]:
    """The shapes of skipped lines that name a player or look like chat, each with a pattern that would read it.
    The others are a server talking to itself, as when it starts."""
    # Skipped lines may name players who are in no table, and so have no pseudonym.
    shapes = [] if inputs.get("pseudonymise") else commonest_shapes(logs.files, _SHAPES_SEARCHED)
    shapes = [found for found in shapes if "PLAYER" in found.shape or found.chatty]
    shapes = [found for found in shapes if not _BOOKKEEPING.search(found.shape)]
    # In the user's own format a pattern has to read the stamp too.
    stamped = not any(file.account.format == "patterns" for file in logs.files)
    return [(found, patterns.for_shape(found, stamped)) for found in shapes[:SHOWN]]


def _skipped(offers: list[tuple[Shape, dict[str, Any] | None]]) -> list[str]:
    lines = ["", "Commonest shapes of skipped lines, each with an example and an entry for `input.patterns`:"]
    for found, pattern in offers:
        lines.append(f"{found.lines:>9,}  {excerpt(found.shape, 100)}")
        lines.append(f"{'':11}e.g. {excerpt(found.example, 100)}")
        lines += [f"{'':11}- {inline(pattern)}"] if pattern else []
    return lines if offers else []


def _unread(lines: list[str]) -> list[str]:
    """For a format whose players are not known, so that every word is masked."""
    shown = redact(pa.array(lines, pa.string())).to_pylist()
    masked = (_WORDS.sub("WORDS ", line).replace(" >", ">").replace(" :", ":") for line in shown)
    commonest = shapes_of(((line, 1) for line in masked), NameFinder())[:SHOWN]
    shapes = listing("The commonest shapes of the unread lines:", [found[:2] for found in commonest])[1:]
    if pattern := patterns.for_unknown_lines(lines):
        entry = f"input:\n  patterns: {inline([pattern])}"
        return [*shapes, "This reads those that look like chat:", entry]
    return [*shapes, _EXAMPLE] if shapes else []


def _remarks(logs: Normalised) -> list[str]:
    lines = []
    for kind, remarks in (("Note", logs.notes), ("Warning", logs.warnings)):
        lines += [f"{kind}: {excerpt(remark, 500)}" for remark in remarks[:SHOWN]]
        if (more := len(remarks) - SHOWN) > 0:
            lines.append(f"{kind}: and {more:,} more.")
    return lines


def _plan(choices: Choices, has_events: bool) -> list[str]:
    lines = []
    if choices.activities:
        lines.append(f"To detect: {', '.join(activity.settings['name'] for activity in choices.activities)}.")
    else:
        reason = "no type of event suits detection" if has_events else "there are no events"
        lines.append(
            f"No model will be trained, since {reason}. Incidents, conversations and players need none."
        )
    lines.append(
        f"To find from model-written example lines: {', '.join(choices.described).replace('_', ' ')}. The first run "
        f"downloads the sentence encoder {DEFAULT_ENCODER} (23 MB) from huggingface.co. No chat is sent."
    )
    if choices.passed_over:
        lines.append(f"Not to detect: {excerpt(', '.join(choices.passed_over), 300)}.")
    return lines


def excerpt(text: str, longest: int = 70) -> str:
    text = printable(text)
    return text if len(text) <= longest else text[: longest - 3] + "..."


def lacks_spaces(sample: pa.Table) -> bool:
    """Whether much of the chat is in a script that does not part its words."""
    return bool(pc.mean(pc.match_substring_regex(sample["text"], f"[{UNSPACED}]")).as_py() > 0.2)


def repeated_texts(sample: pa.Table, messages: int) -> list[tuple[str, int, int]]:
    """Each with how often it is said, and by how many."""
    long = sample.filter(pc.greater_equal(pc.utf8_length(sample["text"]), _SHORTEST_PHRASE))
    counts = long.group_by("text").aggregate([("speaker", "count"), ("speaker", "count_distinct")])
    counts = counts.filter(pc.field("speaker_count") >= max(8, len(sample) / 2000))
    is_long = pc.utf8_length(pc.field("text")) >= _SHORTEST_COMMON_PHRASE
    counts = counts.filter(is_long | (pc.field("speaker_count_distinct") == 1))
    counts = counts.sort_by([("speaker_count", "descending"), ("text", "ascending")]).slice(0, SHOWN)
    return [
        (row["text"], round(row["speaker_count"] * messages / len(sample)), row["speaker_count_distinct"])
        for row in counts.to_pylist()
    ]


def overview(logs: Normalised, messages: Messages, events: Events, timezone: str) -> list[str]:
    formats = Counter(file.account.format for file in logs.files)
    first, last = (to_text(time, timezone)[:16] for time in usual_range(messages.time, events.time))
    busiest = _commonest(messages.speaker, messages.speakers, 3)
    placed = np.flatnonzero(np.isfinite(messages.x))
    places = "none in the chat"
    if len(placed):
        x, y = messages.x[placed], messages.y[placed]
        places = f"x {x.min():g} to {x.max():g}, y {y.min():g} to {y.max():g}"
        places += f", on {len(placed) / len(messages):.0%} of the messages"
    if len(events):
        places += f"; on {np.isfinite(events.x).mean():.0%} of the events"
    totals = {name: logs.total(name) for name in _LEFT_OUT}
    rows = {
        "Formats": ", ".join(f"{name} ({counted(count, 'file')})" for name, count in formats.most_common()),
        "Dates": f"{first} to {last} ({timezone})",
        "Chat": f"{counted(len(messages), 'message')} in {counted(len(messages.worlds), 'world')}",
        "Players": f"{len(messages.speakers):,} who speak, most of all {busiest}",
        "Events": _commonest(events.type, events.types, 12) or "none",
        "Coordinates": places,
        "Left out": ", ".join(f"{count:,} {_LEFT_OUT[name]}" for name, count in totals.items() if count),
    }
    return [f"{name + ':':<13}{value}" for name, value in rows.items() if value]


def _commonest(numbers: np.ndarray, names: list[str], most: int) -> str:
    counts = np.bincount(numbers.astype(np.int64), minlength=len(names))
    order = np.argsort(-counts, kind="stable")[:most]
    return ", ".join(f"{excerpt(names[number], 30)} ({counts[number]:,})" for number in order)


def listing(title: str, rows: list[tuple[str, int]]) -> list[str]:
    return ["", title, *(f"{count:>9,}  {excerpt(text, 100)}" for text, count in rows)] if rows else []
