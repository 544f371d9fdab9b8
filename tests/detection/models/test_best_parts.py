"""The pieces of `best`, each against a plain loop or scikit-learn."""

import itertools
import math

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from support.worlds import SECOND, encoded, random_world

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.detection.models.best import logistic, sampling, trees, view
from worldchat.detection.models.best.cues import CUES, cues_of
from worldchat.detection.models.best.features import UNIT, Surroundings
from worldchat.detection.models.best.mentions import named_by
from worldchat.detection.models.best.message_model import fit_message_models
from worldchat.detection.models.best.terms import NGrams
from worldchat.detection.models.best.view import View

GRIDS = [Grid(100), Grid(100, 4), Grid(100, by_speaker=True)]


def said(*texts, speaker="ann"):
    return encoded([{"time": 0, "speaker": speaker, "text": text} for text in texts])[0]


def test_terms_are_repeated_words_and_pairs_within_a_message():
    terms = NGrams.of(said(*["pull now", "...", "heal"] * 4, "once").words["words"])
    found = terms.find(said("new heal pull now", "once", "pull").words["words"])
    spelt = [[terms[term] for term in found[row : row + 1].flat] for row in range(3)]
    # A word that opens a message counts once more, as a pair with the start.
    assert spelt == [["heal", "pull", "now", "pull now"], [], ["pull", "pull"]]


def test_a_name_is_known_by_its_first_word():
    chat = [{"time": 0, "speaker": name, "text": "ANN, bob? x 7"} for name in ("x", "Bob Ross", "Ann", "7up")]
    messages, _ = encoded(chat, (), "chat")
    assert named_by(messages, "chat")[messages.words["chat"][:1].flat].tolist() == [2, 1, -1, -1, -1]


@pytest.mark.parametrize("square", [None, 1])
def test_cues(square):
    chat, events = random_world(2)

    def near(message, event):
        places = [(message[axis], event[axis]) for axis in "xy" if square]
        return all(
            None not in pair and abs(math.floor(pair[0]) - math.floor(pair[1])) <= 1 for pair in places
        )

    def cues(message):
        lags = [(e, (e["time"] - message["time"]) / SECOND) for e in events if e["world"] == message["world"]]
        close = [lag for event, lag in lags if near(message, event)]
        own = [lag for event, lag in lags if message["speaker"] in event["participants"]]
        return [
            any(low < lag <= high for lag in some)
            for some in (close, own)
            for low, high in ((0, 80), (-50.5, 0))
        ]

    expected = np.array([cues(message) for message in chat])
    assert expected.any(axis=0).all()
    assert np.array_equal(
        cues_of(*encoded(chat, events), View(Grid(100, square), True, 30 * SECOND)), expected
    )


def test_text_weights_are_those_of_a_penalised_logistic_regression():
    words = encoded(random_world(0)[0])[0].words["words"]
    counts, random = words.matrix().toarray(), np.random.default_rng(0)
    cues = counts @ random.normal(size=(counts.shape[1], 2)) + random.logistic(size=(len(counts), 2)) > 1
    found = logistic.fit_weights(words, counts.shape[1], cues)
    # A prior's variance is the same as a scale on its column under a penalty of 1.
    scales = np.sqrt(logistic.prior_variance(words.matrix(), cues.astype(np.float32)))
    for weights, scale, truth in zip(found.T, scales.T, cues.T, strict=True):
        expected = LogisticRegression(tol=1e-8).fit(counts * scale, truth).coef_[0] * scale
        assert weights == pytest.approx(expected, abs=0.02)


def test_a_message_model_keeps_activities_apart_and_never_learns_from_its_own_fold():
    texts = ["wyrm", "hello", "rat", "hello"] * 40 + ["dragon", "hello"] * 20
    chat = [{"time": 100 * SECOND * row, "speaker": "ann", "text": text} for row, text in enumerate(texts)]
    kinds = {"wyrm": "large", "dragon": "large", "rat": "small"}
    events = [{"time": row["time"] + SECOND, "type": kinds.get(row["text"], "none")} for row in chat]
    messages, happened = encoded(chat, events)
    activities = [happened.of({"type": kind}) for kind in ("large", "small")]
    folds, random = [slice(0, 160), slice(160, 200)], np.random.default_rng(0)
    scorer = fit_message_models(messages, messages.words["words"], activities, View(Grid(20)), folds, random)[
        1
    ]
    scores = scorer.score(said("wyrm", "rat", "dragon", "unheard").words["words"])
    before, after = (scores[:, CUES.index(cue)] for cue in ("before_near", "after_near"))
    assert (before[:, :2] > 1).tolist() == [[True, False], [False, True]]
    assert (after < 0.2).all()
    assert np.array_equal(scores[..., 2], scores[..., 3])


@pytest.mark.parametrize("grid", GRIDS, ids=lambda grid: grid.name)
def test_features(grid):
    chat = random_world(2)[0]
    messages, _ = encoded(chat)
    values = np.random.default_rng(0).integers(-9, 9, (2, len(CUES), len(chat)))
    words, groups = messages.words["words"], Groups.of(messages, grid)
    windows = {axis: groups.position(slice(None, None, 13), axis) for axis in groups.lattice.axes}
    around = Surroundings(messages, words, values, np.full(len(words.vocabulary), -1), View(grid))
    table = around.describe(windows, np.zeros((3, len(windows["time"])), np.float32))[1]
    for number, start in enumerate(windows["time"] * 50):
        own = world = messages.world == windows["world"][number]
        if grid.by_speaker:
            own = own & (messages.speaker == windows["speaker"][number])
        for axis in "xy" if grid.square else "":
            offset = getattr(messages, axis) - windows[axis][number] * 2
            own = own & (offset >= 0) & (offset < 4)
        time = messages.time / SECOND - start
        inside = (time >= 0) & (time < 100)
        expected = {
            "own.window.messages": (own & inside).sum(),
            "own.before.words": words.lengths[own & (time >= -50) & (time < 0)].sum(),
            "own.later.after_near": values[1, 1, own & (time >= 150) & (time < 300)].sum(),
            "own.next.gap": min(time[own & (time >= 100) & (time < 1900)] - 100, default=1800) / 100,
            "own.last.before_near": values[1, 0, own & inside][-1],
        }
        if grid.square or grid.by_speaker:
            expected["world.wide.messages"] = (world & (time >= -50) & (time < 150)).sum()
        found = {name: table[name][number] / UNIT for name in expected}
        assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("grid", GRIDS, ids=lambda grid: grid.name)
def test_examples_drawn_in_parts_are_the_judged_groups(grid, monkeypatch):
    monkeypatch.setattr(view, "_PART", 50)
    messages, events = encoded(*random_world(1, seconds=20_000))
    assert len([*View(grid).parts(messages)]) > 2
    groups, random = Groups.of(messages, grid), np.random.default_rng(0)
    judged = groups.judged(events)
    drawn = sampling.sample_windows(messages, [events], View(grid), random)
    assert np.array_equal(groups.lattice.keys(drawn.windows), groups.keys[judged])
    assert np.array_equal(drawn.labels[0], groups.labels(events)[judged])

    monkeypatch.setattr(sampling, "_MOST", (5, 3))
    thinned, counts = (
        sampling.sample_windows(messages, [events], View(grid), random),
        np.bincount(drawn.labels[0]),
    )
    assert np.bincount(thinned.labels[0]).tolist() == [5, 3]
    assert 3 / 5 * np.exp(thinned.shifts[0]) == pytest.approx(counts[1] / counts[0])


def test_trees_find_an_interaction_and_score_as_they_trained():
    random = np.random.default_rng(0)
    table = {name: random.normal(size=2000).astype(np.float32) for name in "abcd"}
    truth = ((table["a"] > 0.3) != (table["b"] > -0.2)).astype(np.float32)
    in_training, scores = np.zeros((2, 2000), np.float32)
    grown = [*itertools.islice(trees.Booster(table, random).grow(truth[:1500], in_training), 21)]
    trees.add_trees(scores, table, grown)
    assert scores == pytest.approx(in_training, abs=1e-5)
    assert roc_auc_score(truth[1500:], scores[1500:]) > 0.98
