"""Real Snakemake runs: what a change reruns, and what bad input says."""

import json
import os
import re
import shutil

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import ROOT, python, shared, snakemake
from support.worlds import write_logs

import worldchat

CONFIG = {
    "results": "out",
    "input": {"chat": ["chat {1}.csv"], "events": ["events.csv"]},
    "split": {"test_from": "auto"},
    "activities": [{"name": "kill", "type": "kill"}],
    "models": ["paper", "volume"],
    "detection": {"grids": [{"square": 4, "span": "3min"}]},
    "forensics": {"spans": []},
}
SUMMARIES = {"tabulate", "draw", "require", "detection"}
CHAIN = {"train", "score", "evaluate"}


class Project:
    """A finished run of a copy of the source, which a test may edit."""

    def __init__(self, folder):
        self.folder, self.root = folder, folder / "checkout"
        for name in ("src", "workflow", "profiles"):
            shutil.copytree(ROOT / name, self.root / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, self.root)
        write_logs(folder)

    def run(self, *options, **changes):
        """The rules that ran, each as often as it ran."""
        log = self.folder / "out/logs/snakemake.txt"
        log.unlink(missing_ok=True)
        done = snakemake(self.folder, CONFIG | changes, "detection", *options, root=self.root)
        assert done.returncode == 0, done.stdout
        self.output = done.stdout
        account = log.read_text() if log.exists() else done.stdout
        return re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):", account, re.MULTILINE)

    def table(self):
        return pd.read_csv(self.folder / "out/tables/detection.csv")


def test_only_what_a_setting_touches_runs_again(tmp_path):
    project = Project(tmp_path)
    assert {"normalise", "split", "group", *CHAIN} <= set(project.run())
    assert "area under the ROC curve" in project.output
    assert len(project.output.splitlines()) < 80
    first = project.table()
    # An upgraded library, as its metadata shows it.
    upgraded = project.root / "src/lightgbm-99.0.dist-info"
    upgraded.mkdir()
    (upgraded / "METADATA").write_text("Metadata-Version: 2.1\nName: lightgbm\nVersion: 99.0\n")
    assert {"normalise", "train"} <= set(project.run("--dry-run")) and "a library" in project.output
    shutil.rmtree(upgraded)
    assert project.run() == []
    scored = worldchat.read_scores(tmp_path / "out", "paper", "3min", 4)
    assert roc_auc_score(scored.label, scored.score.round(9)) == pytest.approx(first.auc[0])

    grids = {"grids": [*CONFIG["detection"]["grids"], {"span": "1min"}]}
    assert sorted(project.run(detection=grids)) == sorted({"group", *CHAIN, *SUMMARIES, "manifest"})
    assert list(project.table().span_s) == [180, 180, 60, 60]

    shutil.rmtree(tmp_path / ".snakemake")
    assert {*project.run("--dry-run", text={"smoothing": 0.6})} >= CHAIN
    assert re.search(r"rule train:\n(.+\n)* +reason: .*models.paper.smoothing: 0.9 -> 0.6", project.output)
    assert set(project.run(text={"smoothing": 0.6})) == {*CHAIN, *SUMMARIES, "manifest"}
    assert list(project.table().auc != first.auc) == [True, False]
    assert json.loads((tmp_path / "out/manifest.json").read_text())["settings"]["text"]["smoothing"] == 0.6

    shutil.rmtree(tmp_path / ".snakemake")
    project.run()
    assert project.table().equals(first)


def test_an_added_day_retrains_nothing_and_gives_a_cold_runs_tables(tmp_path):
    project, split = Project(tmp_path), {"test_from": "2020-09-13 12:55:00", "gap": "0s"}
    project.run(split=split)
    with (tmp_path / "chat {1}.csv").open("a") as file:
        file.write("2020-09-14 10:00:00,a,1,1,mute,pull novel\n")
    assert {"group", "score", "evaluate"} <= (ran := set(project.run(split=split))) and "train" not in ran
    project.run(split=split, results="cold", parts=3)
    for table in (tmp_path / "out/tables").iterdir():
        assert table.read_text() == (tmp_path / "cold/tables" / table.name).read_text()
    assert len(list(tmp_path.glob("out/scores/*/*/*"))) == 1
    pd.testing.assert_frame_equal(
        *(worldchat.read_scores(tmp_path / folder, "paper", "3min", 4) for folder in ("out", "cold"))
    )


@pytest.mark.slow
def test_changed_code_and_input_are_never_stale(tmp_path):
    project = Project(tmp_path)
    project.run()
    first = project.table()
    volume = project.root / "src/worldchat/detection/models/paper.py"
    volume.write_text(volume.read_text().replace("narrow(groups", "narrow(-groups"))
    project.run()
    assert project.table().auc[1] == pytest.approx(1 - first.auc[1])

    events = tmp_path / "events.csv"
    before = events.stat()
    events.write_text(events.read_text().replace("kill", "kilt"))
    os.utime(events, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.run()
    assert project.table().auc.isna().all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"results": "."}, "`results`: it is the working folder"),
        (
            {"split": {"test_from": "2003-06-01"}},
            r"training side empty: the logs run from 2020-09-13 .* auto",
        ),
        ({"input": {"chat": ["lost.csv"]}}, "lost.csv"),
        ({"input": {"chat": ["textless.csv"]}}, "textless.csv.*text"),
        ({"input": {"chat": ["chat {1}.csv"]}}, "No detection: the logs hold no events"),
        ({"sed": 1}, "Unknown setting `sed`"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, changes, message):
    write_logs(tmp_path)
    (tmp_path / "textless.csv").write_text("time,speaker\n2020-01-01 10:00:00,a\n")
    (tmp_path / "my.yaml").write_text(json.dumps(CONFIG | changes))
    done = python(tmp_path, "worldchat", "run", "detection")
    assert done.returncode == 1
    assert re.search(message, done.stdout), done.stdout
    assert done.stdout.count("worldchat error") == 1
    assert "Traceback" not in done.stdout


@pytest.mark.slow
def test_comparisons_do_not_depend_on_the_target(tmp_path):
    write_logs(tmp_path)
    config, table = CONFIG | {"forensics": {"spans": ["1min"]}}, tmp_path / "out/tables/comparisons.csv"
    assert snakemake(tmp_path, config, "forensics").returncode == 0
    first = pd.read_csv(table)
    assert snakemake(tmp_path, config | {"text": {"smoothing": 0.6}}, "detection").returncode == 0
    assert {*first.task} == {"detection", "forensics"}
    assert (first.difference != pd.read_csv(table).difference).all()


def test_a_folder_of_the_users_is_refused_only_if_an_output_would_touch_their_file(tmp_path):
    (tmp_path / "chat.csv").write_text("time,speaker,text\n2021-03-01 10:00:05,Mira,hello\n")
    config = {"results": "thesis", "input": {"chat": ["chat.csv"]}}
    names = ["thesis/corpus/messages/notes.txt", "thesis/tables/players.csv"]
    for file in (files := [tmp_path / name for name in names]):
        file.parent.mkdir(parents=True)
        file.write_text("mine")
    done = snakemake(tmp_path, config, "ingest")
    assert done.returncode == 1 and f"would overwrite or delete {', '.join(names)}" in done.stdout
    assert sorted(path for path in (tmp_path / "thesis").rglob("*") if path.is_file()) == files

    files[0].unlink()
    file = files[1].rename(tmp_path / "thesis/chapter.txt")
    assert snakemake(tmp_path, config, "ingest").returncode == 0 and file.read_text() == "mine"
    shutil.copy(tmp_path / "chat.csv", tmp_path / "thesis/tables/players.csv")
    done = snakemake(tmp_path, config | {"input": {"chat": ["thesis/tables/players.csv"]}}, "ingest")
    assert done.returncode == 1 and "lies among the outputs" in done.stdout


@pytest.mark.slow
def test_the_real_corpus_gives_the_independent_aucs(tmp_path):
    data = shared("data/minecraft-building")
    config = {"results": "out", "models": ["paper"], "split": {"test_from": "2018-04-19", "gap": "0s"}}
    config["input"] = {"chat": [str(data / "chat.csv.gz")], "events": [str(data / "events.csv.gz")]}
    config["activities"] = [
        {"name": "remove", "type": "remove"},
        {"name": "red", "type": "place", "names": ["red"]},
    ]
    config["detection"] = {"grids": [{"span": "30s"}, {"square": 4, "span": "2min"}]}
    done = snakemake(tmp_path, config | {"forensics": {"spans": ["30s"]}}, "detection", "forensics")
    assert done.returncode == 0, done.stdout
    aucs = [
        auc
        for task in ("detection", "forensics")
        for auc in pd.read_csv(tmp_path / f"out/tables/{task}.csv").auc
    ]
    assert aucs == pytest.approx([0.745669, 0.706940, 0.594536, 0.617620, 0.953575, 0.967568], abs=1e-6)
