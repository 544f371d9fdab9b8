"""Chat and events from the plugin's tables. Minecraft's ground plane is x and z, so its z is our y."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, flags, whole
from worldchat.logs.formats.coreprotect.database import Database
from worldchat.logs.formats.matching import rewrite, with_columns
from worldchat.logs.formats.minecraft.players import MOBS, account_of
from worldchat.logs.identities import Sighting
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.times import MICROSECONDS

PAUSE, STRIDE = 60, 64
"""A bout ends with a longer pause, in seconds, or a longer way to the next block."""
_BOUTS = pa.array(["break", "build", "container"])
_CONTAINER, _KILL = 2, 3
_ROW = ("time", "user", "wid", "x", "z")
_LATEST = 2**33
_COLOUR = "(?i)§[0-9a-fk-orx]"
# The plugin's words for what killed a player, where the `minecraft` format has another.
_CAUSES = {
    "contact": "cactus",
    "freeze": "freezing",
    "wither_effect": "withering",
    "tnt": "explosion",
    "primed_tnt": "explosion",
    "water": "drowning",
}
# Before it had a table of creatures, the plugin stored the game's own numbers.
_OLD_CREATURES = {
    50: "creeper skeleton spider giant zombie slime ghast zombie_pigman enderman cave_spider silverfish blaze "
    "magma_cube ender_dragon wither bat witch endermite guardian",
    90: "pig sheep cow chicken squid wolf mooshroom snow_golem ocelot iron_golem horse rabbit",
    120: "villager",
}


class _Lookup:
    def __init__(self, values: dict[int, str | None]) -> None:
        self._ids, self._values = pa.array(values, pa.int64()), pa.array(values.values(), pa.string())

    def __call__(self, ids: Column) -> pa.StringArray:
        return self._values.take(pc.index_in(whole(ids), self._ids))


def _title(creature: str) -> str:
    return creature.rpartition(":")[2].replace("_", " ").title()


def _cause(user: str) -> str:
    word = user.removeprefix("#")
    return _title(word) if _title(word) in MOBS else _CAUSES.get(word, word.replace("_", " "))


class Tables:
    def __init__(self, database: Database, log: LogFile) -> None:
        self._database, self._log = database, log
        users = database.lookup("user", "rowid", "user", "uuid")
        # A rename overwrites the user's row. Its first name keeps the ids of earlier rows as they were.
        first_names: dict[str, str] = {}
        for time, uuid, name in database.lookup("username_log", "time", "uuid", "user"):
            if uuid and name:
                first_names.setdefault(uuid, name)
                log.players.sight(Sighting((time or 0) * MICROSECONDS, name, account_of(name, uuid)))
        # Users such as #lava and #creeper are causes.
        players = [
            (id_, first_names.get(uuid, name), uuid) for id_, name, uuid in users if name and name[0] != "#"
        ]
        log.players.update(name for _, name, _ in players)
        self._player = _Lookup({id_: name for id_, name, _ in players})
        self._account = _Lookup({id_: account_of(name, uuid) for id_, name, uuid in players})
        self._cause = _Lookup({id_: _cause(name) for id_, name, _ in users if name and name[0] == "#"})
        worlds = dict(database.lookup("world", "id", "world"))
        self._world, log.facts["worlds"] = _Lookup(worlds), [name for name in worlds.values() if name]
        creatures = database.lookup("entity_map", "id", "entity") or [
            entry for first, names in _OLD_CREATURES.items() for entry in enumerate(names.split(), first)
        ]
        self._creature = _Lookup({id_: _title(name) for id_, name in creatures if name})

    def batches(self) -> Iterator[Batch]:
        for rows in self._pages("chat", "message"):
            text = rewrite(rows["message"], _COLOUR, "")
            said = with_columns(
                self._placed(rows),
                speaker=self._player(rows["user"]),
                account=self._account(rows["user"]),
                text=text,
            )
            # Commands have a table of their own, but other plugins can put one here.
            said = said.filter(
                ~flags(pc.or_kleene(pc.starts_with(text, "/"), self._cause(rows["user"]).is_valid()))
            )
            yield Batch(chat=with_columns(said, channel="everyone"), skipped=len(rows) - len(said))
        for rows in self._pages("session", "action"):
            kind = pc.if_else(pc.equal(rows["action"], 1), "join", "leave")
            yield _batch(rows, self._events(with_columns(rows, kind=kind), "user"))
        bouts = _Bouts()
        for rows in self._pages("block", "action", "type", "data"):
            action = rows["action"].fill_null(-1).to_numpy()
            handled = bouts.starts(self._by_players(rows.filter((action == 0) | (action == 1))))
            yield _batch(rows, self._events(handled, "user"), *self._kills(rows.filter(action == _KILL)))
        bouts = _Bouts()
        for rows in self._pages("container"):
            used = with_columns(rows, action=np.full(len(rows), _CONTAINER))
            yield _batch(rows, self._events(bouts.starts(self._by_players(used)), "user"))

    def _pages(self, table: str, *columns: str) -> Iterator[pa.Table]:
        for rows in self._database.pages(table, *_ROW, *columns):
            self._log.position += len(rows)
            yield rows

    def _by_players(self, rows: pa.Table, role: str = "user") -> pa.Table:
        return rows.filter(self._player(rows[role]).is_valid())

    def _placed(self, rows: pa.Table) -> pa.Table:
        """Chat from before the plugin logged places has none, or zeros in world 0."""
        world = self._world(rows["wid"])
        seconds = pc.if_else(pc.less(pc.abs(rows["time"]), _LATEST), rows["time"], None)
        x, y = (
            pc.if_else(world.is_valid(), whole(rows[axis]), None).cast(pa.float64(), safe=False)
            for axis in "xz"
        )
        time = seconds.cast(pa.timestamp("s", "UTC"))
        return pa.table({"line": rows["line"], "time": time, "world": world, "x": x, "y": y})

    def _events(self, rows: pa.Table, *roles: str) -> pa.Table:
        """From rows with a `kind` and maybe a `name`. The columns `roles` hold the participants."""
        rows = self._by_players(rows, roles[0])
        users = pa.array(np.column_stack([rows[role].to_numpy() for role in roles]).ravel(), pa.int64())
        offsets = np.arange(len(rows) + 1, dtype=np.int32) * len(roles)
        return with_columns(
            self._placed(rows),
            type=rows["kind"],
            name=rows["name"] if "name" in rows.column_names else pa.nulls(len(rows), pa.string()),
            participants=pa.ListArray.from_arrays(offsets, self._player(users)),
            accounts=pa.ListArray.from_arrays(offsets, self._account(users)),
        )

    def _kills(self, rows: pa.Table) -> list[pa.Table]:
        """Where the `type` is 0 a player died, whose id is in `data`. One who died by accident is their own killer."""
        of_player = flags(pc.equal(rows["type"], 0))
        hunted, deaths = rows.filter(~of_player), self._by_players(rows.filter(of_player), "data")
        by_player = flags(
            pc.and_(self._player(deaths["user"]).is_valid(), pc.not_equal(deaths["user"], deaths["data"]))
        )
        cause = pc.if_else(by_player, "player", self._cause(deaths["user"]).fill_null("other"))
        return [
            self._events(with_columns(hunted, kind="kill", name=self._creature(hunted["type"])), "user"),
            self._events(with_columns(deaths, kind="death", name=cause), "data"),
            self._events(with_columns(deaths.filter(by_player), kind="kill", name="player"), "user", "data"),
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
        rows = rows.take(np.sort(first[first >= known]) - known)
        return with_columns(rows, kind=_BOUTS.take(whole(rows["action"])))
