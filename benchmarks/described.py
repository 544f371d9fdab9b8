"""Measures `described` and `unusual` on a corpus with fights: python benchmarks/described.py FOLDER WORK

FOLDER is ss13-fights (chat.csv.gz, events.csv.gz). WORK keeps the encoder and its vectors between runs.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from worldchat.corpus.encoder import Encoder, fetch_encoder
from worldchat.corpus.encoding import encode_chat, encode_events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.split import split_by_time
from worldchat.descriptions.matching import scorer_for
from worldchat.detection.hits import highest_peaks
from worldchat.detection.incidents.described import described_incidents
from worldchat.detection.incidents.unusual import unusual_incidents
from worldchat.detection.models import described
from worldchat.detection.models.base import Training, train_model
from worldchat.logs.normalising import read_logs

# Model-written.
LINES = [
    "help, I am being attacked",
    "he is shooting at me",
    "run!",
    "kill him",
    "stop hitting me",
    "they killed him",
    "get down, drop the gun",
]
DESCRIPTIONS = {"seven lines": {"sounds_like": LINES}, "built-in": {"sounds_like": ["fights"]}}
GRIDS = [Grid(30), Grid(180), Grid(20, by_speaker=True), Grid(60, by_speaker=True)]
TOP, WINDOW = 50, Grid(120)


def aucs(learnt, messages, fights):
    weights, figures = learnt.weights(messages), []
    for grid in GRIDS:
        groups = Groups.of(messages, grid)
        judged, labels = groups.judged(fights), groups.labels(fights)
        both = (
            roc_auc_score(labels[judged], row[judged])
            for row in described.window_scores(messages, groups, weights)
        )
        figures.append(f"{grid.task} {grid.label}: " + ", ".join(map("{} {:.3f}".format, DESCRIPTIONS, both)))
    return figures


def holding(name, messages, fights, rows):
    """Each is given one window's length around its middle, so that longer ones gain nothing."""
    middles = [
        (messages.world[own[0]], (messages.time[own[0]] + messages.time[own[-1]]) // 2) for own in rows
    ]
    held = sum(
        ((fights.world == w) & (abs(fights.time - t) <= WINDOW.span_us // 2)).any() for w, t in middles
    )
    print(f"{name}: {held} of {len(rows)} hold a fight")


def main(folder, work):
    fetch_encoder(None, work / "model")
    chat, events = read_logs(str(folder / "chat.csv.gz"), str(folder / "events.csv.gz"), {})
    messages = encode_chat(chat, ["chat"], Encoder(work / "model", work / "vectors"))
    fights = encode_events(events, messages).of({"type": "fight"})
    [fold] = split_by_time(messages.time, "2017-02-12", "1h").folds
    training, test = messages.until(fold.train_until), messages[messages.between(fold.test_from, None)]

    spec = {"name": "described", "kind": "described", "tokeniser": "chat", "sounds_like": DESCRIPTIONS}
    # It reads only the names of the activities.
    unlogged = Training(training, dict.fromkeys(DESCRIPTIONS, fights.between(0, 0)), WINDOW)
    for name, most in (("everything", described.MOST_ENCODED), (described.SAMPLE_ENCODED, 0)):
        described.MOST_ENCODED = most
        print(f"{name} encoded:", *aucs(train_model(spec, unlogged), test, fights), sep="\n  ")

    scorer, verdicts = scorer_for(messages, DESCRIPTIONS), {name: {} for name in DESCRIPTIONS}
    for name, found in described_incidents(scorer, verdicts, messages, WINDOW, TOP).items():
        holding(name, messages, fights, [incident.rows for incident in found])
        if findings := [incident.rows for incident in found if incident.strong]:
            holding("  its findings", messages, fights, findings)
    holding(
        "unusual", messages, fights, [own.rows for own in unusual_incidents(messages, WINDOW, TOP)["unusual"]]
    )
    groups = Groups.of(messages, WINDOW)
    busiest = highest_peaks(groups, groups.sum_cells(groups.cell_sums()), TOP)
    holding("busiest", messages, fights, [groups.rows_of(group, messages) for group in busiest])
    print(f"any window: {TOP * np.mean(groups.labels(fights)):.0f} of {TOP}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
