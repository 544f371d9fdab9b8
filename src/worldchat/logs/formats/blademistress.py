"""BladeMistress chat logs, as the two papers print them.

01/12/03 22:04:27 69 30 Old Brann tells friends meet at the ford
23:59:50 2,1 Mira says one more
"""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import CLOCK, Calendar, month_first, settle_dates
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

_STAMP = rf"\s*(?:(?P<date>\d\d?/\d\d?/\d\d(?:\d\d)?)\s+)?(?P<clock>{CLOCK})\s+"
_NUMBER = r"-?\d{1,15}(?:\.\d+)?"
# A name may hold spaces, so it ends at the first verb. Later verbs are part of the text.
_MESSAGE = (
    rf"(?P<x>{_NUMBER})(?:, ?|\s+)(?P<y>{_NUMBER})\s+(?P<speaker>\S.*?) "
    r"(?P<verb>says|tells (?:the )?\S+)(?: |$)"
)
_DAMAGED = r"^\s*\d.* (?:says|tells) "


def _channel(verb: str) -> str:
    hearer = verb.removeprefix("tells ")
    if hearer in ("everyone", "friends") or hearer.startswith("the "):
        return hearer.removeprefix("the ")
    return "say" if verb == "says" else "tell"


def _recipient(verb: str) -> str | None:
    return verb.removeprefix("tells ") if _channel(verb) == "tell" else None


def detect(log: LogFile) -> float:
    return matching.confidence(log, f"^{_STAMP}{_MESSAGE}")


def read(log: LogFile) -> Iterator[Batch]:
    calendar = Calendar(log, month_first)
    for lines in log.lines():
        rows = matching.rows_of(lines)
        calendar.read_days(lines)
        stamped = calendar.stamp(matching.split_prefix(rows, _STAMP))
        said = matching.split_prefix(stamped, _MESSAGE, "text")
        chat = matching.with_columns(
            said.select(["line", "time", "speaker", "text"]),
            x=said["x"].cast(pa.float64()),
            y=said["y"].cast(pa.float64()),
            channel=map_distinct(said["verb"], _channel),
            recipient=map_distinct(said["verb"], _recipient),
        )
        damaged = matching.having(matching.without(rows, chat), _DAMAGED).select(["line"])
        rejected = matching.with_columns(damaged, reason="the time or the coordinates cannot be read")
        yield Batch(chat, None, rejected, lines, matching.spread(stamped, lines, "time", "body"))


def settle(logs: list[LogFile]) -> None:
    settle_dates(logs)
    long_names = {name for log in logs for name in log.facts["names"] if " " in name}
    for log in logs:
        own = set(log.facts["names"])
        log.settled.own = sorted(name for name in long_names if name.split(" ")[0] in own)


def _whole_recipients(chat: pa.Table, log: LogFile) -> pa.Table:
    """In `tells Old Brann hello`, only the names of the speakers show where the text begins."""
    names = set(log.settled.own)
    if "recipient" not in chat.column_names:
        return chat
    first_words = pa.array({name.split(" ")[0] for name in names}, pa.string())
    doubtful = pc.is_in(chat["recipient"].combine_chunks(), first_words)
    if not doubtful.true_count:
        return chat
    most = max(name.count(" ") for name in names) + 1
    columns: dict[str, list[str]] = {"recipient": [], "text": []}
    for first, text in zip(*(chat[name].filter(doubtful).to_pylist() for name in columns), strict=True):
        words = [first, *text.split(" ", most)]
        count = max((n for n in range(2, len(words)) if " ".join(words[:n]) in names), default=1)
        columns["recipient"].append(" ".join(words[:count]))
        columns["text"].append(" ".join(words[count:]))
    changed = {
        name: pc.replace_with_mask(chat[name].combine_chunks(), doubtful, pa.array(values))
        for name, values in columns.items()
    }
    return matching.with_columns(chat, **changed).filter(pc.field("text") != "")


FORMAT = Format(detect, read, settle, _whole_recipients)
