"""The short, commented config that holds the choices."""

import json
from typing import Any

import yaml

from worldchat.corpus.encoder import DEFAULT_ENCODER
from worldchat.survey.choices import Choices
from worldchat.wording import printable


def inline(value: Any) -> str:
    """YAML on one line, with the quotes that it needs."""
    text = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**9)
    return text[1:-2] if text.count("\n") == 1 else json.dumps(value, default=str)


def opening(
    inputs: dict[str, Any], results: str, repeated: list[str], patterns: list[dict[str, Any]]
) -> list[str]:
    lines = [
        "# Written by `worldchat init`. It holds only what differs from the defaults; see docs/settings.md.",
        f"results: {inline(results)}",
        "input:",
    ]
    # The patterns come last, so that those on offer can follow them.
    for key, value in sorted(inputs.items(), key=lambda entry: entry[0] == "patterns"):
        if key == "patterns" and not value:
            continue
        if isinstance(value, list) and value:
            lines += [f"  {key}:", *(f"    - {inline(item)}" for item in value)]
        else:
            remark = "  # keeps the rows of logs that get pruned; back it up" * (key == "history")
            lines.append(f"  {key}: {inline(value)}{remark}")
    if patterns:
        lines.append(
            "  # These would read lines that are skipped now. Remove the # before those that you want."
        )
        lines += [] if inputs.get("patterns") else ["  # patterns:"]
        lines += [f"  #   - {inline(pattern)}" for pattern in patterns]
    if "timezone" not in inputs:
        lines.append(
            "  timezone: UTC  # of stamps without an offset; name the server's, such as Europe/Berlin"
        )
    plain = [text for text in repeated if text == printable(text) and len(text) <= 70 and text[0] != "/"]
    if (phrases := plain[:3]) and "ignore_text" not in inputs:
        lines.append(f"  # ignore_text: {inline(phrases)}  # often repeated; remove the first # to skip them")
    return lines


def _split(split: dict[str, Any]) -> list[str]:
    lines = ["", "# Models learn from earlier chat and are judged on later chat."]
    if split["test_from"] == "auto":
        lines.append("# There is too little yet to name a date. Run init again when there is more.")
    else:
        lines.append("# While these dates stay, adding logs trains nothing again.")
    if "folds" in split:
        lines.append("# The data is small, so each date in `folds` starts another test, and all are pooled.")
    return [*lines, "split:", *(f"  {key}: {inline(value)}" for key, value in split.items())]


def _detection(choices: Choices) -> list[str]:
    lines = [
        "",
        "# What to find. `sounds_like` names a built-in description, or lists lines of your own (docs/admin.md).",
        f"# For them the first run downloads the sentence encoder {DEFAULT_ENCODER} (23 MB). It reads English.",
        "activities:",
    ]
    for activity in choices.activities:
        share = f"{activity.near_chat:,} of {len(activity.events):,}"
        lines.append(f"  - {inline(activity.settings)}  # {share} near chat")
    lines += [
        f"  - {inline({'name': name, 'sounds_like': built_in})}"
        for name, built_in in choices.described.items()
    ]
    lines.append('  # - {name: watchwords, words: [xray, "free op"]}  # flags every line that holds one')
    if not choices.activities:
        lines += ["", "# No type of event has enough chat near it, so no model is trained on events."]
        return [*lines, "detection: {grids: []}", "forensics: {spans: []}"]
    lines += ["", "# Windows in which to look for them, small enough that not every one holds an event."]
    lines += ["detection:", "  grids:", *(f"    - {inline(grid)}" for grid in choices.grids)]
    if not choices.forensic_spans:
        return [*lines, "forensics: {spans: []}  # these events name no players"]
    return [*lines, "forensics:  # who took part", f"  spans: {inline(choices.forensic_spans)}"]


def config_text(opening_lines: list[str], choices: Choices, unspaced: bool) -> str:
    lines = [*opening_lines, *_split(choices.split)]
    if unspaced:
        lines += ["", "text: {tokeniser: chat}  # much of the chat has no spaces between its words"]
    lines += _detection(choices)
    if choices.map:
        lines += ["", "# In the logs' own units, scaled to how far their coordinates reach."]
        lines.append(f"map: {inline(choices.map)}")
    if scale := choices.scale:
        lines.append(f"conversations: {inline({'radius': scale.radius})}  # how far local chat carries")
    return "\n".join(lines) + "\n"
