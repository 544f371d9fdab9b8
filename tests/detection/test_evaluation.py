from functools import partial

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import naive
from support.worlds import SECOND, encoded, random_world

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.split import Fold, portions
from worldchat.detection.evaluation import evaluate
from worldchat.detection.hits import highest_peaks
from worldchat.detection.models.base import Training, train_model
from worldchat.detection.summaries import mark_headlines
from worldchat.detection.trial import Trial
from worldchat.results.parts import Part

KILL = {"name": "kill", "type": "kill"}
SPECS = {"paper": {"kind": "paper", "tokeniser": "words", "smoothing": 0.9}, "volume": {"kind": "volume"}}
ONE_FOLD = [Fold(1400 * SECOND, 1600 * SECOND, None)]


def evaluated(chat, events, grid, folds=ONE_FOLD, activity=KILL, per_day=()):
    messages, happened = encoded(chat, events)
    trials = []
    for portion in portions(Part(""), folds, grid):
        early = {"kill": happened.of(activity).between(None, portion.fold.train_until)}
        training = Training(messages.until(portion.fold.train_until), early, grid)
        models = {name: train_model(spec, training) for name, spec in SPECS.items()}
        tested = messages[portion.rows(messages)]
        groups = Groups.of(tested, grid)
        scores = {name: model.score(tested, groups) for name, model in models.items()}
        trials.append(Trial(portion, messages, models, partial(Groups.of, tested, grid), scores.get))
    return {row["model"]: row for row in evaluate(trials, messages, happened, [activity], per_day)}


@pytest.mark.parametrize(
    "grid", [Grid(200, 4), Grid(35), Grid(120, by_speaker=True)], ids=lambda grid: grid.name
)
@pytest.mark.parametrize("seed", range(3))
def test_folds_pool_into_one_ranking(seed, grid):
    chat, events = random_world(seed)
    folds = [Fold(700 * SECOND, 800 * SECOND, 1600 * SECOND), *ONE_FOLD]
    pooled = []
    for fold in folds:
        said, kills = ([r for r in rows if r["time"] < (fold.test_until or 1e18)] for rows in (chat, events))
        kills = [event for event in kills if event["type"] == "kill"]
        setting = fold.train_until, fold.test_from, grid.span, grid.square, grid.by_speaker
        pooled += naive.paper(said, kills, *setting).values()
    scores, labels, sizes = np.array(pooled).T
    rows = evaluated(chat, events, grid, folds)
    assert rows["paper"]["auc"] == pytest.approx(roc_auc_score(labels, scores.round(9)))
    assert rows["volume"]["auc"] == pytest.approx(roc_auc_score(labels, sizes))
    assert (rows["paper"]["positives"], rows["paper"]["negatives"]) == (labels.sum(), (1 - labels).sum())


def bursts(*sizes_and_events):
    """A burst of messages every 100 s on the test side, each with or without an event."""
    said = [(0, 1, True), (100, 1, False)]
    said += [(2000 + 100 * i, size, event) for i, (size, event) in enumerate(sizes_and_events)]
    chat = [
        {"time": t * SECOND, "speaker": "a", "text": f"w{event}"}
        for t, size, event in said
        for _ in range(size)
    ]
    return chat, [
        {"time": t * SECOND, "type": "kill", "participants": ["a"]} for t, _, event in said if event
    ]


def test_an_incident_is_one_alarm_and_a_silent_event_is_missed():
    chat, events = bursts((9, True), (8, False), (7, False), (6, True), (5, False), (4, True), (0, True))
    row = evaluated(chat, events, Grid(10), per_day=[0.5, 1, 2, 3, 99])["volume"]
    assert [found["found"] for found in row["alarms"]] == [1, 1, 2, 3, 3]
    assert (row["events"], row["events_covered"]) == (4, 0.75)
    assert [(hit["messages"], hit["positive"]) for hit in row["hits"]] == [
        *[(9, True), (8, False), (7, False), (6, True), (5, False), (4, True)]
    ]
    assert list(row["hits"][1]["rows"]) == list(range(11, 19))


@pytest.mark.parametrize(
    ("grid", "activity", "cure"),
    [
        (Grid(10, 4), KILL, "no coordinates"),
        (Grid(10), KILL | {"type": "raid"}, "type in the logs: kill"),
        (Grid(10), KILL | {"min_party": 2}, "min_party"),
        (Grid(10), KILL | {"names": ["wyrm"]}, "names"),
        (Grid(10**6), KILL, "shorter span"),
    ],
)
def test_a_setting_that_cannot_be_judged_keeps_its_row(grid, activity, cure):
    rows = evaluated(*bursts((1, True), (1, False)), grid, activity=activity)
    assert all("auc" not in rows[model] and cure in rows[model]["note"] for model in SPECS)


@pytest.mark.parametrize("side", ["training", "test"])
def test_a_square_that_is_too_small_is_named_as_the_cause(side):
    chat, events = bursts((1, True), (1, False))
    far = [(side == "test") == (event["time"] > 0) for event in events]
    chat = [row | {"x": 0, "y": 0} for row in chat]
    events = [event | {"x": 10 * away, "y": 0} for event, away in zip(events, far, strict=True)]
    note = evaluated(chat, events, Grid(10, 1))["paper"]["note"]
    assert f"on the {side} side, but never in the same square. Use a larger `square`: 16 holds" in note
    assert "auc" in evaluated(chat, events, Grid(10, 16))["paper"]


def test_the_letter_case_of_types_and_names_does_not_count():
    rows = [
        {"time": 0, "type": kind, "name": name, "participants": []} for kind, name in ["Aa", "aA", "ab", "ba"]
    ]
    _, events = encoded([{"time": 0, "speaker": "a", "text": "hi"}], rows)
    assert list(events.of({"type": "a", "names": ["A"]}).row) == [0, 1]


def test_peaks_are_the_groups_that_no_neighbour_beats():
    messages, _ = encoded(random_world(2, messages=1500)[0])
    groups = Groups.of(messages, Grid(100, 3))
    scores = np.random.default_rng(0).random(len(groups))
    at = np.stack([groups.position(slice(None), axis) for axis in ("time", "x", "y", "world")], 1) * [
        1,
        1,
        1,
        9,
    ]
    best = np.argsort(-scores)[:300]
    expected = [g for g in best if scores[(abs(at - at[g]) <= 1).all(axis=1)].max() == scores[g]]
    assert list(highest_peaks(groups, scores, 25)) == expected[:25]


def test_the_headline_follows_validation_and_not_the_test_side():
    rows = [
        {"activity": "kill", "square": None, "span_s": span, "auc": auc, "validation_auc": validation}
        for span, auc, validation in [(10, 0.9, 0.6), (20, 0.5, 0.7), (30, 0.99, None)]
    ]
    mark_headlines(rows)
    assert [row["headline"] for row in rows] == [False, True, False]
