"""The workflow as a Snakemake `module` of another project."""

import pandas as pd
from support import ROOT, python

SNAKEFILE = """
rule all:
    input: "mine.csv"

module worldchat:
    snakefile: {snakefile!r}
    config: {{"results": "chat results", "input": {{"chat": ["chat.csv"]}}}}

use rule * from worldchat as chat_*

rule mine:
    input: "chat results/tables/ingest.csv"
    output: "mine.csv"
    shell: "cp {{input:q}} {{output}}"
"""


def test_a_project_builds_on_a_result_and_keeps_its_own_default_target(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE.format(snakefile=str(ROOT / "Snakefile")))
    (tmp_path / "chat.csv").write_text("time,speaker,text\n2021-03-01 10:00:05,Mira,hello\n")
    done = python(tmp_path, "snakemake", "--cores", 1)
    assert done.returncode == 0, done.stdout
    assert pd.read_csv(tmp_path / "mine.csv").messages.tolist() == [1]
    assert not (tmp_path / "chat results" / "report").exists()
