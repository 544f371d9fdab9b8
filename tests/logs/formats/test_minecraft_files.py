"""Minecraft's files: their stamps and dates, the servers that they belong to, and what must not leave them."""

import datetime
import os

import pytest
from support.game_logs import everything, ingest, rows, write
from support.minecraft import DAY, LOGIN, info, minutes

from worldchat.errors import WorldchatError


def test_every_generation_of_prefix(tmp_path):
    prefixes = [
        "2020-04-12 18:00:05 [INFO] ",
        "2020-04-12 18:00:05 [INFO] [Minecraft-Server] ",
        "2020-04-12 18:00:05 [Server thread/INFO]: ",
        "[2020-04-12 18:00:05] [Server thread/INFO]: ",
        "18:00:05 [INFO] ",
        ">\x1b[2K[18:00:05 INFO]: ",
        "[18:00:05] [Server thread/INFO]: [Not Secure] ",
        "[18:00:05] [Server thread/INFO] [minecraft/DedicatedServer]: ",
        "[18:00:05] [Server thread/INFO] (Minecraft) ",
        "[12Apr2020 18:00:05.120] [Server thread/INFO] [net.minecraft.server.MinecraftServer/]: ",
        "[12avr.2020 18:00:05.120] [Server thread/INFO] [net.minecraft.server.MinecraftServer/]: ",
    ]
    files = {f"2020-04-12-{n}.log": [f"{prefix}<Mira> form {n}"] for n, prefix in enumerate(prefixes)}
    said = rows(ingest(tmp_path, files).chat, "time", "speaker", "text")
    assert set(said) == {("2020-04-12 18:00:05", "Mira", f"form {n}") for n in range(len(prefixes))}


@pytest.mark.parametrize(("clock", "date"), [("21:00:00", "12"), ("19:59:58", "12"), ("09:00:00", "13")])
def test_latest_log_takes_the_earliest_date_that_fits(tmp_path, clock, date):
    dated = [info("08:00:00", "<Mira> old"), info("20:00:00", "Stopping server")]
    logs = ingest(tmp_path, {f"logs/{DAY}": dated, "logs/latest.log": [info(clock, "<Mira> new")]})
    assert rows(logs.chat, "time")[-1] == f"2020-04-{date} {clock}"
    assert f"2020-04-{date}" in logs.notes[0]


def test_a_folders_date_is_for_its_undated_file(tmp_path):
    files = {DAY: [info("08:00:00", "<Mira> old")], "latest.log": [info("09:00:00", "<Mira> new")]}
    logs = ingest(tmp_path, files, chat=[{"path": str(tmp_path), "date": "2020-05-01"}])
    assert rows(logs.chat, "time") == ["2020-04-12 08:00:00", "2020-05-01 09:00:00"]
    assert not logs.notes


def test_rotation_keeps_ids_and_adds_no_copies(tmp_path):
    old, lines = {DAY: [info("20:00:00", "<Mira> a")]}, [info(f"09:00:0{n}", f"<Mira> {n}") for n in range(3)]
    before = ingest(tmp_path, old | {"latest.log": lines})
    after = ingest(tmp_path, {"2020-04-13-1.log": lines})
    assert after.chat["id"] == before.chat["id"]


def test_a_lone_latest_log_warns_of_its_guess(tmp_path):
    (tmp_path / "latest.log").write_text(info("09:00:00", "<Mira> new"))
    os.utime(tmp_path / "latest.log", (1586700000, 1586700000))
    logs = ingest(tmp_path, {})
    assert rows(logs.chat, "time") == ["2020-04-12 09:00:00"]
    assert "date:" in logs.warnings[0]


def test_a_servers_folder_is_a_world(tmp_path):
    line = [info("09:00:00", "<Mira> hi")]
    files = {f"a/logs/{DAY}": line, "a/logs/2019/2019-01-01-1.log": line, f"b/{DAY}": line}
    logs = ingest(tmp_path, files | {"a/server.log": ["2012-03-04 10:00:00 [INFO] <Mira> hi"]})
    assert rows(logs.chat, "world") == ["a", "a", "a", "b"]


def test_secrets_reach_nothing(tmp_path):
    bodies = [
        LOGIN,
        "UUID of player Mira is 076b1e9c-0000-4e84-b1c7-0638514aba2e",
        "Mira issued server command: /login hunter2",
        "Mira issued server command: tell Quill hunter2",
        "Mira tried command: login hunter2",
        "Mira whispers hunter2 to Quill",
        "[Mira: Banned IP 192.0.2.7: hunter2]",
        "[Mira -> Quill] hunter2",
        "[SocialSpy] Mira: hunter2",
        "login hunter2<--[HERE]",
        "<Mira> /login hunter2",
        "Mira lost connection: Internal Exception: /192.0.2.7:5000",
    ]
    lines = [info("18:00:00", body) for body in bodies] + [info("25:00:00", LOGIN)]
    seen = everything(ingest(tmp_path, {DAY: lines}, max_rejected=1))
    assert "issued server command" in seen
    assert not [secret for secret in ("hunter2", "192.0.2", "076b1e9c") if secret in seen]


def test_a_backups_date_is_not_latest_logs(tmp_path):
    files = {DAY: [info("08:00:00", "<Mira> old")], "latest.log": [info("09:00:00", "<Mira> new")]}
    logs = ingest(tmp_path, {f"2020-06-01/{name}": lines for name, lines in files.items()})
    assert rows(logs.chat, "time")[-1] == "2020-04-12 09:00:00"


def test_a_players_own_log_gives_each_line_once(tmp_path):
    lines = [
        info("18:00:00", "Starting integrated minecraft server version 1.19.2"),
        info("18:00:01", "Mira joined the game"),
        info("18:00:02", "<Mira> at home"),
        info("18:00:02", "[CHAT] <Mira> at home", "Render thread"),
        info("18:00:03", "Mira drowned"),
        info("18:00:03", "[System] [CHAT] Mira drowned", "Render thread"),
        info("18:05:00", "Connecting to 192.0.2.7, 25565", "Render thread"),
        info("18:05:01", "[CHAT] <Quill> welcome", "Render thread"),
        info("18:05:02", "[CHAT] Quill whispers to you: a secret", "Render thread"),
        info("18:05:03", "[System] [CHAT] Quill was slain by Zombie", "Render thread"),
        info("18:05:04", "[CHAT] <Brann> forged by a player called CHAT"),
    ]
    logs = ingest(tmp_path, {DAY: lines})
    assert rows(logs.chat, "speaker", "text") == [("Mira", "at home"), ("Quill", "welcome")]
    assert rows(logs.events, "type", "participants") == [
        ("join", ["Mira"]),
        ("death", ["Mira"]),
        ("death", ["Quill"]),
    ]
    assert "secret" not in everything(logs)


def test_forges_months_in_other_languages(tmp_path):
    dates = ["05juil.2023", "05июл.2023", "057月2023", "05lip2023", "05März2023", "05Sept2023"]
    lines = [f"[{date} 10:00:00.100] [Server thread/INFO] [minecraft/A]: <Mira> hi" for date in dates]
    assert [time[5:10] for time in rows(ingest(tmp_path, {"latest.log": lines}).chat, "time")] == [
        "03-05",
        *["07-05"] * 4,
        "09-05",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "12:00:06 [INFO] [Mira] <-> ServerConnector [lobby] has connected",
        "[12:00:05 INFO]: [connected player] Mira (/192.0.2.1:5000) has connected",
    ],
)
def test_a_proxys_log_is_named_as_such(tmp_path, line):
    with pytest.raises(WorldchatError, match=r"proxy\.log: it is a proxy's log"):
        ingest(tmp_path, {"proxy/proxy.log": [line]})
    logs = ingest(tmp_path, {f"lobby/{DAY}": minutes(["[Mira] <-> ServerConnector"])})
    assert rows(logs.chat, "world") == ["lobby"] and "proxy's log" in logs.warnings[0]


@pytest.mark.parametrize(
    ("changed", "zone", "date"),
    [
        ("2020-04-20 20:00:30", "UTC", "20"),
        ("2020-04-21 00:00:30", "America/New_York", "21"),
        ("2020-04-20 11:17:00", "UTC", "13"),
        ("2020-04-01 20:00:00", "UTC", "13"),
    ],
)
def test_the_files_time_dates_it_only_where_it_fits(tmp_path, changed, zone, date):
    write(tmp_path, {DAY: [info("21:00:00", "<Mira> old")], "latest.log": [info("20:00:00", "<Mira> new")]})
    seconds = datetime.datetime.fromisoformat(f"{changed}Z").timestamp()
    os.utime(tmp_path / "latest.log", (seconds, seconds))
    assert rows(ingest(tmp_path, {}, timezone=zone).chat, "time")[1][8:10] == date


def test_debug_logs_add_nothing(tmp_path):
    old, new = [info("04:00:00", LOGIN)], [info("03:00:00", "Mira drowned"), info("03:00:09", "<Mira> oops")]
    files = {DAY: old, "2020-04-15-1.log": [info("09:00:00", "Done")], "latest.log": new}
    logs = ingest(tmp_path, files | {"debug.log": new, "debug-1.log": old})
    assert rows(logs.events, "time") == ["2020-04-12 04:00:00", "2020-04-16 03:00:00"]
    assert len(logs.chat) == 1


def test_the_next_number_of_a_day_may_begin_after_its_midnight(tmp_path):
    files = {DAY: [info("23:57:00", "<Mira> a")], "2020-04-12-2.log": [info("00:02:00", "<Mira> b")]}
    assert rows(ingest(tmp_path, files).chat, "time") == ["2020-04-12 23:57:00", "2020-04-13 00:02:00"]
