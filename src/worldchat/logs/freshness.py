"""Whether the user's logs have changed since a run read them."""

from pathlib import Path

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs.discovery import list_files
from worldchat.results.documents import read_document
from worldchat.results.folder import Results


def why_outdated(results: Results, settings: Input, made: Path | None = None) -> str | None:
    """A sentence for the reader of these results if they, or the output `made`, are older than the logs."""
    cure = "`worldchat run` with the same config brings them up to date."
    if changed := _changed_log(results, settings):
        return f"The results in {results.root} are older than the logs: {changed}. {cure}"
    if made and made.exists() and not results.is_current(made):
        return f"The results in {made} are older than the logs that were last read. {cure}"
    return None


def _changed_log(results: Results, settings: Input) -> str | None:
    if not settings.chat or not results.sources.exists():
        return None
    try:
        paths = [Path(file["path"]) for file in list_files(settings, [results.root])]
    except WorldchatError:
        return None  # Results may be read where the logs are not.
    read_at = results.sources.stat().st_mtime
    sizes = {file["path"]: file["size"] for file in read_document(results.sources)["files"]}
    for path in paths:
        stat, size = path.stat(), sizes.get(str(path))
        # A file that was copied in keeps its date, but not the time of its entry in the folder.
        if size is None and stat.st_ctime > read_at:
            return f"{path} is new"
        if size is not None and (size != stat.st_size or read_at < stat.st_mtime <= stat.st_ctime):
            return f"{path} has changed"
    return None
