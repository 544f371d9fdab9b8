"""Jobs are forked from a server where there is one, and give the same without it."""

import sys
from pathlib import Path

import pandas as pd
import pytest
from support import snakemake

CHAT = "time,speaker,text\n" + "".join(
    f"2024-01-01 10:{minute:02}:00,P{minute % 3},hi\n" for minute in range(9)
)
CONFIG = {"input": {"chat": ["chat.csv"]}, "text": {"tokeniser": "own:split"}}
TOKENISER = """import os, pathlib
def split(text):
    pathlib.Path("command").write_bytes(pathlib.Path("/proc/self/cmdline").read_bytes())
    pathlib.Path("parent").write_text(str(os.getppid()))
    {}
    return text.split()
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")


def run(folder, statement=""):
    (folder / "chat.csv").write_text(CHAT)
    (folder / "own.py").write_text(TOKENISER.format(statement))
    config = CONFIG | {"models": ["paper"]}
    return snakemake(folder, config, "results/split/split.json")


@pytest.mark.parametrize("forked", [True, False])
def test_a_job_writes_its_own_peak_memory_whichever_way_it_starts(tmp_path, monkeypatch, forked):
    # No socket's name can be so long.
    if not forked:
        (scratch := tmp_path / ("t" * 120)).mkdir()
        monkeypatch.setenv("TMPDIR", str(scratch))
    done = run(tmp_path, "b'x' * 2**29")
    assert done.returncode == 0, done.stdout
    assert (b"fork_server" in (tmp_path / "command").read_bytes()) == forked
    [costs] = (pd.read_csv(path, sep="\t") for path in tmp_path.glob("results/benchmarks/tokenise/own*"))
    assert 512 < costs.max_rss[0] < 1024 and costs.s[0] > 0
    assert not Path("/proc", (tmp_path / "parent").read_text()).exists()


def test_a_job_that_is_killed_fails_the_run(tmp_path):
    done = run(tmp_path, "os.kill(os.getpid(), 9)")
    assert done.returncode and "killed, perhaps for want of memory" in done.stdout
    assert not [*tmp_path.glob("results/corpus/words/own*")]
