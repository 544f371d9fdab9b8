import gzip
import sqlite3
from contextlib import closing

import duckdb
import pytest
from support.game_logs import write

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs.discovery import list_files
from worldchat.logs.formats.coreprotect import database
from worldchat.logs.normalising import normalise
from worldchat.logs.parsing import Cache

NOON = 1_614_600_000  # 2021-03-01 12:00 UTC
MIRA, TOR, LAVA, CREEPER = 1, 2, 3, 4
UUID = "00000000-0000-4000-8000-00000000000"
PLACE = "time, user, wid, x, y, z"
COLUMNS = {
    "user": "id INTEGER PRIMARY KEY, time, user, uuid",
    "username_log": "id INTEGER PRIMARY KEY, time, uuid, user",
    "world": "id, world",
    "entity_map": "id, entity",
    "chat": f"{PLACE}, message",
    "command": f"{PLACE}, message",
    "session": f"{PLACE}, action",
    "block": f"{PLACE}, type, data, action",
    "container": PLACE,
}
KNOWN = {
    "user": [
        (1, 0, "Mira", f"{UUID}1"),
        (2, 0, "Tor", f"{UUID}2"),
        (3, 0, "#lava", None),
        (4, 0, "#creeper", None),
    ],
    "world": [(1, "world"), (2, "world_nether")],
    "entity_map": [(1, "cave_spider")],
}


def make(folder, columns=COLUMNS, journal="DELETE", **tables):
    path = folder / "plugins/CoreProtect/database.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = {journal}")
        for name, header in columns.items():
            connection.execute(f"CREATE TABLE co_{name} ({header})")
            for row in (KNOWN | tables).get(name, []):
                row = (NOON + row[0], *row[1:]) if header.startswith("time") else row
                connection.execute(f"INSERT INTO co_{name} VALUES ({', '.join('?' * len(row))})", row)
        connection.commit()
    return path


def read(path, **settings):
    settings = Input(chat=[str(path)], **settings)
    return normalise(list_files(settings), settings)


def rows(table, *columns):
    found = table.select(["time", *columns]).to_pylist()
    return [(int(row.pop("time").timestamp()) - NOON, *row.values()) for row in found]


def test_chat_sessions_and_kills_have_their_places(tmp_path):
    path = make(
        tmp_path,
        journal="WAL",
        chat=[(5, MIRA, 2, 10, 64, -20, "§chello")],
        command=[(6, MIRA, 1, 0, 0, 0, "/login hunter2")],
        session=[(0, MIRA, 1, 1, 64, 2, 1), (900, MIRA, 1, 3, 64, 4, 0)],
        block=[
            (10, MIRA, 1, 7, 64, 8, 1, 99, 3),
            (20, MIRA, 1, 7, 64, 8, 0, TOR, 3),
            (30, CREEPER, 1, 7, 64, 8, 0, MIRA, 3),
            (40, TOR, 1, 7, 64, 8, 0, TOR, 3),
            (50, LAVA, 1, 7, 64, 8, 1, 99, 3),
        ],
    )
    before = path.read_bytes()
    logs = read(tmp_path, timezone="Asia/Tokyo")
    assert rows(logs.chat, "world", "speaker", "text", "x", "y") == [
        (5, "world_nether", "Mira", "hello", 10, -20)
    ]
    assert rows(logs.events, "type", "name", "participants", "y") == [
        (0, "join", None, ["Mira"], 2),
        (10, "kill", "Cave Spider", ["Mira"], 8),
        (20, "death", "player", ["Tor"], 8),
        (20, "kill", "player", ["Mira", "Tor"], 8),
        (30, "death", "Creeper", ["Mira"], 8),
        (40, "death", "other", ["Tor"], 8),
        (900, "leave", None, ["Mira"], 4),
    ]
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == before


@pytest.mark.parametrize("page", [3, 1000])
def test_blocks_join_into_bouts_wherever_the_pages_end(tmp_path, monkeypatch, page):
    monkeypatch.setattr(database, "PAGE", page)
    wall = [
        (time, user, 1, time // 10, 64, 0, 1, 0, 1)
        for time in range(0, 301, 60)
        for user in (MIRA, TOR, LAVA)
    ]
    after_a_pause, far_off, broken, clicked = (
        (361, MIRA, 1, 30, 64, 0, 1, 0, 1),
        (362, MIRA, 1, 500, 64, 0, 1, 0, 1),
        (363, MIRA, 1, 500, 64, 0, 1, 0, 0),
        (364, TOR, 1, 500, 64, 0, 1, 0, 2),
    )
    make(
        tmp_path,
        block=[*wall, after_a_pause, far_off, broken, clicked],
        container=[(9, TOR, 1, 4, 64, 0)] * 5,
    )
    logs = read(tmp_path)
    assert rows(logs.events, "type", "participants", "x") == [
        (0, "build", ["Mira"], 0),
        (0, "build", ["Tor"], 0),
        (9, "container", ["Tor"], 4),
        (361, "build", ["Mira"], 30),
        (362, "build", ["Mira"], 500),
        (363, "break", ["Mira"], 500),
    ]
    assert (logs.files[0].account.records, logs.files[0].account.skipped) == (27, 21)


def test_old_chat_has_no_place_but_its_players_world(tmp_path):
    old = {name: header for name, header in COLUMNS.items() if name not in ("entity_map", "username_log")}
    path = make(
        tmp_path,
        old | {"chat": "time, user, message"},
        chat=[(5, MIRA, "hot"), (6, TOR, "where")],
        block=[(0, MIRA, 2, 7, 64, 8, 61, 99, 3)],
    )
    (packed := tmp_path / "backup.gz").write_bytes(gzip.compress(path.read_bytes()))
    logs = read(packed)
    assert rows(logs.chat, "world", "x") == [(5, "world_nether", None), (6, "world", None)]
    assert rows(logs.events, "name") == [(0, "Blaze")]


def test_a_rename_keeps_the_player_and_the_ids(tmp_path):
    chat, history = (
        [(5, MIRA, 1, 0, 0, 0, "hi")],
        [(1, NOON, f"{UUID}1", "Mira"), (2, NOON + 99, f"{UUID}1", "Arim")],
    )
    make(tmp_path / "a", chat=chat, username_log=history[:1])
    make(tmp_path / "b", chat=chat, username_log=history, user=[(1, 0, "Arim", f"{UUID}1")])
    before, after = read(tmp_path / "a"), read(tmp_path / "b")
    assert after.chat == before.chat and after.names.of("Arim") == "Mira"
    assert read(tmp_path).chat["world"].to_pylist() == ["a/world", "b/world"]


@pytest.mark.parametrize(
    ("name", "hour", "zone"),
    [
        ("2021-03-01-1.log", 12, "UTC"),
        ("2021-03-01-1.log", 13, "Europe/Berlin"),
        ("2021-03-01-1.log", 7, "UTC"),
        ("latest.log", 13, "UTC"),
    ],
)
def test_nothing_counts_twice_beside_the_text_logs(tmp_path, name, hour, zone):
    make(
        tmp_path,
        chat=[(5, MIRA, 2, 10, 64, 20, "&chi"), (6, MIRA, 2, 10, 64, 20, "&chi")],
        session=[(1, MIRA, 2, 1, 64, 2, 1)],
        block=[(20, MIRA, 2, 7, 64, 8, 0, TOR, 3)],
    )
    lines = {
        "00:00": "Mira[/192.0.2.1:5000] logged in with entity id 1 at (1, 64, 2)",
        "00:01": "Mira joined the game",
        "00:02": "Tor joined the game",
        "00:05": "<~Nick> hi",
        "00:07": "<~Nick> hi",
        "00:20": "Tor was slain by Mira",
        "00:30": "Mira has made the advancement [Hot Stuff]",
        "15:05": "<Mira> hi",
    }
    write(
        tmp_path,
        {f"logs/{name}": [f"[{hour:02}:{at}] [Server thread/INFO]: {body}" for at, body in lines.items()]},
    )
    logs = read(tmp_path, timezone=zone)
    assert rows(logs.chat, "world", "x") == [
        (5, "world_nether", 10),
        (6, "world_nether", 10),
        (905, "world_nether", None),
    ]
    assert [row[:2] for row in rows(logs.events, "type")] == [
        (1, "join"),
        (2, "join"),
        (20, "death"),
        (20, "kill"),
        (30, "advancement"),
    ]
    assert set(logs.events["world"].to_pylist()) == {"world_nether"}
    assert logs.files[0].account.duplicates >= 5


def test_a_player_renamed_before_the_plugin_came_is_one_player_in_both(tmp_path):
    make(tmp_path, chat=[(5, MIRA, 1, 0, 0, 0, "new")])
    log = [f"[12:00:00] [User Authenticator #1/INFO]: UUID of player Arim is {UUID}1"]
    write(tmp_path, {"logs/2020-01-01-1.log": [*log, "[12:00:09] [Server thread/INFO]: <Arim> old"]})
    assert read(tmp_path).chat["speaker"].to_pylist() == ["Arim", "Arim"]


def test_rows_that_a_running_server_has_not_yet_merged_are_read(tmp_path):
    path = make(tmp_path, journal="WAL", chat=[(5, MIRA, 1, 0, 0, 0, "hi")])
    settings, counts = Input(chat=[str(tmp_path / "plugins")]), []
    with closing(sqlite3.connect(path)) as server:
        for second in (6, 7):
            server.execute("INSERT INTO co_chat VALUES (?, 1, 1, 0, 0, 0, 'more')", [NOON + second])
            server.commit()
            logs = normalise(list_files(settings), settings, cache=Cache(tmp_path / "cache"))
            counts.append(len(logs.chat))
    assert counts == [2, 3]


def test_another_server_or_day_keeps_its_rows(tmp_path):
    make(tmp_path / "a", chat=[(5, MIRA, 1, 0, 0, 0, "hi"), (9, MIRA, 1, 0, 0, 0, "bye")])
    log = ["[12:00:05] [Server thread/INFO]: <Mira> hi", "[12:00:09] [Server thread/INFO]: <Mira> bye"]
    write(tmp_path, {"a/logs/2021-02-28-1.log": log, "b/logs/2021-03-01-1.log": [log[0].replace("hi", "ho")]})
    assert sorted(read(tmp_path).chat["world"].to_pylist()) == ["b", *["world"] * 4]


def test_a_damaged_database_is_named(tmp_path):
    path = make(tmp_path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(WorldchatError, match=r"database\.db cannot be read"):
        read(tmp_path)


def test_the_duckdb_store_reads_as_the_sqlite_one(tmp_path):
    users = [*KNOWN["user"], (5, 0, "#wither", None)]
    tables = {
        "user": users,
        "chat": [(5, MIRA, 2, 10, 64, -20, "hello")],
        "session": [(0, MIRA, 1, 1, 64, 2, 1)],
        "block": [(10, MIRA, 1, 7, 64, 8, 1, 0, 1), (30, 5, 1, 7, 64, 8, 0, MIRA, 3)],
    }
    (path := tmp_path / "b/plugins/CoreProtect/database.duckdb").parent.mkdir(parents=True)
    with closing(sqlite3.connect(make(tmp_path / "a", **tables))) as old, duckdb.connect(path) as new:
        for name in COLUMNS:
            stored = old.execute(f"SELECT rowid AS rowid, * FROM co_{name}")
            texts = {"uuid", "world", "entity", "message", "user" * name.startswith("user")}
            header = ", ".join(
                f'"{c}" {"VARCHAR" if c in texts else "INTEGER"}' for c, *_ in stored.description
            )
            new.execute(f"CREATE TABLE co_{name} ({header})")
            for row in stored:
                new.execute(f"INSERT INTO co_{name} VALUES ({', '.join('?' * len(row))})", row)
    before, expected, logs = path.read_bytes(), read(tmp_path / "a"), read(tmp_path / "b")
    assert (logs.chat, logs.events) == (expected.chat, expected.events)
    assert rows(logs.events, "type", "name")[1:] == [
        (10, "build", None),
        (30, "death", "Wither or Wither Skeleton"),
    ]
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == before
    path.write_bytes(before[:20_000])
    with pytest.raises(WorldchatError, match=r"database\.duckdb cannot be read"):
        read(tmp_path / "b")
