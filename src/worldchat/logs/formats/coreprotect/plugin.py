"""A database as one server, whose worlds are the plugin's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.cells import map_distinct, with_columns
from worldchat.logs.formats.coreprotect.database import is_database, opened
from worldchat.logs.formats.coreprotect.server_logs import join_server_logs
from worldchat.logs.formats.coreprotect.tables import Tables
from worldchat.logs.formats.minecraft.server import link_sessions
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

# The plugin cuts every killer that begins with `#wither` down to that.
_KILLERS = {"Wither": "Wither or Wither Skeleton", "enderdragon": "Ender Dragon"}


def detect(log: LogFile) -> float:
    if not is_database(log):
        return 0
    # Without opening it, so that a damaged one is claimed and its reading says what is wrong.
    if b"co_block" in log.magic or log.name == "database.duckdb":
        return 1
    with suppress(WorldchatError), opened(log) as database:
        return float(database.prefix is not None)
    return 0


def read(log: LogFile) -> Iterator[Batch]:
    with opened(log) as database:
        if database.prefix is None:
            raise WorldchatError(
                f"{log.path} is not a database of CoreProtect: it has no co_user and co_world."
            )
        yield from Tables(database, log).batches()


def _server_folder(path: Path) -> Path:
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100 (a link belongs where the link is)
    return next((above.parent for above in (folder, folder.parent) if above.name == "plugins"), folder)


def settle(logs: list[LogFile]) -> None:
    """Nearly every server has a world called `world`, so those of several get their folder's name first."""
    servers = {_server_folder(log.place) for log in logs}
    distinct = len({server.name for server in servers}) == len(servers)
    for log in logs:
        server = _server_folder(log.place)
        prefix = f"{server.name if distinct else server}/" if len(servers) > 1 else ""
        main = prefix + next(iter(log.facts["worlds"]), server.name)
        log.settled.own = {"server": str(server), "prefix": prefix, "main": main}


def finish(rows: pa.Table, log: LogFile) -> pa.Table:
    own = log.settled.own
    if "name" in rows.column_names:
        mended = map_distinct(rows["name"], lambda name: _KILLERS.get(name, name))
        rows = with_columns(rows, name=pc.if_else(pc.equal(rows["type"], "death"), mended, rows["name"]))
    world = pc.binary_join_element_wise(own["prefix"], rows["world"], "")
    return with_columns(rows, world=world.fill_null(own["main"]))


FORMAT = Format(detect, read, settle, finish, link_sessions, beside=("minecraft", join_server_logs))
