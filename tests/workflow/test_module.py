"""The workflow as a Snakemake `module` of another project."""

import re

import pandas as pd
from support import ROOT, python

BEFORE = """
rule all:
    input: "mine.csv"
"""
AFTER = """
rule mine:
    input: "results/tables/ingest.csv"
    output: "mine.csv"
    shell: "cp {input} {output}"
"""


def test_a_project_builds_on_the_documented_module_and_keeps_its_own_default_target(tmp_path):
    manual = (ROOT / "docs/research.md").read_text()
    [module] = [
        block for block in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if "use rule" in block
    ]
    (tmp_path / "Snakefile").write_text(BEFORE + module + AFTER)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/chat.csv").write_text("time,speaker,text\n2021-03-01 10:00:05,Mira,hello\n")
    done = python(tmp_path, "snakemake", "--cores", 1)
    assert done.returncode == 0, done.stdout
    assert pd.read_csv(tmp_path / "mine.csv").messages.tolist() == [1]
    assert not (tmp_path / "results/report").exists()
