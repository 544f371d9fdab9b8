"""The whole survey: read the logs, describe them, and choose settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from worldchat.corpus.encoding import MESSAGE_COLUMNS, encode_events, encode_messages
from worldchat.errors import WorldchatError
from worldchat.logs.normalising import Normalised
from worldchat.survey import findings
from worldchat.survey.choices import Choices, choose
from worldchat.survey.config_text import config_text
from worldchat.survey.inputs import in_one_world, load, sort_inputs, unread_lines
from worldchat.survey.shapes import unread_shapes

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
    if not inputs.get("pseudonymise"):
        title = "Commonest shapes of skipped lines, which `input.patterns` can turn into chat or events:"
        report += findings.listing(title, findings.skipped_shapes(logs, messages))
    report += ["", *_remarks(logs), *_plan(choices, bool(len(events)))]
    config = config_text(
        inputs, results, choices, [text for text, *_ in repeated], findings.lacks_spaces(sample)
    )
    return Advice("\n".join(report), config)


def _read(inputs: dict[str, Any], results: str) -> tuple[dict[str, Any], Normalised]:
    if "chat" not in inputs:
        raise WorldchatError("These logs hold only events. Name the chat too.")
    try:
        logs = load(inputs, results)
    except WorldchatError as error:
        shapes = unread_shapes(unread_lines(inputs, results), findings.SHOWN)
        listing = findings.listing("The commonest shapes of the unread lines:", shapes)
        hints = [*listing[1:], _EXAMPLE] if listing and "input.patterns" in str(error) else []
        raise WorldchatError("\n".join([str(error), *hints])) from None
    if not logs.parts:
        title = "The commonest shapes of the skipped lines:"
        shapes = unread_shapes(
            [line for file in logs.files[:20] for line, _ in file.skipped_lines], findings.SHOWN
        )
        cure = "If chat is in them, describe its lines in `input.patterns` or its headers in `input.columns`."
        raise WorldchatError("\n".join([*_remarks(logs), cure, *findings.listing(title, shapes)[1:]]))
    if joined := in_one_world(inputs, logs):
        return joined, load(joined, results)
    return inputs, logs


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
        lines.append(f"Nothing to detect, since {reason}. Conversations and players need none.")
    if choices.passed_over:
        lines.append(f"Not to detect: {findings.excerpt(', '.join(choices.passed_over), 300)}.")
    return lines
