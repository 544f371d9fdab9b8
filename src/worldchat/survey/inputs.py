"""From the paths that a user names to the `input` settings, with chat and events told apart."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from worldchat.config.inputs import Input
from worldchat.config.settings import check
from worldchat.logs.discovery import list_files
from worldchat.logs.formats.table import header_of
from worldchat.logs.normalising import Normalised, normalise
from worldchat.logs.parsing import UNKNOWN, detect_format, log_file
from worldchat.logs.tables import kinds_held, match_columns

_MOST_LISTED = 20


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 (links and globs stay as they are)


def sort_inputs(paths: Sequence[str], given: dict[str, Any], results: str) -> dict[str, Any]:
    """The `input` mapping. It keeps the settings that are `given`, and the entries for these paths."""
    rest = {key: value for key, value in given.items() if key not in ("chat", "events")}
    paths = list(dict.fromkeys(map(_absolute, paths)))
    if labelled := [path for path in paths if any(Path(path, "labels").glob("conversations.*"))]:
        rest = {"labels": str(Path(labelled[0], "labels"))} | rest
    lists: dict[str, list[Any]] = {"chat": [], "events": []}
    for role, entries in lists.items():
        for entry in getattr(check(Input, given), role):
            written = entry.model_dump(mode="json", exclude_defaults=True) | {"path": _absolute(entry.path)}
            if len(written) > 1 and any(Path(written["path"]).is_relative_to(path) for path in paths):
                entries.append(written)
    kept = {entry["path"] for entries in lists.values() for entry in entries}
    for path in (path for path in paths if path not in kept):
        settings = check(Input, rest | {"chat": path})
        columns = settings.columns.model_dump(exclude_defaults=True)
        logs = (log_file(file | {"role": "events"}, settings) for file in list_files(settings, [results]))
        headers = {log.listed["path"]: header_of(log) for log in logs}
        events = [file for file, header in headers.items() if _holds_only_events(file, header, columns)]
        if len(events) == len(headers):
            lists["events"].append(path)
            continue
        lists["chat"].append(path)
        if len(events) > _MOST_LISTED:
            # Most are known for what they are on either list, and need no line of their own.
            events = [file for file in events if not kinds_held(headers[file], "chat", columns)]
        lists["events"] += [file for file in events if file not in kept and file not in paths]
    return {role: entries for role, entries in lists.items() if entries} | rest


def _holds_only_events(path: str, header: list[str], columns: dict[str, Any]) -> bool:
    if not header or kinds_held(header, "events", columns) != ["events"]:
        return False
    as_chat, as_events = (match_columns(header, kind, columns) for kind in ("chat", "events"))
    # With a text or a speaker it may as well be chat that has a `type` column. Then its name decides.
    spoken = "text" in as_chat or ("speaker" in as_chat and as_chat["speaker"] not in as_events.values())
    is_named_so = "event" in Path(path).name.lower()
    return not spoken or kinds_held(header, "chat", columns) == ["events"] or is_named_so


def load(inputs: dict[str, Any], results: str) -> Normalised:
    settings = check(Input, inputs)
    return normalise(list_files(settings, [results]), settings)


def in_one_world(inputs: dict[str, Any], logs: Normalised) -> dict[str, Any] | None:
    """Where the chat is from one world and a table of events names none, or the reverse, they are the same."""
    chat = set(logs.chat["world"].unique().to_pylist())
    events = set(logs.events["world"].unique().to_pylist())
    worlds = (chat | events) - {None}
    if not inputs.get("events") or len(worlds) != 1 or len(chat) != 1 or events <= chat:
        return None
    role, world = "chat" if None in chat else "events", worlds.pop()
    entries = [entry if isinstance(entry, dict) else {"path": entry} for entry in inputs[role]]
    return inputs | {role: [entry | {"world": world} for entry in entries]}


def unread_lines(inputs: dict[str, Any], results: str) -> list[str]:
    """The first lines of the first files that are in no known format."""
    settings = check(Input, inputs)
    logs = (log_file(file, settings) for file in list_files(settings, [results])[:_MOST_LISTED])
    unknown = (log for log in logs if detect_format(log, "auto", False) == UNKNOWN)
    return [line for log in unknown for line in log.head.split("\n")]
