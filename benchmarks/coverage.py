"""How often the 95% intervals hold the true AUC, on simulated scores that depend on their neighbours.

    python benchmarks/coverage.py [--runs 1000]

Scores are sums over half-overlapping windows, with a slow drift and bursts of events, so groups are far
from independent. The truth is the AUC of one very long run.
"""

import argparse

import numpy as np

from worldchat.measures.intervals import blocks_of, judge
from worldchat.measures.ranking import Ranking

# Windows, worlds, and the share of half-cells with an event.
CASES = {"few events": (600, 1, 0.03), "many events": (5000, 1, 0.05), "40 worlds": (2000, 40, 0.05)}


def rankings(random, windows, worlds, rate):
    world = np.arange(windows + 1) * worlds // (windows + 1)
    drift = np.convolve(random.normal(size=windows + 4), np.ones(4) / 2, "valid")
    if worlds > 1:
        drift += random.normal(size=worlds)[world]
    event = random.random(windows + 1) < rate * (1 + np.tanh(drift))
    labels = event[1:] | event[:-1]
    shared = drift / 2 + random.normal(size=windows + 1)
    cells = {"paper": shared + event, "other": shared + 2 * event + random.normal(size=windows + 1)}
    blocks = blocks_of(np.arange(windows), world[1:])
    return {name: Ranking.of(own[1:] + own[:-1], labels, blocks) for name, own in cells.items()}


def coverage(case, runs, seed=0):
    """The shares of runs whose interval holds the true AUC, and the true paired difference."""
    random, (windows, worlds, rate) = np.random.default_rng(seed), CASES[case]
    long = rankings(random, windows * 400, worlds * 400 if worlds > 1 else 1, rate)
    auc, gain = long["other"].auc, long["other"].auc - long["paper"].auc
    kinds = {"paper": "paper", "other": "best"}
    rows = [judge(rankings(random, windows, worlds, rate), kinds, seed)["other"] for _ in range(runs)]
    rows = [row for row in rows if "verdict" in row]
    held = np.mean([row["auc_low"] <= auc <= row["auc_high"] for row in rows])
    return held, np.mean([row["vs_paper_low"] <= gain <= row["vs_paper_high"] for row in rows]), len(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print(
        "| simulated case | runs with a verdict | AUC covered | paired difference covered |\n|---|---|---|---|"
    )
    for case in CASES:
        held, paired, judged = coverage(case, runs)
        print(f"| {case} | {judged} | {held:.1%} | {paired:.1%} |")
