"""Whether the user's logs, or the settings that read them, have changed since a run."""

import json
from pathlib import Path
from typing import Any

from worldchat.config.inputs import Input
from worldchat.config.settings import Settings
from worldchat.errors import WorldchatError
from worldchat.logs.discovery import list_files
from worldchat.logs.pseudonyms import FORGOTTEN, hide, local_secret, pseudonym
from worldchat.results.files import read_document
from worldchat.results.folder import Results


def why_outdated(results: Results, settings: Input | None = None, *made: Path) -> str | None:
    """A sentence for the reader of these results if they, or the outputs `made`, no longer follow from the logs.

    Without `settings`, the run's own stand in. Their paths may count from another folder.
    """
    cure = "`worldchat run` with the same config brings them up to date."
    if changed := (settings and _changed_setting(results, settings)) or _changed_log(results, settings):
        return f"The results in {results.root} are older than the logs or their settings: {changed}. {cure}"
    if old := next((path for path in made if path.exists() and not results.is_current(path)), None):
        return f"The results in {old} are older than the logs that were last read. {cure}"
    return None


def as_read(results: Results, settings: Settings) -> Settings:
    """With the zone in which the logs were read. In another, their times would be shown wrongly."""
    zone = _recorded(results).get("timezone", settings.input.timezone)
    return settings.model_copy(update={"input": settings.input.model_copy(update={"timezone": zone})})


def keyed_settings(settings: Input) -> dict[str, str]:
    """For a pseudonymised manifest, which hides settings: enough to tell later which of them have changed."""
    return {key: pseudonym(json.dumps(value), local_secret()) for key, value in _values(settings).items()}


def _values(settings: Input) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude={"labels"})


def _recorded(results: Results) -> dict[str, Any]:
    """The input settings that the manifest shows."""
    shown = read_document(results.manifest)["settings"]["input"] if results.manifest.exists() else {}
    return {key: value for key, value in shown.items() if value != "[hidden]"}


def _changed_setting(results: Results, settings: Input) -> str | None:
    if not (recorded := _recorded(results)):
        return None
    if keyed := read_document(results.manifest).get("keyed_input"):
        then, now = keyed, keyed_settings(settings)
    else:
        hidden = read_document(results.manifest)["settings"]["input"].keys() - recorded.keys()
        now = {key: value for key, value in _values(settings).items() if key not in hidden}
        then = _values(Input.model_validate(recorded))
    changed = [f"`input.{key}`" for key in now if now[key] != then.get(key, now[key])]
    return f"{' and '.join(changed)} changed" if changed else None


def _changed_log(results: Results, settings: Input | None) -> str | None:
    logs = settings or Input.model_validate(_recorded(results))
    if not logs.chat or not results.sources.exists():
        return None
    read_at = results.sources.stat().st_mtime
    sizes = {file["path"]: file["size"] for file in read_document(results.sources)["files"]}
    try:
        paths = [Path(file["path"]) for file in list_files(logs, [results.root])]
    except WorldchatError as error:
        # Results may be read where none of the logs are.
        return str(error).removesuffix(".") if settings or any(Path(p).exists() for p in sizes) else None
    for path in paths:
        stat, size = path.stat(), sizes.pop(hide(str(path)), None)
        # A file that was copied in keeps its date, but not the time of its entry in the folder.
        if size is None and stat.st_ctime > read_at:
            return f"{path} is new"
        if size is not None and (size != stat.st_size or read_at < stat.st_mtime <= stat.st_ctime):
            return f"{path} has changed"
    return next((f"{path} is gone" for path in sizes if not (Path(path).exists() or FORGOTTEN in path)), None)
