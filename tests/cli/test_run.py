"""What `worldchat run` says when Snakemake does not finish."""

import json
import os
import signal
import subprocess
import sys

import pytest
from support import ROOT, python


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my logs").mkdir()
    (tmp_path / "my logs/chat.csv").write_text("time,speaker,text\n2021-03-01 10:00:05,Mira,hello\n")
    # The empty file gives a warning, which shows that a job has begun.
    (tmp_path / "empty.csv").touch()
    (tmp_path / "my.yaml").write_text("input: {chat: [my logs, empty.csv]}")
    return tmp_path


@pytest.mark.parametrize(
    ("argument", "cure"), [("my logs", "worldchat init 'my logs'"), ("--bogus", "--bogus. See worldchat run")]
)
def test_a_wrong_argument_gets_one_line(folder, argument, cure):
    done = python(folder, "worldchat", "run", argument)
    [line] = done.stdout.splitlines()
    assert done.returncode == 2 and cure in line


def test_ctrl_c_leaves_no_lock_and_a_second_run_is_told_of_the_first(folder):
    with subprocess.Popen(
        [sys.executable, "-m", "worldchat", "run", "--cores", "1"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT / "src")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    ) as first:
        assert any("is empty" in line for line in first.stdout)
        os.killpg(first.pid, signal.SIGSTOP)
        second = python(folder, "worldchat", "run")
        os.killpg(first.pid, signal.SIGCONT)
        os.killpg(first.pid, signal.SIGINT)
        said = first.stdout.read()
    assert second.returncode == 1 and "Another run is making results" in second.stdout
    assert first.returncode == 130 and "carries on" in said and "Traceback" not in said
    assert "Read 1 message" in python(folder, "worldchat", "run", "ingest").stdout


def test_a_configfile_without_logs_adds_to_the_config(folder):
    (folder / "more.yaml").write_text("{input: {ignore_speakers: [Nobody]}, results: elsewhere}")
    done = python(folder, "worldchat", "run", "ingest", "--configfile", "more.yaml")
    manifest = json.loads((folder / "elsewhere/manifest.json").read_text())
    assert "elsewhere/tables" in done.stdout and not (folder / "results").exists()
    assert "Read 1 message" in done.stdout and manifest["settings"]["input"]["ignore_speakers"] == ["Nobody"]


def test_no_file_of_the_working_folder_is_run_unasked(folder):
    (folder / "yaml.py").write_text("raise SystemExit('imported')")
    # As the installed command starts it, without the working folder on its path.
    line = [sys.executable, "-P", "-m", "worldchat", "run", "ingest"]
    assert (
        subprocess.run(line, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT / "src")}).returncode == 0
    )


def test_simulated_results_never_pass_for_the_users_own(folder):
    (folder / "my.yaml").rename(folder / "real.yaml")
    assert "runs the simulated world" in python(folder, "worldchat", "run", "ingest").stdout
    done = python(folder, "worldchat", "digest", "--config", "real.yaml")
    assert done.returncode == 1 and "holds the simulated world, not your logs" in done.stdout
