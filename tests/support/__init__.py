"""What tests share: the outside data, small tables, and real Snakemake runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


def shared(path):
    """A file of the outside data beside the checkout. The test is skipped when it is absent."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"../shared/{path} is absent")
    return found


def python(folder, *arguments, root=ROOT):
    """Runs a module in `folder`. The result's `stdout` holds all that the terminal would show."""
    return subprocess.run(
        [sys.executable, "-m", *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(root / "src")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def snakemake(folder, config, *arguments, root=ROOT):
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    options = ["--cores", 2, "--snakefile", root / "Snakefile", "--configfile", "my.yaml"]
    return python(folder, "snakemake", *arguments, *options, root=root)
