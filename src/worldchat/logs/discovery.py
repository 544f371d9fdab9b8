"""From the user's files, folders and globs to a list of files. It runs at every start, so it opens no log."""

import fnmatch
import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from worldchat.config.inputs import Entry, Input
from worldchat.errors import WorldchatError
from worldchat.logs.formats import FORMATS, format_digest
from worldchat.logs.pseudonyms import decrypt, secret_file
from worldchat.results.files import check_version

HISTORY_INDEX = "worldchat-history.json"
# What a server's folder holds by the gigabyte, and is never a log.
_NEVER_LOGS = re.compile(
    r"\.(jar|class|exe|dll|so|mca|mcr|mcc|nbt|dat|dat_old|db-wal|duckdb\.wal|db-shm|db-journal|lock|dem|bsp|vpk|nav"
    r"|png|jpe?g|gif|webp|svg|mp[34]|ogg|wav|webm|pdf|ya?ml|toml|properties|cfg|ini|md)$"
    # CoreProtect's database.db is a log.
    r"|^(?!database|.*core.?protect).*\.(db|sqlite|duckdb)$",
    re.IGNORECASE,
)
# Minecraft names a player's files by the account's id, which must stay out of the results.
_PLAYER_FILE = re.compile(
    r"/(?:stats|advancements|players?|player_?data|userdata|users)/[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\.\w+$",
    re.IGNORECASE,
)
# What people posted, which DiscordChatExporter saves beside an export.
_ATTACHMENTS = re.compile(r"\.(?:json|csv|html|txt)_Files/")
# Mods and packs hold thousands of these.
_IN_PACK = re.compile(r"assets/.*\.json$|data/\w+/(advancement|recipe|loot_table|predicate|tag|worldgen)s?/")
_HIDDEN = (".", "~$", "__MACOSX")

Listed = dict[str, Any]
"""A file's `path`, its `role`, whether it was `named` rather than found, and its entry's own settings. One that
lies in an archive also has `archived`."""


class _NoFiles(WorldchatError):
    """An entry lists nothing."""


def list_files(settings: Input, exclude: Sequence[str | Path] = ()) -> list[Listed]:
    """Each file once. Folders in `exclude`, such as the results, are not searched."""
    others = (*exclude, settings.labels_folder, settings.history)
    barred = {os.path.realpath(Path(path).expanduser()) for path in others if path}
    listed: dict[str, Listed] = {}
    general = _checked_format(settings.format, "input.format")
    for role, entries in (("chat", settings.chat), ("events", settings.events)):
        for number, entry in enumerate(entries):
            own = entry.model_dump(mode="json", exclude_defaults=True)
            own |= (
                _checked_format(entry.format, f"input.{role}[{number}].format") if entry.format else general
            )
            try:
                found = _files(entry, role, barred)
            except _NoFiles:
                found, kept = [], history_index(settings).get("logs", ())
                if not any(covers(entry, log["file"]["path"]) for log in kept):
                    raise
            for path, named in found:
                file, key = own | {"path": str(path), "role": role, "named": named}, os.path.realpath(path)
                # A file's own entry outranks that of its folder.
                if key not in listed or (named, len(file)) > (listed[key]["named"], len(listed[key])):
                    listed[key] = file
    return list(listed.values())


def covers(entry: Entry, path: str) -> bool:
    """Whether an entry would list a file of this absolute path."""
    listed = str(Path(os.path.expanduser(entry.path)).absolute())  # noqa: PTH111
    places = (path, *map(str, Path(path).parents))
    return any(place == listed or fnmatch.fnmatch(place, listed.replace("**/", "*")) for place in places)


def history_index(settings: Input) -> dict[str, Any]:
    """What `input.history` holds, if anything. See `logs.pruned`."""
    if not settings.history_folder or not (path := settings.history_folder / HISTORY_INDEX).exists():
        return {}
    data = path.read_bytes()
    try:
        index: dict[str, Any] = json.loads(data if b"{" in data else decrypt(data) or b"")
    except ValueError:
        raise WorldchatError(
            f"{path} is damaged, or was encrypted with another secret than {secret_file()}. "
            "Restore the one or the other, or set `input.history` to a new folder."
        ) from None
    check_version(index["format_version"], path)
    return index


def pending_writes(path: Path) -> list[int]:
    """The size and time of a database's write-ahead log, which holds its newest rows."""
    ending = {".db": "-wal", ".sqlite": "-wal", ".duckdb": ".wal"}.get(path.suffix)
    if not ending or not (log := Path(f"{path.resolve()}{ending}")).exists():
        return []
    return [log.stat().st_size, log.stat().st_mtime_ns]


def _checked_format(name: str, key: str) -> Listed:
    """What its files' entries need to know of a format."""
    if name in ("auto", *FORMATS):
        return {}
    if not name.lower().endswith((".yaml", ".yml")):
        raise WorldchatError(
            f"Setting `{key}`: should be one of auto, {', '.join(FORMATS)}, or a .yaml file (it is {name!r})."
        )
    from worldchat.logs.formats.format_files import users_format

    users_format(name, digest := format_digest(name))
    return {"format_digest": digest}


def _files(entry: Entry, role: str, barred: set[str]) -> list[tuple[Path, bool]]:
    path = Path(os.path.expanduser(entry.path))  # noqa: PTH111 (Path's raises on an unknown ~name)
    if os.path.isfile(path):  # noqa: PTH113 (Path's raises on a name that is too long)
        return [(path, True)]
    matches = [path] if os.path.isdir(path) else _matches(path)  # noqa: PTH112
    if not matches:
        cure = "" if path.is_absolute() else f" Paths count from {Path.cwd()}."
        raise _NoFiles(f"{entry.path} (in `input.{role}`): there is no such file or folder.{cure}")
    searched = barred - {real := os.path.realpath(path)}
    inside = tuple(folder + os.sep for folder in searched if not real.startswith(folder + os.sep))
    files = [
        file
        for match in matches
        if not os.path.realpath(match).startswith(inside)
        for file in (_walk(match, searched) if match.is_dir() else [match] if match.is_file() else [])
        if len(_ATTACHMENTS.findall(f"{file}")) == len(_ATTACHMENTS.findall(f"{path}/"))
    ]
    if not files:
        raise _NoFiles(f"{entry.path} (in `input.{role}`): there are no log files in it.")
    return [(file, False) for file in sorted(set(files), key=natural)]


def _matches(pattern: Path) -> list[Path]:
    """The folders at the start that exist as they are written keep their brackets."""
    root = next((parent for parent in pattern.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    found = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in found]


def _walk(folder: Path, searched: set[str]) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in searched:
        return
    searched.add(real)
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise WorldchatError(f"{folder}: {error.strerror}. Give access to it, or leave it out.") from None
    if {"jobs", "normalised"} <= (names := {entry.name for entry in entries}) or HISTORY_INDEX in names:
        return  # The results or the history of another run.
    for entry in entries:
        if entry.is_dir() and not entry.name.startswith(_HIDDEN):
            yield from _walk(folder / entry.name, searched)
        elif entry.is_file() and not _is_other(entry.path):
            yield folder / entry.name


def _is_other(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith(_HIDDEN) or bool(_NEVER_LOGS.search(name) or _PLAYER_FILE.search(path))


def may_be_log(member: str) -> bool:
    """Whether a file of this path in an archive would be listed in a folder."""
    is_hidden = any(part.startswith(_HIDDEN) for part in member.split("/"))
    return not (is_hidden or _is_other(f"/{member}") or _ATTACHMENTS.search(member) or _IN_PACK.match(member))


def natural(path: Path | str) -> list[Any]:
    """Puts 2.log before 10.log."""
    parts = re.split(r"([0-9]+)", str(path))
    return [(int(part), part) if place % 2 else part for place, part in enumerate(parts)]
