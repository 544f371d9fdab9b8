import math
from dataclasses import replace

import numpy as np
import pytest
from support import naive
from support.worlds import SECOND, encoded, random_world

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.detection.models.base import Training, load_model, train_model

UNTIL, START = 1400 * SECOND, 1600 * SECOND
ACTIVITY = {"type": "kill", "min_party": 2}
GRIDS = [Grid(200, 4), Grid(75, 2.5), Grid(35), Grid(120, by_speaker=True)]


def kills(events):
    return [event for event in events if event["type"] == "kill" and len(set(event["participants"])) >= 2]


def trained(chat, events, grid, **spec):
    messages, happened = encoded(chat, events)
    training = Training(
        messages[messages.between(None, UNTIL)], {"kill": happened.of(ACTIVITY).between(None, UNTIL)}, grid
    )
    model = train_model({"kind": "paper", "tokeniser": "words", "smoothing": 0.9} | spec, training)
    return model, messages[messages.between(START, None)], happened.of(ACTIVITY).between(START, None)


def judged(model, tested, events):
    """In the shape of the naive result."""
    grid = model.grid
    groups = Groups.of(tested, grid)
    scores, labels = model.score(tested, groups).of(0, groups), groups.labels(events)
    sizes = groups.sum_cells(groups.cell_sums())
    result = {}
    for group in np.arange(len(groups))[groups.judged(events)]:
        at = {axis: int(groups.position(group, axis)) for axis in groups.lattice.axes}
        speaker = tested.speakers[at["speaker"]] if grid.by_speaker else None
        key = (tested.worlds[at["world"]], speaker, *(at[axis] for axis in ("time", "x", "y") if axis in at))
        result[key] = (pytest.approx(scores[group], abs=1e-9), labels[group], sizes[group])
    return result


@pytest.mark.parametrize("grid", GRIDS, ids=lambda grid: grid.name)
@pytest.mark.parametrize("seed", range(6))
def test_every_group_matches_the_naive_method(seed, grid):
    chat, events = random_world(seed)
    smoothing = [0.9, 0.6, 0.99][seed // 2]
    expected = naive.paper(
        chat, kills(events), UNTIL, START, grid.span, grid.square, grid.by_speaker, smoothing
    )
    assert len(expected) > 10
    assert judged(*trained(chat, events, grid, smoothing=smoothing)) == expected


@pytest.mark.parametrize("grid", GRIDS, ids=lambda grid: grid.name)
def test_far_outliers_change_nothing_else(grid):
    chat, events = random_world(1)
    chat[0]["time"] = -(10**15)
    for row, place in ((5, 1e9), (-5, -1e9)):
        chat[row] |= {"x": place, "y": place}
    expected = naive.paper(chat, kills(events), UNTIL, START, grid.span, grid.square, grid.by_speaker)
    assert judged(*trained(chat, events, grid)) == expected


def test_participants_only_leaves_bystanders_out():
    chat, events = random_world(3)
    early = [event for event in kills(events) if event["time"] < UNTIL]

    def took_part(message, key):
        return any(message["speaker"] in e["participants"] and key in naive.windows(e, 200, 4) for e in early)

    expected = naive.paper(chat, kills(events), UNTIL, START, 200, 4, weight=took_part)
    assert judged(*trained(chat, events, Grid(200, 4), participants_only=True)) == expected


def test_bell_weighs_by_the_nearest_event():
    chat, events = random_world(4)
    early = [event for event in kills(events) if event["time"] < UNTIL and event["x"] is not None]

    def bell(message, key):
        def distance(event):
            sizes = {"time": 200 * SECOND, "x": 4, "y": 4}
            return sum(((message[axis] - event[axis]) / size) ** 2 for axis, size in sizes.items())

        return math.exp(-min(distance(e) for e in early if e["world"] == message["world"]) / 2 / 0.3**2)

    expected = naive.paper(chat, kills(events), UNTIL, START, 200, 4, weight=bell)
    assert judged(*trained(chat, events, Grid(200, 4), bell=0.3)) == expected


def test_roles_that_speak_near_events_weigh_more():
    chat = [{"time": i * 100 * SECOND, "speaker": "a", "text": "pull" if i % 2 else "hi"} for i in range(200)]
    events = [{"time": row["time"], "type": "kill", "participants": []} for row in chat[1::2]]
    messages, happened = encoded(chat, events)
    messages = replace(messages, extra={"role": np.arange(200) % 2})
    spec = {"kind": "paper", "tokeniser": "words", "smoothing": 0.9}
    training = Training(messages, {"kill": happened}, Grid(10))
    plain, weighted = (train_model(spec | {"by_role": on}, training) for on in (False, True))
    ratio = weighted.message_scores("kill", messages) / plain.message_scores("kill", messages)
    # Each role would hold 50 of the 100 positive messages by chance, and the prior adds 20.
    assert ratio[:2] == pytest.approx([20 / 70, 120 / 70])


def test_a_stored_model_scores_logs_with_other_word_ids(tmp_path):
    chat, events = random_world(0)
    model, tested, _ = trained(chat, events, Grid(200, 4))
    model.save(tmp_path / "model")
    alone, happened = encoded([row for row in chat if row["time"] >= START], events)
    assert alone.words["words"].vocabulary != tested.words["words"].vocabulary
    stored = judged(load_model(tmp_path / "model"), alone, happened.of(ACTIVITY).between(START, None))
    assert stored == naive.paper(chat, kills(events), UNTIL, START, 200, 4)


def test_the_words_behind_a_score_add_up_to_it():
    chat = [
        {"time": i * 100 * SECOND, "speaker": "a", "text": "pull now" if i % 2 else "hi"} for i in range(20)
    ]
    events = [{"time": row["time"], "type": "kill", "participants": []} for row in chat[1::2]]
    messages, happened = encoded(chat, events)
    spec = {"kind": "paper", "tokeniser": "words", "smoothing": 0.9}
    model = train_model(spec, Training(messages, {"kill": happened}, Grid(10)))
    each = math.log((0.81 / 2 + 0.1 / 3) / (0.09 / 2 + 0.1 / 3))
    assert dict(model.telling_words("kill", 5)) == pytest.approx({"pull": each, "now": each})
    assert dict(model.explain("kill", messages[1:4], 5)) == pytest.approx({"pull": 2 * each, "now": 2 * each})
