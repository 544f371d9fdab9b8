"""What makes it a standard Snakemake workflow."""

import os
import re
import runpy
import subprocess
import sys

import yaml
from packaging.requirements import Requirement
from support import ROOT, python


def test_the_conda_environment_follows_the_package():
    expected = runpy.run_path(str(ROOT / "workflow/envs/make.py"))["environment"]()
    assert (ROOT / "workflow/envs/worldchat.yaml").read_text() == expected, "Run python workflow/envs/make.py"
    *_, pip = yaml.safe_load(expected)["dependencies"]
    pins = [Requirement(line) for line in pip["pip"]]
    python = {"python_full_version": re.search(r"python=(.*)", expected)[1] + ".0"}
    applied = [pin.name for pin in pins if pin.marker is None or pin.marker.evaluate(python)]
    assert sorted(applied) == sorted({pin.name for pin in pins}) and "numpy" in applied


def test_the_containers_environment_serves_a_user_without_a_name(tmp_path):
    lines = re.findall(r"^ENV (\w+)=(.*)", (ROOT / "workflow/envs/Dockerfile").read_text(), re.MULTILINE)
    environment = {name: value.replace("/data", str(tmp_path)) for name, value in lines}
    environment |= {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT / "src")}
    (tmp_path / "chat.csv").write_text("time,speaker,text\n2021-03-01 10:00:05,Mira,hello\n")
    (tmp_path / "my.yaml").write_text("input: {chat: [chat.csv]}")
    nameless = (
        "import pwd, runpy; pwd.getpwuid = {}.__getitem__; runpy.run_module('worldchat', None, '__main__')"
    )
    line = [sys.executable, "-c", nameless, "run", "ingest", "--config", "my.yaml"]
    done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "Read 1 message" in done.stdout, done.stderr


def test_the_rule_graph_shows_the_method_as_the_docs_do(tmp_path):
    done = python(tmp_path, "snakemake", "--rulegraph", "-s", ROOT / "Snakefile")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', done.stdout))
    edges = {(names[one], names[other]) for one, other in re.findall(r"(\d+) -> (\d+)", done.stdout)}
    drawn = set(re.findall(r"(\w+) --> (\w+)", (ROOT / "docs/contributing.md").read_text()))
    assert (
        {("split", "group"), ("split", "train"), ("tokenise", "train"), ("score", "evaluate")}
        <= drawn
        <= edges
    )
    assert not (tmp_path / "results").exists()


def test_a_dry_run_of_the_catalogs_entry_plans_everything_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    (tmp_path / "my.yaml").write_text("input: {pseudonymise: true}")
    done = python(tmp_path, "snakemake", "-n", "-s", ROOT / "workflow/Snakefile", "--configfile", "my.yaml")
    assert done.returncode == 0 and "rule page:" in done.stdout, done.stdout
    assert {path.name for path in tmp_path.iterdir()} <= {"my.yaml", ".snakemake"}
