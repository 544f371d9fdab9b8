"""Prints the tables of docs/measurements.md: the AUC of every model on a config's logs.

    python benchmarks/accuracy.py CONFIG FOLDER            every model, on the test side
    python benchmarks/accuracy.py CONFIG FOLDER --ideas    `best` without each of its parts, on dev

Dev is the last quarter of the training side. The error is 1 - AUC of the better of `paper` and message count,
read in either direction, and the cut is the share of it that a model removes, as a mean over the settings.
"""

import argparse
import csv
import re
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import yaml
from runs import ROOT, run

sys.path.insert(0, str(ROOT / "src"))
from worldchat.config.settings import Settings, check
from worldchat.corpus import terms
from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Split
from worldchat.detection.models.base import Training, class_of, train_model
from worldchat.detection.models.best import message_model, trees
from worldchat.detection.models.best import model as stacked
from worldchat.detection.models.specs import specs_of
from worldchat.measures.ranking import Ranking
from worldchat.results.parts import grid_names

MODELS = [
    "paper",
    "volume",
    {"name": "participants only", "kind": "paper", "participants_only": True},
    {"name": "bell 0.25", "kind": "paper", "bell": 0.25},
    {"name": "chat tokeniser", "kind": "paper", "tokeniser": "chat"},
    {"name": "by role", "kind": "paper", "by_role": True},
    "no_text",
    "regression",
    "best",
    {"name": "past only", "kind": "best", "past_only": True},
    {"name": "lead 30s", "kind": "best", "lead_time": "30s"},
    {"name": "lead 2min", "kind": "best", "lead_time": "2min"},
]
# Each idea, and the names of the features that carry it.
FEATURES = {
    "text scores": r"_(near|own)$",
    "what is said after": r"\.after_(near|own)$",
    "other stretches of time": r"\.(long_\w+|earlier|before|\w+_half|after|later|wide|minutes?_\w+)\.",
    "closest messages and gaps": r"\.(previous|first|last|next)\.",
    "the rest of the world": r"^world\.",
    "neighbouring squares": r"^(margin|best_neighbour)\.",
    "channels": r"\.(channel_\d|switches)$",
    "who arrives and who falls silent": r"\.(arrivals|departures)$",
    "who names whom": r"^named\.",
    "place, and the record of a place or player": r"^(x|y|record\.\w+)$",
}
# The trials that change the message model, which all others share.
RETRAINED = ("without word pairs", "without the chat tokeniser", "without a message's style")


def without(pattern):
    listed = stacked.feature_names

    def fewer(*arguments):
        return [name for name in listed(*arguments) if not re.search(pattern, name)]

    return patch.object(stacked, "feature_names", fewer)


def one_style(messages, *_):
    return np.zeros(len(messages), int)


def on_test(folder, config, task, names):
    models = [own for own in MODELS if not names or (own if isinstance(own, str) else own["name"]) in names]
    run(folder, config | {"models": models}, f"results/tables/{task}.csv", "--cores", "2")
    aucs = {}
    with (folder / f"results/tables/{task}.csv").open() as file:
        for row in csv.DictReader(file):
            grid = Grid(float(row["span_s"]), float(row.get("square") or 0) or None)
            aucs.setdefault(row["model"], {})[row["activity"], grid.label] = float(row["auc"] or "nan")
    return aucs


def on_dev(folder, config, task):
    results = folder / "results"
    words = [f"results/corpus/words/{tokeniser}" for tokeniser in ("words", "chat")]
    run(folder, config, "results/split/split.json", *words, "--cores", "2")
    settings = check(Settings, config | {"models": ["paper", "volume", "best"]})
    paper, volume, best = specs_of(settings)
    trials = {
        "paper": (paper, nullcontext()),
        "volume": (volume, nullcontext()),
        "best": (best, nullcontext()),
    }
    trials |= {f"without {idea}": (best, without(pattern)) for idea, pattern in FEATURES.items()}
    trials["without word pairs"] = best, patch.object(terms, "_MOST_PAIRS", 0)
    trials["without the chat tokeniser"] = best | {"tokeniser": "words"}, nullcontext()
    trials["without a message's style"] = best, patch.object(message_model, "_style", one_style)
    trials["without trees"] = best, patch.object(trees, "_MOST_TREES", 0)

    messages = Messages.load(results / "corpus/messages", [folder / path for path in words])
    events, end = (
        Events.load(results / "corpus/events"),
        Split.load(results / "split/split.json").folds[0].train_until,
    )
    cut = int(messages.time[messages.between(None, end).stop * 3 // 4])
    activities = {activity.name: events.of(dict(activity)) for activity in settings.activities}
    dev, aucs, shared = messages[messages.between(cut, end)], {}, {}
    for grid in map(Grid.named, grid_names(settings, task)):
        earlier = {name: own.between(None, cut) for name, own in activities.items()}
        training, groups = (
            Training(messages[messages.between(None, cut)], earlier, grid),
            Groups.of(dev, grid),
        )
        for trial, (spec, change) in trials.items():
            with change:
                if trial not in shared and spec["kind"] == "best" and (trial == "best" or trial in RETRAINED):
                    shared[trial] = tempfile.TemporaryDirectory()
                    class_of(spec).fit_shared(spec, training.messages, earlier, Path(shared[trial].name))
                own = {"best": Path(shared.get(trial, shared["best"]).name)} if shared else {}
                scores = train_model(spec, replace(training, shared=own)).score(dev, groups)
            for number, (name, own) in enumerate(activities.items()):
                judged = groups.judged(happened := own.between(cut, end))
                ranking = Ranking.of(scores.of(number, groups)[judged], groups.labels(happened)[judged])
                aucs.setdefault(trial, {})[name, grid.label] = ranking.auc
    return aucs


def show(aucs):
    settings = sorted(aucs["paper"], key=lambda setting: setting[0])
    rows = {model: np.array([own[setting] for setting in settings]) for model, own in aucs.items()}
    error = 1 - np.max([rows["paper"], rows["volume"], 1 - rows["volume"]], axis=0)
    print(
        "| model |",
        " | ".join(", ".join(setting) for setting in settings),
        "| mean | against `paper` | error cut |",
    )
    print("|---" * (len(settings) + 4) + "|")
    for model, row in rows.items():
        figures = [f"{auc:.3f}" for auc in (*row, np.nanmean(row))]
        gain, cut = np.nanmean(row - rows["paper"]), np.nanmean(1 - (1 - row) / error)
        print(f"| {model} |", " | ".join(figures), f"| {gain:+.3f} | {cut:.1%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("config", type=Path, help="its relative paths count from the working directory")
    parser.add_argument("folder", type=Path, help="where the workflow runs")
    parser.add_argument("--ideas", action="store_true")
    parser.add_argument("--models", nargs="+", help="only these, with paper and volume")
    parser.add_argument("--encoder", help="a value for text.encoder, on the test side")
    parser.add_argument("--task", choices=["detection", "forensics"], default="detection")
    arguments = parser.parse_args()
    config = (yaml.load(arguments.config.read_bytes(), yaml.BaseLoader) or {}) | {"results": "results"}
    for kind in {"chat", "events"} & set(config.get("input", {})):
        config["input"][kind] = [str(Path(path).resolve()) for path in config["input"][kind]]
    if arguments.ideas:
        show(on_dev(arguments.folder, config, arguments.task))
        return
    if arguments.encoder:
        config["text"] = config.get("text", {}) | {"encoder": arguments.encoder}
    names = arguments.models and ["paper", "volume", *arguments.models]
    show(on_test(arguments.folder, config, arguments.task, names))


if __name__ == "__main__":
    main()
