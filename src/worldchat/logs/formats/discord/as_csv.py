"""CSV exports. The oldest have semicolons and no ids; stamps were `05-Oct-18 12:08 AM` before they were ISO."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.cells import whole
from worldchat.logs.formats.discord.authors import with_speakers
from worldchat.logs.formats.shared import matching
from worldchat.logs.identities import account_key
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.logs.tabular.delimited import find_header, read_delimited
from worldchat.logs.tabular.grid import NoHeader

_COLUMNS = {"author", "date", "content", "attachments"}
# What the exporter writes for Discord's own notices, under the name of the person that they are about.
_NOTICE = (
    r"^(?:(?:Pinned a message|Started a thread|Joined the server|Left the group|Changed the channel (?:icon|name)"
    r"|(?:Added|Removed) a recipient|Added .+ to the group|Removed .+ from the group"
    r"|Started a call(?: that lasted [\d,]+ minutes)?)\.$|Changed the channel name: )"
)


def _is_header(names: list[str]) -> bool:
    return _COLUMNS <= {name.lower() for name in names} <= _COLUMNS | {"authorid", "reactions", ""}


def is_csv(log: LogFile) -> bool:
    try:
        return "attachments" in log.head.lower() and bool(find_header(log, _is_header))
    except NoHeader:
        return False


def read_csv(log: LogFile) -> Iterator[Batch]:
    if not is_csv(log):
        raise WorldchatError(
            f"{log.path} is not a JSON or CSV export of DiscordChatExporter. Export it again as one of these."
        )
    for cells in read_delimited(log, _is_header):
        given = cells.table.rename_columns([name.strip().lower() for name in cells.table.column_names])
        rows = pa.table({"line": cells.line, "speaker": given["author"], "text": given["content"]})
        rows = matching.with_columns(
            rows, date=given["date"], user=given["authorid"] if "authorid" in given.column_names else ""
        )
        # An empty row, or the header of an export that was appended.
        said = matching.lacking(matching.lacking(rows, _NOTICE, "text"), r"(?i)^(?:date|\s*)$", "date")
        chat = matching.with_columns(said.drop_columns("date"), **log.times(said["date"]))
        chat = matching.with_columns(
            chat, bot=pa.nulls(len(chat), pa.bool_()), webhook=_is_webhook(chat, log)
        )
        yield Batch(with_speakers(chat, log), rejected=cells.rejected, skipped=len(rows) - len(said))


def _is_webhook(chat: pa.Table, log: LogFile) -> pa.Array:
    """An export gives an account the name that it has then. Only a webhook writes under several."""
    names = chat.group_by("user").aggregate([("speaker", "count_distinct")])
    users = names["user"].filter(pc.greater(names["speaker_count_distinct"], 1)).drop_null()
    log.facts["webhooks"] = sorted({*log.facts.get("webhooks", ()), *map(account_key, users.to_pylist())})
    return pc.is_in(chat["user"], whole(users))
