"""Results follow from the logs and the config, whatever was done to the folder before."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
import warnings
from collections import namedtuple

import pandas as pd
import pytest
from support import ROOT, python
from support.encoder import encoder_folder
from support.worlds import write_logs

import worldchat
from worldchat.detection.models.specs import KINDS
from worldchat.errors import WorldchatError
from worldchat.results.files import claim

CHOICES = {
    "smoothing": [0.9, 0.6],
    "pseudonymise": [False, True],
    "parts": ["auto", 2],
    "test_from": ["2020-09-13 12:55:00", "auto"],
}
MODELS = [
    ["paper", "volume", "best", "no_text"],
    ["described", "regression", {"name": "mine", "kind": "mine:make"}],
]
OWN_MODEL = """
class Length:
    def fit(self, groups, labels):
        self.usual = groups.text.str.len()[labels > 0].mean()
        return self

    def decision_function(self, groups):
        return -abs(groups.text.str.len() - self.usual)

make = Length
"""


class Project:
    """Logs and results in one folder, and runs from two others."""

    def __init__(self, folder, models=("paper",)):
        self.folder, self.results, self.models = folder, folder / "out", models
        self.choices = {key: values[0] for key, values in CHOICES.items()}
        write_logs(folder)

    def run(self, place, results):
        own = self.choices
        config = {
            "results": results,
            "parts": own["parts"],
            "input": {
                "chat": [str(self.folder / "chat {1}.csv")],
                "events": [str(self.folder / "events.csv")],
            },
            "split": {"test_from": own["test_from"], "gap": "1min"},
            "text": {"smoothing": own["smoothing"]},
            "activities": [{"name": "kill", "type": "kill"}],
            "models": self.models,
        }
        task = "detection" if "described" in self.models else "forensics"
        config["detection"] = {"grids": [{"span": "1min"}] * (task == "detection")}
        config["forensics"] = {"spans": ["3min"] * (task == "forensics")}
        if "described" in self.models:
            config["text"]["encoder"] = str(encoder_folder())
            config["activities"][0]["sounds_like"] = ["PULL!", "heal"]
        config["input"]["pseudonymise"] = own["pseudonymise"]
        (self.folder / place).mkdir(exist_ok=True)
        (self.folder / place / "my.yaml").write_text(json.dumps(config))
        (self.folder / place / "mine.py").write_text(OWN_MODEL)
        targets = [f"{results}/tables/{task}.csv", f"{results}/manifest.json"]
        options = ["--cores", 2, "--snakefile", ROOT / "Snakefile", "--configfile", "my.yaml"]
        done = python(self.folder / place, "snakemake", *targets, *options)
        assert done.returncode == 0, done.stdout

    def edit_config(self, draw):
        key = draw.choice(list(CHOICES))
        self.choices[key] = next(value for value in CHOICES[key] if value != self.choices[key])

    def edit_log(self, draw):
        path = self.folder / draw.choice(["chat {1}.csv", "events.csv"])
        table = pd.read_csv(path, dtype=str)
        table.drop(draw.sample(list(table.index), 5)).to_csv(path, index=False)

    def edit_punctuation(self, draw):
        """Keeps every token, and changes what an encoder reads."""
        path = self.folder / "chat {1}.csv"
        path.write_text(path.read_text().replace("heal wts", "heal; wts"))

    def delete(self, draw):
        folder = draw.choice(
            ["normalised/chat.parquet", "corpus", "groups", "models", "scores", "jobs", "split"]
        )
        if files := sorted(path for path in (self.results / folder).rglob("[!.]*") if path.is_file()):
            draw.choice(files).unlink()

    def save_over(self, draw):
        for path in self.results.glob("tables/*_hits.csv"):
            pd.read_csv(path).head(3).to_csv(path, index=False)

    def move_back(self, draw):
        """Swaps the results for those of an earlier time, with their dates."""
        shutil.move(self.results, self.folder / "newer")
        shutil.move(self.folder / "older", self.results)
        shutil.move(self.folder / "newer", self.folder / "older")


def tables(results):
    return {path.name: path.read_text() for path in (results / "tables").glob("*.csv")}


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_the_sequences_cover_every_kind_of_model():
    assert {model for models in MODELS for model in models if isinstance(model, str)} == {*KINDS}


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_any_sequence_of_changes_ends_with_a_fresh_runs_tables(tmp_path, seed):
    draw, project = random.Random(seed), Project(tmp_path, MODELS[seed])
    project.run("here", "../out")
    shutil.copytree(project.results, tmp_path / "older")
    changes = [project.edit_config] * 3 + [project.delete] * 2
    changes += [project.edit_log, project.save_over, project.move_back]
    draw.shuffle(changes)
    for step in [changes[:4], changes[4:], *[[project.edit_punctuation]] * ("described" in project.models)]:
        for change in step:
            change(draw)
        project.run(draw.choice(["here", "there"]), draw.choice(["../out", str(project.results)]))
    project.choices["parts"] = 1
    project.run("fresh", "results")
    assert tables(project.results) == tables(tmp_path / "fresh/results") != {}


@pytest.mark.slow
def test_outputs_that_another_target_left_behind_are_not_read_even_from_a_copy_without_dates(tmp_path):
    project = Project(tmp_path)
    project.run("here", "../out")
    before = tables(project.results)
    events = pd.read_csv(tmp_path / "events.csv", dtype=str)
    events[::2].to_csv(tmp_path / "events.csv", index=False)
    assert python(tmp_path / "here", "worldchat", "run", "../out/split/split.json").returncode == 0
    with (
        pytest.raises(WorldchatError, match="changed since these scores"),
        warnings.catch_warnings(action="ignore"),
    ):
        worldchat.read_scores(project.results, "paper", "3min", task="forensics")

    copied = time.time() - 600
    for path in project.results.rglob("*"):
        os.utime(path, (copied, copied))
    project.run("here", "../out")
    assert tables(project.results)["forensics.csv"] != before["forensics.csv"]


@pytest.mark.slow
def test_a_setting_that_is_switched_back_from_another_folder_takes_effect(tmp_path):
    write_logs(tmp_path)
    for place, hidden in [("here", True), ("there", False), ("here", True)]:
        config = {"results": "../out", "input": {"chat": ["../chat {1}.csv"], "pseudonymise": hidden}}
        (tmp_path / place).mkdir(exist_ok=True)
        (tmp_path / place / "my.yaml").write_text(json.dumps(config))
        done = python(tmp_path / place, "worldchat", "run", "ingest")
        assert done.returncode == 0, done.stdout
        assert ("p1" in set(pd.read_parquet(tmp_path / "out/normalised/chat.parquet").speaker)) != hidden

    # Commands say when the logs have moved on, and refuse a folder that has lost a part.
    search = ["worldchat", "search", "--time", "2020-09-13 12:30:00"]
    assert "older than the logs" not in python(tmp_path / "here", *search).stdout
    with (tmp_path / "chat {1}.csv").open("a") as file:
        file.write("2020-09-14 10:00:00,,,,p1,late\n")
    assert "their settings: ../chat {1}.csv has changed" in python(tmp_path / "here", *search).stdout
    next((tmp_path / "out/normalised/chat.parquet").glob("*.parquet")).unlink()
    done = python(tmp_path / "here", *search)
    assert done.returncode == 1 and ".parquet was deleted or changed after the run" in done.stdout


def test_a_second_process_cannot_claim_the_results(tmp_path):
    held = claim(tmp_path / "lock")
    second = f"import pathlib, worldchat.results.files as files; files.claim(pathlib.Path({held.name!r}))"
    done = subprocess.run([sys.executable, "-c", second], cwd=ROOT / "src", capture_output=True, text=True)
    assert f"Another run is making {tmp_path} (process " in done.stderr


def test_a_disk_that_is_full_at_the_start_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(0))
    with pytest.raises(WorldchatError, match=r"out: No space left on device\. Make room"):
        claim(tmp_path / "out/lock")
