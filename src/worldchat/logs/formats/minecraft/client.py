"""A player's own log, which repeats what the chat box showed.

[20:07:23] [Render thread/INFO]: [CHAT] <Mira> hello
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.formats.shared import matching

_SHOWN = r"^(?:\[System\] )?(?:\[Not Secure\] )?\[CHAT\] (?:\[Not Secure\] )?"
_CLIENT_THREAD = "^(?:Render thread|Client thread|main)/"
_HOSTING = "Starting integrated minecraft server"
_VISITING = r"Connecting to \S+, \d+$"


class ChatBox:
    """Follows a file, block by block. While the player hosts the world, its server logs each line too."""

    def __init__(self) -> None:
        self._hosting = False

    def as_server_lines(self, rows: pa.Table) -> pa.Table:
        """The rows, with the chat box's lines bare, or gone where they are repeats."""
        notable = matching.having(rows, f"{_SHOWN}|^{_HOSTING}|^{_VISITING}")
        if not len(notable):
            return rows
        switches = matching.lacking(notable, _SHOWN)
        hosting = np.array([self._hosting, *pc.starts_with(switches["body"], _HOSTING).to_pylist()])
        self._hosting = bool(hosting[-1])
        shown = matching.having(matching.without(notable, switches), _CLIENT_THREAD, "thread")
        new = ~hosting[np.searchsorted(switches["line"].to_numpy(), shown["line"].to_numpy())]
        bare = matching.with_columns(shown, body=pc.replace_substring_regex(shown["body"], _SHOWN, ""))
        return pa.concat_tables([matching.without(rows, shown), bare.filter(new)]).sort_by("line")
