"""No model learns from the test side or reads what it must not."""

import random

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.detection import Stages
from support.survival import survival_server
from support.worlds import SECOND, encoded
from threadpoolctl import threadpool_limits

from worldchat.config.settings import Settings, check
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.detection.models.base import Training, train_model
from worldchat.detection.models.specs import specs_of

MODELS = [
    "paper",
    "volume",
    "best",
    {"name": "participants", "kind": "paper", "participants_only": True},
    {"name": "bell", "kind": "paper", "bell": 0.25},
    {"name": "ahead", "kind": "best", "lead_time": "30s"},
]
SPECS = {
    spec["name"]: spec
    for spec in specs_of(check(Settings, {"text": {"tokeniser": "chat"}, "models": MODELS}))
}
DAY = 86400 * SECOND
TEST_FROM = 12 * DAY
CHAT, EVENTS = survival_server(1, days=16, deaths_an_hour=1)
each_grid = pytest.mark.parametrize(
    "grid", [Grid(120), Grid(120, 16), Grid(300, by_speaker=True)], ids=lambda grid: grid.name
)


def in_order(rows):
    return sorted(rows, key=lambda row: row["time"])


def scrambled(rows, since, **changes):
    """From a time on, half of the rows are dropped, and the rest move and change."""
    draw = random.Random(0)
    later = [row for row in rows if row["time"] >= since][::2]
    moved = [
        row | {"time": row["time"] + draw.randrange(60) * SECOND, "x": -row["x"]} | changes for row in later
    ]
    return [row for row in rows if row["time"] < since] + in_order(moved)


def run_stages(folder, chat, events, grid):
    """The bytes of the stored models, and of the scores, as the workflow's own stages write them."""
    stages = Stages(folder, chat, events, [*SPECS.values()], TEST_FROM)
    stages.train(grid, [{"name": "death", "type": "death"}])
    stages.score(grid)
    return [
        {
            (*path.parts[-3:], kind): path.read_bytes()
            for path in (folder / kind).rglob("*.*")
            if path.is_file()
        }
        for kind in ("models", "scores")
    ]


@each_grid
def test_the_test_side_teaches_nothing(tmp_path, grid):
    models, scores = run_stages(tmp_path / "plain", CHAT, EVENTS, grid)
    assert {path[0] for path in scores} == set(SPECS)
    other_events = scrambled(EVENTS, TEST_FROM, participants=["Player1", "stranger"])
    assert run_stages(tmp_path / "events", CHAT, other_events, grid) == [models, scores]
    other_chat = scrambled(CHAT, TEST_FROM, text="lava unheard of", speaker="stranger")
    same_models, other_scores = run_stages(tmp_path / "chat", other_chat, EVENTS, grid)
    assert same_models == models and other_scores != scores


def trained(spec, chat, events, grid):
    messages, happened = encoded(chat, events, "chat")
    return train_model(spec, Training(messages, {"death": happened}, grid))


def scores_by_window(model, chat):
    """Under each window's end, and its square or player."""
    messages, _ = encoded(chat, (), "chat")
    groups = Groups.of(messages, model.grid)
    everyone = np.arange(len(groups))
    axes = [(groups.starts(everyone) + model.grid.span_us).tolist()]
    axes += [groups.position(everyone, axis).tolist() for axis in "xy" if model.grid.square]
    if model.grid.by_speaker:
        axes.append([messages.speakers[number] for number in groups.position(everyone, "speaker")])
    return dict(zip(zip(*axes, strict=True), model.score(messages, groups).of(0, groups), strict=True))


@each_grid
@pytest.mark.parametrize(("past_only", "lead"), [(True, 0), (True, 45), (True, 400), (False, 0)])
def test_past_only_reads_nothing_from_the_end_of_the_window_less_the_lead_time(grid, past_only, lead):
    model = trained(SPECS["best"] | {"past_only": past_only, "lead_time": f"{lead}s"}, CHAT, EVENTS, grid)
    assert model.learnt["stacks"]["death"]["weights"]
    chat = [row for row in CHAT if row["time"] < DAY]
    before, changed = scores_by_window(model, chat), []
    for end in sorted({window[0] for window in before})[5::9]:
        unread = end - lead * SECOND
        # Every message stays where it is, or its groups would cease to exist. Others come on top.
        kept = [row | {"text": "lava help"} if row["time"] >= unread else row for row in chat]
        added = [row | {"time": unread, "text": f"rip {row['speaker']} nooo"} for row in chat[::9]]
        added.append(chat[0] | {"time": unread, "speaker": "stranger"})
        after = scores_by_window(model, in_order(kept + added))
        changed += [after[window] != old for window, old in before.items() if window[0] <= end]
    assert changed and any(changed) == (not past_only)


def test_forensics_reads_no_coordinates():
    grid = Grid(300, by_speaker=True)
    chat, events = ([row | {"x": None, "y": None} for row in rows] for rows in (CHAT, EVENTS))
    for spec in SPECS.values():
        placed = scores_by_window(trained(spec, CHAT, EVENTS, grid), CHAT)
        assert scores_by_window(trained(spec, chat, events, grid), chat) == placed


def test_the_number_of_threads_changes_no_score():
    scores = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            scores.append(scores_by_window(trained(SPECS["best"], CHAT, EVENTS, Grid(120, 16)), CHAT))
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    "grid", [Grid(20), Grid(20, 60), Grid(60, by_speaker=True)], ids=lambda grid: grid.name
)
def test_events_drawn_uniformly_leave_every_model_at_chance(grid):
    draw = random.Random(0)
    # Without the nights, so that most events fall near some chat.
    chat = in_order(row | {"time": row["time"] % DAY + row["time"] // DAY * DAY // 8} for row in CHAT)
    players, end = sorted({row["speaker"] for row in chat}), chat[-1]["time"]
    events = in_order(
        {"time": draw.randrange(end), "type": "death", "participants": draw.sample(players, 10)}
        | {axis: draw.uniform(-90, 90) for axis in "xy"}
        for _ in range(30_000 if grid.square else 4000)
    )
    messages, happened = encoded(chat, events, "chat")
    early, late = (None, end // 2), (end // 2, None)
    training = Training(messages[messages.between(*early)], {"death": happened.between(*early)}, grid)
    tested, truth = messages[messages.between(*late)], happened.between(*late)
    groups = Groups.of(tested, grid)
    judged = groups.judged(truth)
    for name, spec in SPECS.items():
        scores = train_model(spec, training).score(tested, groups).of(0, groups)
        auc = roc_auc_score(groups.labels(truth)[judged], scores[judged])
        assert auc == pytest.approx(0.5, abs=0.05), name
