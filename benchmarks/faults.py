"""Kills jobs and Snakemake itself at random moments, and fills the disk: the tables must come out the same.

    python benchmarks/faults.py [--kills 24] [--small-disk FOLDER]

FOLDER is on a small file system of its own, which the script fills: `mount -t tmpfs -o size=200m none FOLDER`.
"""

import argparse
import contextlib
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from runs import command, differences, megabytes, run, tables

CONFIG = {
    "detection": {"grids": [{"square": 4, "span": "30min"}, {"span": "10min"}]},
    "forensics": {"spans": ["10min"]},
}
OPTIONS = ["all", "--cores", "2"]
VICTIMS = ["a job", "Snakemake alone", "Snakemake and its jobs"]


def run_and_kill(folder: Path, victim: str, delay: float) -> bool:
    """Whether the run was still going when its time came."""
    process = psutil.Popen(
        command(folder, CONFIG, *OPTIONS), cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    time.sleep(delay)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            children = process.children(recursive=True)
            jobs = [child for child in children if "-P" in child.cmdline()]
            choices = [jobs[:1], [process], [process, *children]]
            chosen = dict(zip(VICTIMS, choices, strict=True))[victim]
            for target in chosen:
                with contextlib.suppress(psutil.NoSuchProcess):
                    target.kill()
            if chosen:
                process.wait()
                return True
        time.sleep(0.01)
    if process.wait():
        sys.exit(f"A run in {folder} failed by itself after a kill.")
    return False


def check(folder: Path, expected: dict[str, str], after: str) -> None:
    if wrong := differences(expected, tables(folder / "results")):
        sys.exit(f"After {after}, these tables differ: {', '.join(wrong)}")


def kill_repeatedly(scratch: Path, kills: int, seconds: float, expected: dict[str, str], seed: int) -> None:
    """Each run takes up where the killed one stopped, so the kills fall on every stage of the workflow."""
    draw, done, finished = random.Random(seed), Counter(), 0
    while done.total() < kills:
        folder, finished = scratch / f"killed-{finished}", finished + 1
        while run_and_kill(folder, victim := draw.choice(VICTIMS), draw.uniform(1, 2 + seconds / 5)):
            done[victim] += 1
            # Whatever stands under a table's name at this moment must be whole.
            for name, checksum in tables(folder / "results").items():
                if checksum != expected[name]:
                    sys.exit(f"After killing {victim}, {name} is partial.")
        check(folder, expected, f"{done.total()} kills")
    print(
        f"{done.total()} kills ({dict(done)}) in {finished} runs from nothing: the same {len(expected)} tables."
    )


def fill_disk(disk: Path, needed: float, expected: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory(dir=disk) as scratch:
        folder, ballast = Path(scratch, "run"), Path(scratch, "ballast")
        free = shutil.disk_usage(disk).free
        if free > 2**30:
            sys.exit(f"{disk} has over 1 GiB free. Give a small file system that nothing else uses.")
        ballast.write_bytes(bytes(max(0, free - int(needed * 1e6 / 2))))
        full = subprocess.run(command(folder, CONFIG, *OPTIONS), cwd=folder, capture_output=True, text=True)
        if not full.returncode or "No space left" not in full.stderr:
            sys.exit(f"{full.stderr[-2000:]}\nThe run did not report a full disk.")
        ballast.unlink()
        run(folder, CONFIG, *OPTIONS)
        check(folder, expected, "a full disk")
    print("A full disk stopped the run. With room again, the same command gave the same tables.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=24)
    parser.add_argument("--small-disk", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        # On one core, so that the comparison also shows that the number of cores changes nothing.
        seconds, _ = run(scratch / "whole", CONFIG, "all", "--cores", "1")
        expected = tables(scratch / "whole/results")
        kill_repeatedly(scratch, arguments.kills, seconds / 2, expected, arguments.seed)
        if arguments.small_disk:
            fill_disk(arguments.small_disk, megabytes(scratch / "whole/results"), expected)


if __name__ == "__main__":
    main()
