"""The log formats, in the order in which they are tried on a file.

A game's lines are described by its file in `games/`, which `engine` reads. Where that is not enough, and for
tables and databases, a module has a `FORMAT` as `worldchat.logs.reader` describes.
"""

import hashlib
from pathlib import Path

from worldchat.errors import WorldchatError

FORMATS = {
    "factorio": None,
    "minecraft": "worldchat.logs.formats.minecraft.server",
    "blademistress": "worldchat.logs.formats.blademistress",
    "coreprotect": "worldchat.logs.formats.coreprotect.tables",
    "discord": "worldchat.logs.formats.discord",
    "everquest": "worldchat.logs.formats.everquest",
    "ss13": "worldchat.logs.formats.ss13.server",
    "source": "worldchat.logs.formats.source",
    "dayz": None,
    "luanti": None,
    "seven_days": None,
    "zomboid": None,
    "table": "worldchat.logs.formats.table",
    "patterns": "worldchat.logs.formats.format_files",
}


def format_digest(path: str) -> str:
    """Of a user's own format file, so that an edit makes its logs be read again."""
    try:
        return hashlib.sha256(Path(path).expanduser().read_bytes()).hexdigest()
    except OSError as error:
        raise WorldchatError(
            f"The format file {path}: {error.strerror}. Paths count from {Path.cwd()}."
        ) from None
