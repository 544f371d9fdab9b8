"""A job under `pseudonymise` or `forget`. Its settings are encrypted, and names are kept out of them and of its log."""

import functools
import json
import logging
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worldchat.errors import ERROR_MARK, WorldchatError
from worldchat.logs.pseudonyms import FORGOTTEN, decrypt, hide, hide_with, private_cache, secret_file
from worldchat.names import NameFinder
from worldchat.results.folder import Results

if TYPE_CHECKING:
    from worldchat.logs.masking import Mask

log = logging.getLogger("worldchat")


def open_settings(encrypted: str, stage: str, results: Results) -> dict[str, Any]:
    """A job's settings as the results have them. From here on the log and `hide` replace names."""
    settings: dict[str, Any] = _decrypted(encrypted.encode())
    forgotten = NameFinder(
        _decrypted(results.forgotten.read_bytes()) if results.forgotten.exists() else (), True
    )
    hide_with(forget := lambda text: forgotten.replace(text, lambda _: FORGOTTEN))
    log.addFilter(_without_names)
    if not results.pseudonymised.exists():
        return settings
    if stage.startswith("ingest:"):
        _log_elsewhere(results)
        return settings

    @functools.cache
    def mask() -> "Mask":
        from worldchat.logs.masking import Mask

        return Mask.load(results)

    hide_with(lambda text: mask().value(forget(text)))
    typed = _decrypted(results.pseudonymised.read_bytes())
    text = json.dumps(settings)
    if any(json.dumps(value) in text for values in typed.values() for value in values):
        return mask().in_settings(settings, **typed)
    return settings


def _decrypted(data: bytes) -> Any:
    if (plain := decrypt(data)) is None:
        raise WorldchatError(
            f"{secret_file()} is not the secret that the run began with. On a cluster, set WORLDCHAT_SECRET_FILE "
            "to a path that the nodes can read."
        )
    return json.loads(plain)


def _without_names(record: logging.LogRecord) -> bool:
    """A record without text of the user's, such as the time taken, spares the job loading the names."""
    if record.exc_info or not record.args or not all(isinstance(arg, int | float) for arg in record.args):
        text = record.getMessage() + (
            "\n" + "".join(traceback.format_exception(*record.exc_info)) if record.exc_info else ""
        )
        start, mark, rest = text.partition(ERROR_MARK)
        record.msg, record.args, record.exc_info = hide(start) + mark + hide(rest), None, None
    return True


def _log_elsewhere(results: Results) -> None:
    """Nobody is known to be a player until the logs are read, so what is said meanwhile stays out of the results."""
    [own] = (handler for handler in log.handlers if isinstance(handler, logging.FileHandler))
    folder = private_cache(results.root).with_suffix(".logs")
    folder.mkdir(exist_ok=True)
    path = folder / Path(own.baseFilename).name
    where = f"worldchat/{folder.name}/{path.name} in your cache folder (~/.cache)"
    log.info("This log may name players, so it goes on in %s", where)

    def only_pointer(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            print(
                f"{ERROR_MARK}reading the logs failed. The reason is in {where}.", file=own.stream, flush=True
            )
        return False

    own.addFilter(only_pointer)
    log.addHandler(logging.FileHandler(path, "w", "utf-8", errors="backslashreplace"))
