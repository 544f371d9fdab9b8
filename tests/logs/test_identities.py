"""Who is who: renames, nicknames, names learned from other files, and what is said of skipped lines."""

import datetime
import hashlib
import json
import logging
import os
import shutil
import uuid

import pytest
from support import shared
from support.game_logs import ingest, rows, write

from worldchat.config.inputs import Input
from worldchat.logs.discovery import list_files
from worldchat.logs.names import PlayerNames, other_names
from worldchat.logs.normalising import normalise, read_logs
from worldchat.logs.parsing import Cache
from worldchat.logs.skipped import commonest_shapes
from worldchat.names import NameFinder

ONE, TWO = (f"{digit * 8}-2222-4333-8444-555555555555" for digit in "12")


def day(number, *bodies):
    lines = [f"[10:{n // 60:02}:{n % 60:02}] [Server thread/INFO]: {body}" for n, body in enumerate(bodies)]
    return {f"logs/2022-06-{number:02}-1.log": lines}


RENAMED = (
    day(1, f"UUID of player Ann is {ONE}", "<Ann> one")
    | day(2, f"UUID of player Annika is {ONE}", "<Annika> two")
    | day(3, "<Annika> three")
)


def test_a_renamed_account_is_one_player_and_its_rows_keep_their_ids(tmp_path):
    alone = ingest(tmp_path / "a", day(3, "<Annika> three"))
    logs = ingest(tmp_path / "b", RENAMED | day(4, f"UUID of player Ann is {TWO}", "<Ann> four"))
    assert rows(logs.chat, "speaker") == ["Ann", "Ann", "Ann", "Ann (2)"]
    assert logs.chat["id"][2] == alone.chat["id"][0]


def test_a_former_name_without_ids_and_ids_that_are_made_from_names(tmp_path):
    offline = uuid.UUID(bytes=hashlib.md5(b"OfflinePlayer:Ann").digest(), version=3)
    files = day(1, f"UUID of player Ann is {offline}", "<Ann> one", "<Bo> two")
    files |= day(
        2, f"UUID of player Ann is {ONE}", "<Ann> three", "Bob (formerly known as Bo) joined the game"
    )
    files |= day(3, f"UUID of player Bob is {TWO}", "<Bob> four")
    assert rows(ingest(tmp_path, files).chat, "speaker") == ["Ann", "Bo", "Ann", "Bo"]


def test_nicknames(tmp_path):
    commands = [f"Ann issued server command: /nick {nick}" for nick in ("&cAnnie", "Bob")]
    login = "Bob[/192.0.2.1:5] logged in with entity id 1"
    files = day(1, *commands, "~Bobcat joined the game", login) | day(
        2, "<~Annie> a", "<Bob> b", "<~Bobcat> c"
    )
    logs = ingest(tmp_path, files)
    assert rows(logs.chat, "speaker") == ["Ann", "Bob", "Bob"]
    assert rows(logs.events, "type", "participants") == [("join", ["Bob"])]


@pytest.mark.parametrize(
    ("settings", "speakers"),
    [
        ({"ignore_speakers": ["annika"]}, []),
        ({"aliases": [["Boss", "Annika"]]}, ["Boss"] * 3),
        ({"aliases": [["Annika", "Ann"]]}, ["Annika"] * 3),
        ({"aliases": [["Annika", "Alt"]]}, ["Annika"] * 3),
    ],
)
def test_a_former_name_works_in_settings(tmp_path, settings, speakers):
    assert rows(ingest(tmp_path, RENAMED, **settings).chat, "speaker") == speakers


def test_a_former_name_works_in_tables_look_ups_and_pseudonyms(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    files = (
        RENAMED
        | day(4, "<Bob> hi §cannika")
        | {"e.csv": ["time,type,participants", "2022-06-02 10:00:01,duel,Annika"]}
    )
    plain = ingest(tmp_path / "logs", files)
    assert rows(plain.events, "participants") == [["Ann"]]
    plain.names.save(tmp_path / "names.parquet")
    assert other_names(tmp_path) == {"Annika": "Ann"}
    logs = ingest(tmp_path / "logs", {}, pseudonymise=True)
    logs.names.save(tmp_path / "names.parquet")
    ann = rows(logs.chat, "speaker")[0]
    assert PlayerNames(Input(pseudonymise=True), tmp_path).of("Annika") == ann
    assert "annika" not in rows(logs.chat, "text")[3].lower()
    assert b"Ann" not in (tmp_path / "names.parquet").read_bytes()


def test_names_are_found_through_colour_codes():
    finder = NameFinder(["Mira", "Ann"])
    assert finder.replace("&Ann, §cMi§ara and \x1b[31mmira", lambda name: "X") == "&X, §cX and \x1b[31mX"


def test_only_a_file_that_asked_about_a_new_player_is_read_again(tmp_path, caplog):
    def run():
        caplog.clear()
        logs = normalise(list_files(settings), settings, cache=Cache(tmp_path / "cache"))
        return logs, [message[-8:-6] for message in caplog.messages if message.startswith("Parsing")]

    caplog.set_level(logging.INFO, "worldchat")
    settings = Input(chat=tmp_path / "logs")
    write(tmp_path, day(1, "Red Ann drowned") | day(2, "<Bob> hi", "Red Cy drowned"))
    assert not len(run()[0].events)
    write(tmp_path, day(3, "<Ann> hi"))
    logs, read = run()
    assert (rows(logs.events, "participants"), read) == ([["Ann"]], ["03", "01"])
    assert run()[1] == []


def test_many_skipped_lines_that_name_a_player_draw_a_warning_with_an_example(tmp_path, caplog):
    noise = [f"Ann issued server command: /home {n}" for n in range(40)] + ["Preparing spawn area: 3%"] * 40
    assert not ingest(tmp_path, day(1, "<Ann> hi", *noise)).warnings
    logs = ingest(tmp_path, day(2, *(f"(G) Ann ~ see you at {n} on 192.0.2.1" for n in range(9))))
    [warning] = logs.warnings
    assert "About 9 skipped" in warning
    assert "2022-06-02-1.log, line 1: '(G) Ann ~ see you at 0 on [address]'" in warning
    assert commonest_shapes(logs.files, 1)[0][:2] == ("(G) PLAYER ~ ...", 9)
    write(tmp_path, {"logs/latest.log": ["[09:00:00] [Server thread/INFO]: <Ann> new"]})
    read_logs(tmp_path)
    assert [word for word in ("skipped lines", "has no date") if word in caplog.text] == [
        "skipped lines",
        "has no date",
    ]


def test_the_reported_logs(tmp_path):
    for case in sorted(shared("reported").iterdir()):
        want, folder = json.loads((case / "want.json").read_bytes()), tmp_path / case.name
        shutil.copytree(case / "logs", folder)
        for name, time in want.get("mtimes", {}).items():
            os.utime(folder / name, (datetime.datetime.fromisoformat(time).timestamp(),) * 2)
        chat, events = read_logs(folder, settings=want["input"])
        assert rows(chat, "time", "speaker", "text") == [
            (t.replace("T", " "), *rest) for t, *rest in want["chat"]
        ]
        types = {event[1] for event in want["events"]}
        found = [
            row
            for row in rows(events, "time", "type", "name", "participants")
            if row[1] in types or not types
        ]
        assert len(found) == len(want["events"]), case.name
        for (time, kind, name, party), row in zip(want["events"], found, strict=True):
            assert row == (time.replace("T", " "), kind, name or row[2], party)
