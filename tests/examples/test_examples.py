"""The converters on made-up sources, and the ways in which a source arrives."""

import dataclasses
import functools
import gzip
import hashlib
import http.server
import json
import pkgutil
import sqlite3
import subprocess
import tarfile
import threading
from contextlib import closing

import pytest
from support.game_logs import write

from worldchat.cli import main
from worldchat.cli.options import load_settings
from worldchat.examples import corpus as repository
from worldchat.examples import dialogues, minecraft_dialogue, ubuntu_irc
from worldchat.examples.corpus import CORPORA, config_text
from worldchat.logs.normalising import load_logs

SEATS = [
    {"name": name, "is_mafia": name == "Tor", "is_llm": name == "Mira"} for name in ("Mira", "Quill", "Tor")
]
MAFIA = {
    "LICENSE": ["Made up."],
    "games/0001/config.json": [json.dumps({"players": SEATS})],
    "games/0001/public_daytime_chat.txt": [
        "[10:00:05] Mira: see www.example.org",
        "[10:00:05] Mira: see www.example.org",
        "[10:01:00] Game-Manager: Mira voted for Quill",
        "[10:01:01] Game-Manager: Quill voted for Tor",
    ],
    "games/0001/public_manager_chat.txt": [
        "[10:00:00] Game-Manager: Now it's Daytime for 2 minutes",
        "[10:02:00] Game-Manager: Quill was voted out. Their role was bystander",
    ],
    "games/0001/public_nighttime_chat.txt": ["[10:03:00] Tor: good"],
}


def git(folder, *arguments):
    identity = ["-c", "user.name=x", "-c", "user.email=x@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A repository that `mafia` is pinned to, in a working folder."""
    monkeypatch.chdir(tmp_path)
    write(folder := tmp_path / "clone", MAFIA | {"README.md": ["unused"]})
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "first")
    sums = "".join(f"{hashlib.sha256((folder / path).read_bytes()).hexdigest()}  {path}\n" for path in MAFIA)
    commit, checksum = git(folder, "rev-parse", "HEAD"), hashlib.sha256(sums.encode()).hexdigest()
    monkeypatch.setitem(
        CORPORA, "mafia", dataclasses.replace(CORPORA["mafia"], commit=commit, sha256=checksum)
    )
    return folder


def test_a_clone_that_has_moved_on_gives_the_pinned_tables_and_a_config(clone, tmp_path, capsys):
    write(clone, {"games/0001/public_nighttime_chat.txt": ["[10:03:00] Tor: changed"]})
    git(clone, "commit", "-qam", "second")
    assert main(["example", "mafia", "--source", "clone"]) == 0
    said = capsys.readouterr().out
    assert "Licence:  MIT" in said and "Citation: Niv Eckhaus" in said
    logs = load_logs(load_settings(tmp_path / "my.yaml").input)
    assert logs.chat["speaker"].to_pylist() == ["p1", "p3"]
    assert logs.chat["text"].to_pylist() == ["see [url]", "good"]
    assert logs.events["type"].to_pylist() == ["vote", "vote", "lynch"]
    assert logs.events["participants"].to_pylist() == [["p1", "p2"], ["p2", "p3"], ["p2", "p1"]]
    assert main(["example", "mafia", "--source", "clone", "--out", "other.yaml"]) == 1
    assert "--force" in capsys.readouterr().err


def test_other_files_are_refused_and_nothing_is_written(clone, tmp_path, capsys):
    write(tmp_path / "copy", MAFIA | {"LICENSE": ["Another."]})
    assert main(["example", "mafia", "--source", "copy"]) == 1
    assert "checksum differs" in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"clone", "copy"}
    write(tmp_path / "copy", MAFIA)
    assert main(["example", "mafia", "--source", "copy"]) == 0


def test_a_download_is_unpacked_and_a_failed_one_names_the_way_round(clone, tmp_path, monkeypatch, capsys):
    pinned = CORPORA["mafia"]
    archive = tmp_path / "site" / pinned.repository / "tar.gz" / pinned.commit
    archive.parent.mkdir(parents=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(repository, "ARCHIVES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        absent = main(["example", "mafia"])
        with tarfile.open(archive, "w:gz") as packed:
            packed.add(clone, "top")
        whole = archive.read_bytes()
        archive.write_bytes(whole[: len(whole) // 2])
        cut = main(["example", "mafia"])
        archive.write_bytes(whole)
        done = main(["example", "mafia"])
        server.shutdown()
    assert (absent, cut, done) == (1, 1, 0)
    assert capsys.readouterr().err.count("--source") == 2
    assert b"p3,night,good,Tor,mafia,0\n" in gzip.decompress((tmp_path / "mafia/chat.csv.gz").read_bytes())


@pytest.mark.parametrize("name", CORPORA)
def test_each_has_a_converter_and_a_valid_config(name, tmp_path):
    assert callable(pkgutil.resolve_name(CORPORA[name].converter))
    path = tmp_path / "my.yaml"
    path.write_text(config_text(CORPORA[name], tmp_path / "a: #b", ["chat"], "results"))
    assert load_settings(path).input.chat[0].path == str(tmp_path / "a: #b/chat.csv.gz")


def test_irc_follows_a_clock_of_12_hours_and_links_through_context(tmp_path):
    log = [
        "[12:59] <mira> help",
        "=== tor [~t@example.org] has joined",
        "[01:00] <tor> yes?",
        "[01:01]  * quill nods",
    ]
    links = ["1 1 -", "0 2 -", "0 3 -"]
    write(tmp_path, {"data/dev/2005-01-02_03.ascii.txt": log, "data/dev/2005-01-02_03.annotation.txt": links})
    tables = ubuntu_irc.convert(tmp_path)
    assert [(row[1][11:16], *row[5:]) for row in tables["chat"][1:]] == [
        ("12:59", "mira", "say", "help"),
        ("12:59", "tor", "system", "tor has joined"),
        ("13:00", "tor", "say", "yes?"),
        ("13:01", "quill", "action", "nods"),
    ]
    assert [row[1][-2:] for row in tables["labels/conversations"][1:]] == ["c1", "c2", "c2"]


def test_minecraft_events_are_the_differences_between_snapshots(tmp_path):
    block = {"Type": "cwc_minecraft_red_rn", "AbsoluteCoordinates": {"X": 4, "Y": 1, "Z": -2}}
    history = ["<Builder> Mission has started.", "<Architect> undo"]
    states = [
        {
            "Timestamp": "2018-04-01 10:00:00",
            "BuilderPosition": {"X": 1.234, "Z": 5},
            "BlocksInGrid": [block],
        },
        {"Timestamp": "2018-04-01 10:00:09", "ChatHistory": history, "BlocksInGrid": []},
    ]
    game = [json.dumps({"WorldStates": states})]
    write(tmp_path, {f"data/logs/{day}/B1-A2-C3/postprocessed-observations.json": game for day in "ab"})
    tables = minecraft_dialogue.convert(tmp_path)
    assert tables["chat"][1:] == [("2018-04-01T10:00:09", "B1-A2-C3", 1.23, 5, "p2", "architect", "undo")]
    assert [row[2:] for row in tables["events"][1:]] == [
        (kind, "red", "p1", 4, -2) for kind in ("place", "remove")
    ]


def test_star_is_cut_into_runs_of_13(tmp_path):
    agents = ["User", "Wizard"] * 7
    record = {
        "DialogueID": 7,
        "AnonymizedUserWorkerID": "u",
        "AnonymizedWizardWorkerID": "w",
        "CompletionLevel": "Complete",
        "Scenario": {"MultiTask": False, "WizardCapabilities": [{"Task": "weather"}]},
        "Events": [{"Agent": agent, "Action": "utter", "UnixTime": 0, "Text": "a"} for agent in agents],
    }
    cut_short = record | {"DialogueID": 8, "CompletionLevel": "EarlyDisconnect"}
    write(tmp_path, {"dialogues/7.json": [json.dumps(record)], "dialogues/8.json": [json.dumps(cut_short)]})
    tables = dialogues.convert_star(tmp_path)
    assert tables["labels/roles"][1:] == [
        ("star7/0", "u", "user"),
        ("star7/0", "w", "assistant"),
        ("star7/1", "w", "assistant"),
    ]
    assert tables["labels/activities"][1:] == [("star7/0", "weather"), ("star7/1", "weather")]


def test_multicat_prefers_the_corrected_text(tmp_path):
    (tmp_path / "datasette_interface").mkdir()
    with closing(sqlite3.connect(tmp_path / "datasette_interface/multicat.db")) as database:
        database.executescript("""
            CREATE TABLE participant (id, playername);
            INSERT INTO participant VALUES ('a', 'Red_1'), ('b', 'BLUE_2');
            CREATE TABLE trial (id, team);
            INSERT INTO trial VALUES ('T1', 'x');
            CREATE TABLE utterance (trial, start_timestamp, participant, asr_text, corrected_text);
            INSERT INTO utterance VALUES ('T1', '1:05', 'a', 'hear', 'here'), ('T1', '0:09', 'b', 'where', NULL);
        """)
    tables = dialogues.convert_multicat(tmp_path)
    assert [(row[1][11:], row[-1]) for row in tables["chat"][1:]] == [
        ("00:00:09", "where"),
        ("00:01:05", "here"),
    ]
    assert tables["labels/roles"][1:] == [("T1/0", "b", "engineer"), ("T1/0", "a", "medic")]
