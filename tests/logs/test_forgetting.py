"""`input.forget`, and what `ignore_speakers` does to events."""

import shutil

import pyarrow.parquet as pq
from support import snakemake
from support.game_logs import write
from support.tables import load, said, write_csv

EVENTS = ("time", "type", "participants", "by", "reason")


def lines(*bodies):
    return [f"[10:{minute:02}:00] [Server thread/INFO]: {body}" for minute, body in enumerate(bodies)]


def login(name, account):
    return f"UUID of player {name} is {account}a1b2c3d-0000-4000-8000-0123456789ab", f"{name} joined the game"


SERVER = {
    "logs/2020-04-01-1.log": lines(
        *login("Quillon_7", 1),
        *login("Brann", 2),
        "<Quillon_7> my locker code is marmalade",
        "<Brann> hi quillon, is QUILLON_7's base near?",
        "Brann was slain by Quillon_7",
        "Quillon_7 was slain by Brann",
        "[Brann: Kicked Quillon_7: spam]",
    ),
    "logs/2020-04-02-1.log": lines(
        *login("Zephyrine", 1), *login("Brann", 2), "<Zephyrine> marmalade again", "<Brann> hi Zephyrine"
    ),
}


def test_a_player_is_forgotten_under_all_their_names(tmp_path):
    write(tmp_path, SERVER)
    whole, logs = load(tmp_path / "logs"), load(tmp_path / "logs", forget="zephyrine")
    assert [row[1:] for row in said(logs)] == [
        ("Brann", "hi [forgotten], is [forgotten]'s base near?"),
        ("Brann", "hi [forgotten]"),
    ]
    assert logs.chat["id"].to_pylist() == whole.chat["id"].to_pylist()[1::2]
    assert logs.events["type"].to_pylist() == ["join", "death", "kill", "join"]
    assert logs.events["participants"].to_pylist() == [["Brann"]] * 4


def test_others_keep_their_names_and_their_part_in_events(tmp_path):
    chat = write_csv(tmp_path / "c.csv", [(0, "Mira", "a"), (1, "Mira_Bell", "Mira is not Mira_Bell")])
    rows = [(0, "kill", "Mira|Mira_Bell", "", ""), (1, "join", "Mira", "", ""), (2, "lag", "", "", "")]
    events = write_csv(tmp_path / "e.csv", [*rows, (3, "ban", "Mira_Bell", "Mira", "hit Mira")], EVENTS)
    for setting, shown in (("forget", "[forgotten]"), ("ignore_speakers", "Mira")):
        logs = load(chat, events=events, **{setting: "Mira"})
        assert said(logs) == [(1, "Mira_Bell", f"{shown} is not Mira_Bell")]
        assert [tuple(row.values()) for row in logs.events.select(EVENTS[1:]).to_pylist()] == [
            ("kill", ["Mira_Bell"], None, None),
            ("lag", [], None, None),
            ("ban", ["Mira_Bell"], shown, f"hit {shown}"),
        ]


def telling_files(*folders):
    """Those that hold a name or a word of the player's, in their path, their bytes or their rows."""
    found = []
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        data = path.read_bytes()
        text = str(pq.read_table(path).to_pylist()) if data.startswith(b"PAR1") else data.decode("latin1")
        if any(word in f"{path.name} {text}".lower() for word in ("quillon", "zephyrine", "marmalade")):
            found.append(path)
    return found


def test_nothing_is_left_in_the_results_or_the_history(tmp_path, monkeypatch):
    def run(*targets, **settings):
        config = {"results": "out", "input": {"chat": ["logs"], "history": "kept", **settings}}
        done = snakemake(tmp_path, config, *targets)
        assert done.returncode == 0, done.stdout
        return pq.read_table(tmp_path / "out/normalised/chat.parquet")["speaker"].to_pylist()

    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "private"))
    folders = [tmp_path / name for name in ("out", "kept", "private", ".snakemake")]
    write(tmp_path, SERVER)
    (tmp_path / "logs/Quillon_7.csv").write_text(
        "time,speaker,text\n2020-04-03,Brann,hi\nlater,x,marmalade\n"
    )
    settings = {"max_rejected": 1, "aliases": [["Quillon_7", "Quillon_8"]]}
    run("encode", **settings)
    assert {"chat.parquet", "kept", "ingest"} <= {path.parent.name for path in telling_files(*folders)}
    (tmp_path / "logs/2020-04-01-1.log").unlink()
    assert run("ingest", forget=["Quillon_7"], **settings) == ["Brann"] * 3
    assert telling_files(*folders) == []
    # No log shows the rename any more.
    shutil.rmtree(tmp_path / "out")
    assert run("normalise", forget=["Quillon_7"], **settings) == ["Brann"] * 3
