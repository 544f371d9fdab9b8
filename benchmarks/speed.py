"""Times the workflow from CSV to tables and figures, cold, beside the scikit-learn script of an analyst.

    python benchmarks/make_load.py LOAD
    python benchmarks/speed.py LOAD --peer [--against CHECKOUT]
    python benchmarks/speed.py LOAD --targets all --models paper volume best

LOAD holds chat.csv and events.csv.
"""

import argparse
import io
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from runs import account, costs, megabytes, run

from worldchat.planning.job_files import JOB_ENVIRONMENT

# Where a rule's cached files are, under the results folder.
FOLDERS = {
    "normalise": ["normalised", "cache"],
    "encode": ["corpus/messages", "corpus/events"],
    "tokenise": ["corpus/words"],
    "group": ["groups"],
    "train": ["models"],
    "score": ["scores"],
    "evaluate": ["evaluations"],
}


def print_stages(folder: Path, output: str) -> None:
    print(
        "| rule | jobs | time, s | CPU, s | peak memory, MiB | asked for, MiB | disk, MB |\n"
        + "|---" * 7
        + "|"
    )
    for rule, jobs in costs(folder, output).items():
        wall, cpu, used, asked = zip(*jobs, strict=True)
        disk = (
            f"{megabytes(*(folder / 'results' / name for name in FOLDERS[rule])):,.0f}"
            if rule in FOLDERS
            else ""
        )
        memory = f"{max(used):,.0f} | {asked[used.index(max(used))]:,.0f}"
        print(f"| {rule} | {len(jobs)} | {sum(wall):.1f} | {sum(cpu):.1f} | {memory} | {disk} |")


def compare_with_peer(peer: Path, load: Path, results: Path, ours: float) -> None:
    started = time.perf_counter()
    # With the allocator and thread settings of our jobs.
    line, environment = [sys.executable, peer, load], os.environ | JOB_ENVIRONMENT
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=environment) as process:
        printed = process.stdout.read()
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    theirs, expected = time.perf_counter() - started, pd.read_csv(io.StringIO(printed))
    found = pd.concat(
        pd.read_csv(results / f"tables/{task}.csv").assign(task=task) for task in expected.task.unique()
    )
    both = expected.merge(found[found.model == "paper"], "left", ["task", "activity", "square", "span_s"])
    apart = (both.auc_x - both.auc_y).abs().max(skipna=False)
    print(f"The peer: {theirs:.0f} s and {peak:,.0f} MiB, so {theirs / ours:.1f} times as long.")
    print(f"Its {len(both)} AUCs, printed to six decimals, differ from ours by at most {apart:.1e}.")
    if not apart < 1e-5:
        sys.exit("The AUCs do not agree to five decimals.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("load", type=Path)
    parser.add_argument(
        "--peer",
        nargs="?",
        type=Path,
        const=Path(__file__).with_name("peer_sklearn.py"),
        help="time the peer too",
    )
    parser.add_argument("--against", type=Path, help="time the checkout of another version too")
    parser.add_argument("--targets", nargs="+", default=["detection", "forensics"])
    parser.add_argument("--models", nargs="+", default=["paper", "volume"])
    parser.add_argument("--cores", default="2")
    parser.add_argument(
        "--keep", type=Path, help="run in this folder and keep it; what it holds is not redone"
    )
    arguments = parser.parse_args()
    load, options = arguments.load.resolve(), [*arguments.targets, "--cores", arguments.cores]
    config = {
        "input": {"chat": [f"{load}/chat.csv"], "events": [f"{load}/events.csv"]},
        "models": arguments.models,
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        cold, _ = run(folder, config, *options)
        print_stages(folder, account(folder))
        disk = megabytes(folder / "results")
        print(f"\nThe run: {cold:.1f} s, {disk:,.0f} MB on disk, {disk / megabytes(load):.1f} times the CSV.")
        print(f"The largest job: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:,.0f} MiB.")
        if arguments.against:
            with tempfile.TemporaryDirectory() as other:
                theirs, _ = run(Path(other), config, *options, root=arguments.against.resolve())
            print(f"{arguments.against}: {theirs:.1f} s, so ours takes {cold / theirs:.2f} times as long.")
        print(f"Nothing to do: {run(folder, config, *options)[0]:.1f} s.", flush=True)
        if arguments.targets == ["detection", "forensics"] and not arguments.keep:
            settings = pd.read_csv(folder / "results/tables/detection.csv")[
                ["square", "span_s"]
            ].drop_duplicates()
            grids = [
                {"square": int(square), "span": f"{span}s"} for square, span in [*settings.values, (5, 900)]
            ]
            print(
                f"One added grid: {run(folder, config | {'detection': {'grids': grids}}, *options)[0]:.1f} s."
            )
        if arguments.peer:
            compare_with_peer(arguments.peer, load, folder / "results", cold)


if __name__ == "__main__":
    main()
