"""Names are planted wherever a user's files and settings can hold one, and every result is searched for them."""

import json
import random
import re
import tarfile
import zlib
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import ROOT, python, snakemake
from support.tables import write_csv

import worldchat

NAMES = ["Zorblax", "Quibbet", "Vexmoor", "Jyntha", "Wumpkin"]
FORMER, ABSENT = "Oxthorn", "Grumbolt"
PLANTED = re.compile("|".join([*NAMES, FORMER, ABSENT]).encode(), re.IGNORECASE)
CONFIG = {
    "input": {
        "chat": ["ZORBLAX_chat.csv"],
        "events": ["events.csv"],
        "labels": "labels of jyntha",
        "aliases": [["Zorblax", FORMER]],
        "ignore_speakers": [ABSENT],
    },
    "split": {"test_from": "auto"},
    "activities": [
        {"name": "quibbet_duel_vexmoor_s_wyrm", "type": "quibbet_duel", "names": ["VEXMOOR's wyrm"]}
    ],
    "models": ["paper"],
    "detection": {"grids": [{"square": 4, "span": "3min"}]},
    "forensics": {"spans": ["1min"]},
    "map": {"worlds": ["JynthaLand"], "landmarks": "landmarks.csv"},
    "conversations": {"channels": [{"name": "DM-Wumpkin", "reach": "world"}]},
}


def plant(folder):
    draw = random.Random(0)

    def text():
        one, other = draw.choice(NAMES), draw.choice([*NAMES, FORMER])
        mention = draw.choice(
            [one.upper(), f"§c{one}§r", f"{one[:3]}&6{one[3:]}", f"@{other.lower()}'s", f"{one}2"]
        )
        return f"{draw.choice(['pull the wyrm', 'selling axes', 'heal please'])} {mention}"

    def somewhere():
        return draw.choice(["JynthaLand", "zorblax2024"]), draw.randrange(8), draw.randrange(8)

    chat = [
        (9 * n, draw.choice(NAMES), text(), *somewhere(), draw.choice(["say", "dm-wumpkin"]))
        for n in range(400)
    ]
    chat = [(*row, f"{row[1].lower()}{n}" if n % 3 == 0 else "") for n, row in enumerate(chat)]
    write_csv(
        folder / "ZORBLAX_chat.csv", chat, ("time", "speaker", "text", "world", "x", "y", "channel", "id")
    )
    events = [
        (71 * n, "Quibbet_duel", draw.choice(["vexmoor's wyrm", "rat"]), "Jyntha, Wumpkin", *somewhere())
        for n in range(50)
    ]
    write_csv(folder / "events.csv", events, ("time", "type", "name", "participants", "world", "x", "y"))
    (folder / "landmarks.csv").write_text("name,x,y\nVexmoor's tower,1,1\n")
    # Labels with the ids of a run without pseudonyms, and one that draws a warning.
    plain, _ = worldchat.read_logs(folder / "ZORBLAX_chat.csv")
    plain["conversation"] = [f"Quibbet {world} {n // 20}" for n, world in enumerate(plain["world"])]
    labels = folder / "labels of jyntha"
    labels.mkdir()
    text = plain[["id", "conversation"]].to_csv(index=False) + "wumpkin-lost,Quibbet alone\n"
    (labels / "conversations.csv").write_text(text)
    first = plain.drop_duplicates("conversation")
    first = first.assign(activity=["trading", "fighting"] * (len(first) // 2), role="leader")
    first[["conversation", "activity"]].to_csv(labels / "activities.csv", index=False)
    first[["conversation", "speaker", "role"]].to_csv(labels / "roles.csv", index=False)


def contents(path):
    """As stored, and as any reader would unpack it. NumPy and PDF store text with several bytes a letter."""
    yield (data := path.read_bytes()).replace(b"\0", b"")
    if data.startswith(b"PAR1"):
        yield str(pq.read_table(path).to_pydict()).encode()
    elif path.suffix == ".arrow":
        yield str(pa.ipc.open_file(data).read_all().to_pydict()).encode()
    for stream in re.finditer(rb"stream\r?\n", data):
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(data[stream.end() :]).replace(b"\0", b"")


def naming(results):
    """The files that hold a name, also one that colour codes have cut in two."""
    return {
        str(path.relative_to(results))
        for path in results.rglob("*")
        if path.is_file()
        and any(PLANTED.search(re.sub(rb"&6", b"", data)) for data in [path.name.encode(), *contents(path)])
    }


@pytest.fixture(autouse=True)
def private(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "private"))


def run(folder, config, *targets):
    done = snakemake(folder, config, *targets)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_no_name_is_left_after_a_switch(tmp_path):
    plant(tmp_path)
    results, hidden = tmp_path / "results", CONFIG | {"input": CONFIG["input"] | {"pseudonymise": True}}
    run(tmp_path, CONFIG, "detection", "map")
    before = {name: pd.read_csv(results / f"tables/{name}.csv") for name in ("detection", "map_segments")}
    assert {"normalised/events.parquet", "map/about.json", "manifest.json"} < naming(results)
    (results / "labelling").mkdir()
    sheet = "conversation,message,activity,role,speaker\nZorblax,id:lost,trading,,Zorblax\n"
    (results / "labelling/sheet-1.csv").write_text(sheet)
    (results / "tables/mine.csv").write_text("my own\n")

    (tmp_path / "my.yaml").write_text(json.dumps(hidden))
    early = python(tmp_path, "worldchat", "digest")
    assert early.returncode == 1 and "still holds real names" in early.stdout

    said = run(tmp_path, hidden, "ingest")
    assert naming(results) == {"labelling/sheet-1.csv"}
    assert re.search(
        r"went.*figures \(\d+\).*\n.*left as they are: results/tables/mine.csv\..*\n.*sheet-1.csv", said
    )
    assert (results / "tables/mine.csv").exists()

    said = run(tmp_path, hidden)
    assert naming(results) == {"labelling/sheet-1.csv"}
    assert not PLANTED.search(said.encode())
    assert "earlier runs wrote" not in said
    assert "(1 of 401 rows have this fault)" in said
    for name, columns in (("detection", ["positives", "negatives"]), ("map_segments", ["x", "y"])):
        assert pd.read_csv(results / f"tables/{name}.csv")[columns].equals(before[name][columns])
    assert before["detection"]["positives"][0] > 0


def test_a_folder_of_the_first_release_is_emptied(tmp_path):
    with tarfile.open(ROOT / "tests/released/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = {path: path.stat().st_mtime for path in (tmp_path / "results").rglob("*") if path.is_file()}
    done = snakemake(tmp_path, {"input": {"chat": ["my.yaml"], "pseudonymise": True}}, "ingest")
    assert "my.yaml is in no known format" in done.stdout
    assert "my.yaml" not in (tmp_path / "results/logs/normalise.log").read_text()
    left = {path.parent.name for path, time in old.items() if path.exists() and path.stat().st_mtime == time}
    assert left == {"labelling"}
