"""The whole survey: read the logs, describe them, and choose settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from worldchat.corpus.encoder import DEFAULT_ENCODER
from worldchat.corpus.encoding import MESSAGE_COLUMNS, encode_events, encode_messages
from worldchat.errors import WorldchatError
from worldchat.logs.normalising import Normalised
from worldchat.logs.parse.detection import UNKNOWN
from worldchat.logs.skipped import Shape
from worldchat.survey import findings, patterns
from worldchat.survey.choices import Choices, choose
from worldchat.survey.config_text import config_text, inline, opening
from worldchat.survey.inputs import in_one_world, load, sort_inputs, unread_lines
from worldchat.survey.starters import STARTERS

_EXAMPLE = r"""For `2021-03-01 19:00:05 <Mira> hello`, for example:
input:
  patterns: ['^(?P<time>\S+ \S+) <(?P<speaker>[^>]+)> (?P<text>.*)']"""


@dataclass(frozen=True)
class Advice:
    report: str
    config: str


def advise(paths: Sequence[str], given: dict[str, Any], results: str) -> Advice:
    """`given` holds the settings of `input` that the user has already made."""
    inputs, logs = _read(sort_inputs(paths, given, results), results)
    if not logs.parts:
        return _without_chat(inputs, logs, results)
    messages = encode_messages(part.read(MESSAGE_COLUMNS) for part in logs.parts)
    events = encode_events(logs.events, messages)
    timezone = inputs.get("timezone", "UTC")
    has_dimensions = any(file.account.format == "coreprotect" for file in logs.files)
    choices = choose(messages, events, timezone, one_map=not has_dimensions)
    sample = findings.sample_of(logs)
    repeated = findings.repeated_texts(sample, len(messages))

    report = findings.overview(logs, messages, events, timezone)
    report += findings.listing(
        "Much-repeated texts, which `input.ignore_text` can skip:",
        [(f"{findings.excerpt(text)}  (by {findings.counted(by, 'player')})", n) for text, n, by in repeated],
    )
    offers = _offers(logs, inputs)
    report += _skipped(offers)
    report += ["", *_remarks(logs), *_plan(choices, bool(len(events)))]
    config = config_text(
        inputs,
        results,
        choices,
        [text for text, *_ in repeated],
        findings.lacks_spaces(sample),
        [pattern for _, pattern in offers if pattern],
    )
    return Advice("\n".join(report), config)


def _read(inputs: dict[str, Any], results: str) -> tuple[dict[str, Any], Normalised]:
    if "chat" not in inputs:
        raise WorldchatError("These logs hold only events. Name the chat too.")
    try:
        logs = load(inputs, results)
    except WorldchatError as error:
        unread = unread_lines(inputs, results) if "input.patterns" in str(error) else []
        raise WorldchatError("\n".join([str(error), *_unread(unread)])) from None
    if logs.parts and (joined := in_one_world(inputs, logs)):
        return joined, load(joined, results)
    return inputs, logs


def _without_chat(inputs: dict[str, Any], logs: Normalised, results: str) -> Advice:
    if all(file.account.format in ("patterns", UNKNOWN) for file in logs.files) or inputs.get("pseudonymise"):
        shown = _unread([line for file in logs.files[:20] for line, _ in file.skipped_lines])
    else:
        shown = _skipped(_offers(logs, inputs))
    found = f"These logs hold {findings.counted(len(logs.events), 'event')} but no chat that worldchat reads."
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
    """Skipped lines may name players who are in no table, and so have no pseudonym."""
    shapes = [] if inputs.get("pseudonymise") else findings.skipped_shapes(logs)
    # In the user's own format a pattern has to read the stamp too.
    stamped = not any(file.account.format == "patterns" for file in logs.files)
    return [(found, patterns.for_shape(found, stamped)) for found in shapes]


def _skipped(offers: list[tuple[Shape, dict[str, Any] | None]]) -> list[str]:
    lines = ["", "Commonest shapes of skipped lines, each with an example and an entry for `input.patterns`:"]
    for found, pattern in offers:
        lines.append(f"{found.lines:>9,}  {findings.excerpt(found.shape, 100)}")
        lines.append(f"{'':11}e.g. {findings.excerpt(found.example, 100)}")
        lines += [f"{'':11}- {inline(pattern)}"] if pattern else []
    return lines if offers else []


def _unread(lines: list[str]) -> list[str]:
    listing = findings.listing("The commonest shapes of the unread lines:", findings.unread_shapes(lines))[1:]
    if pattern := patterns.for_unknown_lines(lines):
        return [
            *listing,
            "This reads those that look like chat:",
            "input:",
            f"  patterns: {inline([pattern])}",
        ]
    return [*listing, _EXAMPLE] if listing else []


def _remarks(logs: Normalised) -> list[str]:
    lines = []
    for kind, remarks in (("Note", logs.notes), ("Warning", logs.warnings)):
        lines += [f"{kind}: {findings.excerpt(remark, 500)}" for remark in remarks[: findings.SHOWN]]
        if (more := len(remarks) - findings.SHOWN) > 0:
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
        f"To find from model-written example lines: {', '.join(STARTERS).replace('_', ' ')}. For these the first run "
        f"downloads the sentence encoder {DEFAULT_ENCODER} (23 MB) from huggingface.co. No chat is sent."
    )
    if choices.passed_over:
        lines.append(f"Not to detect: {findings.excerpt(', '.join(choices.passed_over), 300)}.")
    return lines
