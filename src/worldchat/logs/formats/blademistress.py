"""BladeMistress chat logs: their damaged lines, and tells to names with spaces."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, whole, with_columns
from worldchat.logs.formats.clocks import settle_dates
from worldchat.logs.formats.engine import LineReader
from worldchat.logs.formats.format_files import game_file, line_format
from worldchat.logs.formats.matching import having, stack, without
from worldchat.logs.log_file import LogFile


class _Reader(LineReader):
    def entries(self, rows: pa.Table) -> pa.Table:
        self._lines = with_columns(rows, entry=np.arange(len(rows)))
        return rows

    def found(self, rows: pa.Table) -> tuple[pa.Table, pa.Table]:
        said, events = super().found(rows)
        damaged = having(without(self._lines, said), r"^\s*\d.* (?:says|tells) ").select(["entry", "line"])
        return stack(said, with_columns(damaged, fault="the time or the coordinates cannot be read")), events


def _settle(logs: list[LogFile]) -> None:
    settle_dates(logs)
    long_names = sorted({name for log in logs for name in log.facts["names"] if " " in name})
    for log in logs:
        seen = set(log.facts["names"])
        log.settled.own = [name for name in long_names if name.split(" ")[0] in seen]


def _whole_recipients(chat: pa.Table, log: LogFile) -> pa.Table:
    """In `tells Old Brann hello`, only the names of the speakers show where the text begins."""
    if not log.settled.own or "recipient" not in chat.column_names:
        return chat
    recipient, text = whole(chat["recipient"]), whole(chat["text"])
    told = pc.binary_join_element_wise(recipient, text, " ")
    for name in sorted(log.settled.own, key=len):
        if (fitting := flags(pc.starts_with(told, f"{name} "))).any():
            recipient = pc.if_else(fitting, name, recipient)
            text = pc.if_else(fitting, pc.utf8_slice_codeunits(told, len(name) + 1), text)
    return with_columns(chat, recipient=recipient, text=text).filter(pc.field("text") != "")


FORMAT = line_format(game_file("blademistress"), _Reader, settle=_settle, finish=_whole_recipients)
