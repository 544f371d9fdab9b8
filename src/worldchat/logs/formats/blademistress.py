"""BladeMistress chat logs: their damaged lines, and tells to names with spaces."""

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, whole
from worldchat.logs.formats import matching
from worldchat.logs.formats.clocks import settle_dates
from worldchat.logs.formats.engine import LineReader
from worldchat.logs.formats.format_files import game_file, line_format
from worldchat.logs.log_file import LogFile


class _Reader(LineReader):
    def stamped(self, rows: pa.Table) -> pa.Table:
        self._lines = rows
        return super().stamped(rows)

    def found(self, rows: pa.Table) -> pa.Table:
        said = super().found(rows)
        damaged = matching.having(matching.without(self._lines, said), r"^\s*\d.* (?:says|tells) ")
        fault = "the time or the coordinates cannot be read"
        return matching.stack([said, matching.with_columns(damaged.select(["entry", "line"]), fault=fault)])


def _settle(logs: list[LogFile]) -> None:
    settle_dates(logs)
    long_names = {name for log in logs for name in log.facts["names"] if " " in name}
    for log in logs:
        seen = set(log.facts["names"])
        log.settled.own = sorted(name for name in long_names if name.split(" ")[0] in seen)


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
    return matching.with_columns(chat, recipient=recipient, text=text).filter(pc.field("text") != "")


FORMAT = line_format(game_file("blademistress"), _Reader, settle=_settle, finish=_whole_recipients)
