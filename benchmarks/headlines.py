"""Measures the figures of the README again, from the public corpora or the generated load to the printed table.

    python benchmarks/headlines.py FOLDER [FIGURE ...] [--clones CLONES]

It works in FOLDER, and redoes nothing that is already there but the timings. Each corpus is downloaded as by
`worldchat example`, unless CLONES holds a clone of it under the example's name.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from runs import ROOT, run

BENCHMARKS = ROOT / "benchmarks"


def python(folder, *arguments):
    folder.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=folder, stdout=subprocess.PIPE, text=True
    )
    if done.returncode:
        sys.exit(done.stdout)
    return done.stdout


def example(folder, clones, name):
    """The config of a corpus, which is fetched if it is not there yet."""
    if not (folder / f"{name}.yaml").exists():
        source = ["--source", clones.resolve() / name] if clones else []
        python(folder, "-m", "worldchat", "example", name, "--out", f"{name}.yaml", *source)
    return yaml.load((folder / f"{name}.yaml").read_bytes(), yaml.BaseLoader) | {"results": "results"}


def table(folder, config, name):
    run(folder, config, f"results/tables/{name}.csv", "--cores", "2")
    return pd.read_csv(folder / f"results/tables/{name}.csv")


def detection(folder, clones):
    config = example(folder, clones, "minecraft-dialogue")
    config["models"] = ["paper", "volume", "no_text", "regression", "best"]
    print("Minecraft Dialogue Corpus, mean AUC")
    print(table(folder / "detection", config, "detection").groupby("model", sort=False).auc.mean().round(3))


def conversations(folder, clones):
    grouping = table(folder / "conversations", example(folder, clones, "ubuntu-irc"), "grouping")
    print("Ubuntu IRC")
    print(
        grouping[grouping.side == "test"].set_index("model")[["one_to_one", "vi_score", "exact_f"]].round(3)
    )


def roles(folder, clones):
    for name in ("multicat", "star"):
        config = example(folder, clones, name)
        seconds, _ = run(folder / f"roles-{name}", config, "roles", "--cores", "2")
        labelling = table(folder / f"roles-{name}", config, "labelling")
        print(f"{name}, accuracy ({seconds:.0f} s)")
        print(labelling[labelling.side == "test"].set_index(["task", "model"]).accuracy.round(3))
        print("tf-idf and a linear SVM:", *python(folder, BENCHMARKS / "peer_labels.py", name).split())


def speed(folder, _):
    if not (folder / "load/events.csv").exists():
        python(folder, BENCHMARKS / "make_load.py", "load")
    print(python(folder, BENCHMARKS / "speed.py", "load", "--peer"))
    print(python(folder, BENCHMARKS / "speed.py", "load", "--models", "paper", "volume", "best"))


FIGURES = {figure.__name__: figure for figure in (detection, conversations, roles, speed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("figures", nargs="*", metavar="FIGURE", help=f"{', '.join(FIGURES)} (default: all)")
    parser.add_argument("--clones", type=Path)
    arguments = parser.parse_args()
    if unknown := set(arguments.figures) - set(FIGURES):
        parser.error(f"{min(unknown)} is none of {', '.join(FIGURES)}")
    for name in arguments.figures or FIGURES:
        FIGURES[name](arguments.folder.resolve(), arguments.clones)
        print(flush=True)


if __name__ == "__main__":
    main()
