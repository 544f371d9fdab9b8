"""A player's own log, which repeats what the chat box showed.

[20:07:23] [Render thread/INFO]: [CHAT] <Mira> hello
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags
from worldchat.logs.formats.shared import matching

_SHOWN = r"^(?:\[(?:System|Not Secure|Modified)\] )*\[CHAT\] (?:\[(?:Not Secure|Modified)\] )*"
_CLIENT_THREAD = "^(?:Render thread|Client thread|(?:Minecraft )?main(?: thread)?)/"
_HOSTING = "Starting integrated minecraft server"
_VISITING = r"Connecting to \S+, \d+$"


class ChatBox:
    """Follows a file, block by block. While the player hosts the world, its server logs each line too."""

    def __init__(self) -> None:
        self._hosting = self._own_form = False

    def as_server_lines(self, rows: pa.Table) -> pa.Table:
        """The rows, with the chat box's lines bare, or gone where they are repeats. `boxed` marks those from
        a server that never used the game's own form of chat, and so has a plugin's."""
        rows = matching.with_columns(rows, boxed=pa.repeat(False, len(rows)))
        if not len(matching.having(pa.table({"body": rows["thread"].unique()}), _CLIENT_THREAD)):
            return rows
        notable = matching.having(rows, f"{_SHOWN}|^{_HOSTING}|^{_VISITING}")
        if not len(notable):
            return rows
        switches = matching.lacking(notable, _SHOWN)
        hosting = np.array([self._hosting, *pc.starts_with(switches["body"], _HOSTING).to_pylist()])
        self._hosting = bool(hosting[-1])
        shown = matching.having(matching.without(notable, switches), _CLIENT_THREAD, "thread")
        visit = np.searchsorted(switches["line"].to_numpy(), shown["line"].to_numpy())
        body = pc.replace_substring_regex(shown["body"], _SHOWN, "")
        own_form = np.bincount(visit, flags(pc.match_substring_regex(body, "^<[^<>]+> ")), len(hosting)) > 0
        own_form[0] |= self._own_form
        self._own_form = bool(own_form[-1])
        bare = matching.with_columns(shown, body=body, boxed=~own_form[visit])
        return pa.concat_tables([matching.without(rows, shown), bare.filter(~hosting[visit])]).sort_by("line")
