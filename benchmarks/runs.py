"""What the benchmarks share: running the workflow, and reading what each job cost."""

import csv
import hashlib
import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_JOB = re.compile(
    r"(?:rule|checkpoint) (\w+):\n(?:.+\n)*?\s+benchmark: (.*)\n(?:.+\n)*?\s+resources: .*?mem_mb=(\d+)"
)


def command(folder: Path, config: dict, *arguments: str, root: Path = ROOT) -> list[str]:
    """Snakemake's command line for a run in `folder`, of the checkout at `root`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "my.yaml").write_text(json.dumps(config))
    files = ["--snakefile", str(root / "Snakefile"), "--configfile", "my.yaml"]
    return [sys.executable, "-m", "snakemake", *arguments, *files]


def run(folder: Path, config: dict, *arguments: str, root: Path = ROOT) -> tuple[float, str]:
    """The seconds that a run took, and what it printed."""
    line, started = command(folder, config, *arguments, root=root), time.perf_counter()
    done = subprocess.run(line, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout[-4000:]}\nThe run in {folder} failed.")
    return time.perf_counter() - started, done.stdout


def account(folder: Path) -> str:
    """What Snakemake said of each job of the last run there."""
    return (folder / "results/logs/snakemake.txt").read_text()


def costs(folder: Path, output: str) -> dict[str, list[tuple[float, float, float, float]]]:
    """Each rule's jobs: seconds, CPU seconds, MiB used and MiB asked for. Snakemake samples the middle two."""
    jobs = defaultdict(list)
    for rule, benchmark, asked in dict.fromkeys(_JOB.findall(output)):
        [row] = csv.DictReader((folder / benchmark).read_text().splitlines(), delimiter="\t")
        cost = [float(row[name].replace("NA", "0")) for name in ("s", "cpu_time", "max_rss")]
        jobs[rule].append((*cost, int(asked) * 1e6 / 2**20))
    return jobs


def tables(results: Path) -> dict[str, str]:
    """A checksum of every table."""
    return {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in (results / "tables").glob("[!.]*")
    }


def differences(expected: dict[str, str], found: dict[str, str]) -> list[str]:
    return sorted(name for name in expected.keys() | found.keys() if expected.get(name) != found.get(name))


def megabytes(*paths: Path) -> float:
    """The size of the files under these paths. Hard links count once."""
    files = (file for path in paths for file in [path, *path.rglob("*")] if file.is_file())
    return sum({file.stat().st_ino: file.stat().st_size for file in files}.values()) / 1e6
