import runpy

import numpy as np
from support import ROOT

from worldchat.measures.intervals import blocks_of, judge
from worldchat.measures.ranking import Ranking


def test_intervals_hold_the_truth_about_95_times_in_100():
    held, paired, runs = runpy.run_path(str(ROOT / "benchmarks/coverage.py"))["coverage"]("few events", 250)
    assert runs > 150
    assert 0.89 < held < 0.99
    assert 0.89 < paired < 0.99


def test_blocks_are_whole_worlds_from_thirty_on_and_stretches_of_time_before():
    window = np.arange(300)
    assert list(blocks_of(window, window % 30)) == list(window % 30)
    assert list(blocks_of(window, window % 29)) == list(window // 10)


def test_joined_blocks_keep_worlds_whole():
    world = np.arange(5000) % 700
    blocks = blocks_of(np.arange(5000), world)
    assert len(set(blocks)) == 100
    assert len(set(zip(world, blocks, strict=True))) == 700


def verdicts(blocks, **signals):
    random = np.random.default_rng(0)
    labels, block = np.arange(4000) % 5 == 0, np.arange(4000) * blocks // 4000
    noise = random.normal(size=4000)
    rankings = {name: Ranking.of(noise + signal * labels, labels, block) for name, signal in signals.items()}
    return judge(rankings, {name: name for name in signals}, 0)


def test_under_ten_blocks_there_is_a_note_and_no_verdict():
    assert "split.folds" in verdicts(9, paper=1)["paper"]["note"]
    assert "verdict" not in verdicts(9, paper=1)["paper"]
    assert verdicts(10, paper=1)["paper"]["verdict"] == "better than chance"


def test_message_count_must_be_beaten_in_its_better_direction():
    rows = verdicts(40, paper=0.5, volume=-1, best=2, idle=0)
    assert {name: row["verdict"] for name, row in rows.items()} == {
        "paper": "worse than message count",
        "volume": "worse than chance",
        "best": "better than message count",
        "idle": "cannot be told from chance",
    }


def test_a_difference_is_one_figure_under_every_name():
    rows = verdicts(40, paper=0.5, volume=-1, no_text=0.2, best=2)
    assert len(rows["best"]["comparisons"]) == 3
    for pair in rows["best"]["comparisons"]:
        columns = [f"vs_{pair['other']}{end}" for end in ("", "_low", "_high")]
        assert [rows["best"][column] for column in columns] == [pair["difference"], pair["low"], pair["high"]]
        assert [rows[pair["other"]][column] for column in columns] == [0, 0, 0]
