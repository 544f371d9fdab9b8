"""Writes worldchat.yaml, the rules' conda environment, from the package's dependencies and their pins."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEAD = """# For `snakemake --sdm conda`; make.py writes it. Jobs take worldchat's own code from the workflow's folder.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
"""


def environment() -> str:
    def name(requirement: str) -> str:
        return re.split(r"[<>=\[]", requirement)[0].lower().replace("_", "-")

    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = set(map(name, needed)) - {"snakemake"}
    # A package may have a pin for each version of Python, and pip takes the one that applies.
    pins = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if name(line) in names]
    return HEAD + "".join(f"      - {pin}\n" for pin in pins)


if __name__ == "__main__":
    Path(__file__).with_name("worldchat.yaml").write_text(environment())
