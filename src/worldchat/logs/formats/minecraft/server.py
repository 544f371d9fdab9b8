"""A server's log lines, and its folder as one world.

2011-02-05 20:07:23 [INFO] <Mira> hello
[20:07:23] [Server thread/INFO]: <Mira> hello
[20:07:23 INFO]: <Mira> hello
[05Feb2021 20:07:23.120] [Server thread/INFO] [net.minecraft.server.MinecraftServer/]: <Mira> hello
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.minecraft.chat import Chat
from worldchat.logs.formats.minecraft.client import ChatBox
from worldchat.logs.formats.minecraft.events import events, link_sessions, sightings
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import CLOCK, MONTHS, Calendar, day_number, settle_dates
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

# Forge spells the month in the machine's language. Unless that is English, the date is left unread.
_DATE = rf"(?P<date>\d{{4}}-\d\d-\d\d|\d\d(?i:{'|'.join(MONTHS)})t?\.?\d{{4}})[ T]|\d\d[^ :\]]+\d{{4}} "
_LEVEL = "INFO|WARN(?:ING)?|ERROR|SEVERE|FATAL|DEBUG|TRACE|FINE[A-Z]*"
_STAMP = rf"[>\s]*\[?(?:{_DATE})?(?P<clock>{CLOCK})\]? \[?(?P<thread>(?:[^\]]*/)?(?:{_LEVEL}))\]"
_LOGGER = r"(?: \[[^\]]*\]:|:| \(Minecraft[^)]*\)| \[Minecraft(?:-Server)?\])?"
_MARKS = r"(?:System chat: )?(?:\[Not Secure\] )?"
_PREFIX = rf"{_STAMP}{_LOGGER} ?{_MARKS}"
# RE2 reads this in one pass, several times as fast.
_USUAL_PREFIX = rf"\[(?P<clock>\d\d:\d\d:\d\d)\] \[(?P<thread>[^\]]*)\]: {_MARKS}"
_OWN_WORDS = re.compile(
    r"thread[^\]]*/[A-Z]+\]|minecraft|bukkit|\]:? <\S|logged in with|the game|keep up", re.I
)
# Section signs, as they are or decoded twice or not at all, and a terminal's codes that lost their escape.
_COLOUR = r"(?i)(?:Â?§|\x7f|\x{FFFD})[0-9a-fk-orx]|\[\d+(?:;\d+)+m|\[0?m$"
_COMMAND = (
    r"(?i)^(?:(.*?(?:command|cmd)\]?(?: \S+)?:? +/?[\w:-]+)|(\S+ whispers)|(\[[^\]: ]+:)|([^/]*[ :]/[a-z]+)"
    r"|(.*?) -> .*|(.*spy\W).*|.*(<--\[HERE\]))(?: .*)?$"
)
_WITHIN_SERVER = re.compile(r"(?:(?:old|archived?)[-_ ]?)?logs?|old|archives?|[\d._-]+", re.IGNORECASE)


def _day(date: str) -> int | None:
    return day_number(*date.split("-")) if "-" in date else day_number(date[-4:], date[2:5], date[:2])


def detect(log: LogFile) -> float:
    """Many programs begin their lines in one of these ways, so without the game's words it is a weak guess."""
    sure = matching.confidence(log, f"^{_STAMP}")
    return sure if sure and _OWN_WORDS.search(log.head) else min(sure, 0.3)


def read(log: LogFile) -> Iterator[Batch]:
    players: set[str] = set()
    calendar, chat, box = Calendar(log, _day), Chat(players), ChatBox()
    for lines in log.lines():
        rows = matching.rows_of(lines)
        rows = matching.with_columns(rows, body=matching.rewrite(rows["body"], _COLOUR, _COLOUR, ""))
        rows = box.as_server_lines(calendar.stamp(_entries(rows)))
        chatty = map_distinct(rows["thread"], lambda thread: "chat" in thread.lower(), "bool")
        rows = matching.with_columns(
            rows.select(["line", "time", "body"]), chatty=chatty, info=pc.ends_with(rows["thread"], "INFO")
        )
        system = rows.filter(pc.invert(pc.or_(pc.starts_with(rows["body"], "<"), chatty)))
        players |= sightings(system)
        happened = events(system, players)
        said = chat.messages(matching.without(matching.kept(rows, rows["info"]), happened))
        context = matching.spread(_without_arguments(rows, said), lines, "time", "body")
        yield Batch(said, happened, None, lines, context)


def _entries(rows: pa.Table) -> pa.Table:
    """The lines that have a prefix, with its `date`, `clock` and `thread` apart from their `body`."""
    usual = matching.split_prefix(rows, _USUAL_PREFIX)
    if len(matching.having(matching.without(rows, usual), f"^{_STAMP}")):
        return matching.split_prefix(rows, _PREFIX)
    return matching.with_columns(usual, date="")


def _without_arguments(rows: pa.Table, said: pa.Table) -> pa.Table:
    """The other lines, cut where a command's arguments or a private message would begin."""
    rows = matching.without(rows, said)
    return matching.with_columns(
        rows, body=matching.rewrite(rows["body"], _COMMAND, _COMMAND, r"\1\2\3\4\5\6\7")
    )


def server_folder(path: Path) -> Path:
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100 (a link to a log belongs where the link is)
    for above in (folder, *folder.parents):
        if not _WITHIN_SERVER.fullmatch(above.name):
            return folder
        # Numbered folders are years or months only inside a folder of logs. Else they may be servers.
        if any(map(str.isalpha, above.name)):
            return above.parent.parent if above.parent.name.lower() == "logs" else above.parent
    return folder


def settle(logs: list[LogFile]) -> None:
    servers: dict[Path | str, list[LogFile]] = defaultdict(list)
    for log in logs:
        servers[log.world or server_folder(log.path)].append(log)
    names = Counter(Path(server).name for server in servers)
    for server, own in servers.items():
        settle_dates(own, guess=True)
        name = Path(server).name
        for log in own:
            log.settled.columns["world"] = name if name and names[name] == 1 else str(server)


FORMAT = Format(detect, read, settle, link_events=link_sessions)
