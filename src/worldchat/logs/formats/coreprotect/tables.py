"""Chat and events from the plugin's tables. A database is one server, whose worlds are the plugin's.

Any change to the file means reading all of it again. Blocks that were rolled back count.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.cells import flags, map_distinct, with_columns
from worldchat.logs.formats.coreprotect.database import Database, opened
from worldchat.logs.formats.coreprotect.server_logs import join_server_logs
from worldchat.logs.formats.matching import JOINT, computed, lacking, rewrite
from worldchat.logs.formats.minecraft.players import MOBS, account_of
from worldchat.logs.formats.minecraft.server import link_sessions
from worldchat.logs.identities import Sighting
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format
from worldchat.times import MICROSECONDS

PAUSE, STRIDE = 60, 64
"""A bout ends with a longer pause, in seconds, or a longer way to the next block."""
_BOUTS = {0: "break", 1: "build", 2: "container"}
_CONTAINER, _KILL, _LATEST = 2, 3, 2**33
# The plugin's words for what killed a player, where the `minecraft` format has another.
_CAUSES = {"contact": "cactus", "freeze": "freezing", "wither_effect": "withering", "water": "drowning"}
_CAUSES |= dict.fromkeys(["tnt", "primed_tnt"], "explosion")
# The plugin cuts every killer that begins with `#wither` down to that. These are no part of an event's id.
_KILLERS = {"Wither": "Wither or Wither Skeleton", "enderdragon": "Ender Dragon"}
# Before it had a table of creatures, the plugin stored the game's own numbers.
_OLD_CREATURES = {
    50: "creeper skeleton spider giant zombie slime ghast zombie_pigman enderman cave_spider silverfish blaze "
    "magma_cube ender_dragon wither bat witch endermite guardian",
    90: "pig sheep cow chicken squid wolf mooshroom snow_golem ocelot iron_golem horse rabbit",
    120: "villager",
}


def _title(creature: str) -> str:
    return creature.rpartition(":")[2].replace("_", " ").title()


def _cause(user: str) -> str:
    word = user.removeprefix("#")
    return _title(word) if _title(word) in MOBS else _CAUSES.get(word, word.replace("_", " "))


class _Tables:
    def __init__(self, database: Database, log: LogFile) -> None:
        def lookup(table: str, number: str, *texts: str) -> list[tuple]:
            pages = database.pages(table, (number,), *texts)
            return sorted(tuple(row.values()) for page in pages for row in page.to_pylist())

        self._database, self._log = database, log
        # A rename overwrites the user's row. Its first name keeps the ids of earlier rows as they were.
        first_names: dict[str, str] = {}
        for _, time, uuid, name in lookup("username_log", "time", "uuid", "user"):
            if uuid and name:
                first_names.setdefault(uuid, name)
                log.players.sight(Sighting((time or 0) * MICROSECONDS, name, account_of(name, uuid)))
        users = [(id_, name, uuid) for id_, _, name, uuid in lookup("user", "time", "user", "uuid") if name]
        # Users such as #lava and #creeper are causes.
        self._causes = {id_: _cause(name) for id_, name, _ in users if name[0] == "#"}
        players = [(id_, first_names.get(uuid, name), uuid) for id_, name, uuid in users if name[0] != "#"]
        self._names = {id_: name for id_, name, _ in players}
        self._accounts = {id_: account_of(name, uuid) for id_, name, uuid in players}
        self._worlds = {id_: name for _, id_, name in lookup("world", "id", "world") if name}
        creatures = [row[1:] for row in lookup("entity_map", "id", "entity")] or [
            entry for first, names in _OLD_CREATURES.items() for entry in enumerate(names.split(), first)
        ]
        self._creatures = {id_: _title(name) for id_, name in creatures if name}
        log.players.update(self._names.values())
        log.facts["worlds"] = list(self._worlds.values())

    def batches(self) -> Iterator[Batch]:
        for rows in self._pages("chat", (), "message"):
            said = self._placed(rows, text=rewrite(rows["message"], "(?i)§[0-9a-fk-orx]"), channel="everyone")
            speaker, account = self._party(rows, "user")
            said = with_columns(said, speaker=speaker, account=account)
            # Commands have a table of their own, but other plugins can put one here.
            said = lacking(said.filter(~np.isin(rows["user"], list(self._causes))), "^/", "text")
            yield Batch(chat=said, skipped=len(rows) - len(said))
        for rows in self._pages("session", ("action",)):
            kind = pc.if_else(pc.equal(rows["action"], 1), "join", "leave")
            yield _batch(rows, self._events(rows, kind, "user"))
        for table in ("block", "container"):
            bouts = _Bouts()
            for rows in self._pages(table, ("action", "type", "data")):
                action = rows["action"].to_numpy() if table == "block" else np.full(len(rows), _CONTAINER)
                handled = with_columns(rows, action=action).filter(
                    np.isin(action, (0, 1)) | (table != "block")
                )
                starts = bouts.starts(self._of_players(handled, "user"))
                begun = self._events(starts, map_distinct(starts["action"], _BOUTS.get), "user")
                yield _batch(rows, begun, *self._kills(rows.filter(action == _KILL)))

    def _pages(self, table: str, numbers: tuple[str, ...], *texts: str) -> Iterator[pa.Table]:
        for rows in self._database.pages(table, ("time", "user", "wid", "x", "z", *numbers), *texts):
            self._log.position += len(rows)
            yield with_columns(rows, name=pa.nulls(len(rows), pa.string()))

    def _of_players(self, rows: pa.Table, role: str) -> pa.Table:
        return rows.filter(np.isin(rows[role], list(self._names)))

    def _party(self, rows: pa.Table, *roles: str) -> Iterator[pa.Array]:
        """The names, and then the accounts, of the users in some columns."""
        for known in (self._names, self._accounts):
            yield pc.binary_join_element_wise(*(map_distinct(rows[role], known.get) for role in roles), JOINT)

    def _placed(self, rows: pa.Table, **columns: Any) -> pa.Table:
        """The game's z is our y. Chat from before the plugin logged places has none, or zeros in world 0."""
        world = map_distinct(rows["wid"], self._worlds.get)
        x, y = (pc.if_else(world.is_valid(), rows[axis].cast("float64", safe=False), None) for axis in "xz")
        seconds = pc.if_else(pc.less(pc.abs(rows["time"]), _LATEST), rows["time"], None)
        time = seconds.cast(pa.timestamp("s", "UTC"))
        return with_columns(rows.select(["line"]), time=time, world=world, x=x, y=y, **columns)

    def _events(self, rows: pa.Table, kind: pa.Array | str, *roles: str) -> pa.Table:
        """The columns `roles` hold the participants."""
        rows = self._of_players(with_columns(rows, type=kind), roles[0])
        names, accounts = (pc.split_pattern(joined, JOINT) for joined in self._party(rows, *roles))
        return self._placed(rows, type=rows["type"], name=rows["name"], participants=names, accounts=accounts)

    def _kills(self, rows: pa.Table) -> list[pa.Table]:
        """Where the `type` is 0 a player died, whose id is in `data`. One who died by accident is their own killer."""

        def cause(user: int, data: int) -> str:
            return "player" if user in self._names and user != data else self._causes.get(user, "other")

        of_player = flags(pc.equal(rows["type"], 0))
        hunted = with_columns(rows, name=map_distinct(rows["type"], self._creatures.get)).filter(~of_player)
        deaths = self._of_players(with_columns(rows, name=computed(rows, cause)).filter(of_player), "data")
        return [
            self._events(hunted, "kill", "user"),
            self._events(deaths, "death", "data"),
            self._events(deaths.filter(pc.equal(deaths["name"], "player")), "kill", "user", "data"),
        ]


def _batch(rows: pa.Table, *found: pa.Table) -> Batch:
    events = pa.concat_tables(found).sort_by("line")
    return Batch(events=events, skipped=len(rows) - len(events["line"].unique()))


class _Bouts:
    """Picks the rows with which a player begins to break, to build or to use containers."""

    def __init__(self) -> None:
        # The latest row of each player and action, from the pages before.
        self._latest = np.zeros((6, 0), np.int64)

    def starts(self, rows: pa.Table) -> pa.Table:
        new = [rows[name].fill_null(0).to_numpy() for name in ("user", "action", "time", "wid", "x", "z")]
        known = self._latest.shape[1]
        columns = np.hstack([self._latest, new])
        order = np.lexsort(columns[2::-1])
        user, action, pause, world, east, south = np.diff(columns[:, order], prepend=-1)
        other = (user != 0) | (action != 0)
        # Editing tools change thousands of blocks in a second, far apart.
        moved = (np.hypot(east, south) > STRIDE) & (pause > 0)
        first = order[other | (pause > PAUSE) | (world != 0) | moved]
        self._latest = columns[:, order[np.roll(other, -1)]]
        return rows.take(np.sort(first[first >= known]) - known)


def detect(log: LogFile) -> float:
    if not log.magic.startswith(b"SQLite format 3\0") and log.magic[8:12] != b"DUCK":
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
            raise WorldchatError(f"{log.path} is no database of CoreProtect: it lacks co_user or co_world.")
        yield from _Tables(database, log).batches()


def _server_folder(log: LogFile) -> Path:
    folder = Path(os.path.abspath(log.place)).parent  # noqa: PTH100 (a link belongs where the link is)
    return next((above.parent for above in (folder, folder.parent) if above.name == "plugins"), folder)


def settle(logs: list[LogFile]) -> None:
    """Nearly every server has a world called `world`, so those of several get their folder's name first."""
    servers = list(map(_server_folder, logs))
    distinct = len({server.name for server in servers}) == len(set(servers))
    for log, server in zip(logs, servers, strict=True):
        prefix = f"{server.name if distinct else server}/" if len(set(servers)) > 1 else ""
        main = prefix + next(iter(log.facts["worlds"]), server.name)
        log.settled.own = {"server": str(server), "prefix": prefix, "main": main}


def finish(rows: pa.Table, log: LogFile) -> pa.Table:
    if "name" in rows.column_names:
        mended = map_distinct(rows["name"], lambda name: _KILLERS.get(name, name))
        rows = with_columns(rows, name=pc.if_else(pc.equal(rows["type"], "death"), mended, rows["name"]))
    world = pc.binary_join_element_wise(log.settled.own["prefix"], rows["world"], "")
    return with_columns(rows, world=world.fill_null(log.settled.own["main"]))


FORMAT = Format(detect, read, settle, finish, link_sessions, beside=("minecraft", join_server_logs))
