"""The pieces of `best`, each against a plain loop or scikit-learn."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support.worlds import SECOND, encoded, random_world

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.terms import NGrams
from worldchat.detection.models.base import Training
from worldchat.detection.models.best import message_model, sampling, trees
from worldchat.detection.models.best.features import Features, Surroundings, View
from worldchat.detection.models.best.message_model import Cues, fit_message_models, weights_from_meaning
from worldchat.detection.models.best.signals import CUES, UNIT, Names, Signals, commonest_channels
from worldchat.detection.models.best.stack import StackRegression, forward_selection

SPEC = {"kind": "best", "tokeniser": "words", "past_only": False, "lead_time": "0s", "seed": 0}
GRIDS = [Grid(100), Grid(100, 4), Grid(100, by_speaker=True)]


def said(*texts, speaker="ann"):
    return encoded([{"time": 0, "speaker": speaker, "text": text} for text in texts])[0]


def test_terms_are_repeated_words_and_pairs_within_a_message():
    terms = NGrams.of(said(*["pull now", "...", "heal"] * 4, "once").words["words"])
    found = terms.find(said("new heal pull now", "once", "pull").words["words"])
    spelt = [[terms.spelling[term] for term in found[row : row + 1].flat] for row in range(3)]
    # A word that opens a message counts once more, as a pair with the start.
    assert spelt == [["heal", "pull", "now", "pull now"], [], ["pull", "pull"]]


def test_a_name_is_known_by_its_first_word_and_stands_for_all_who_share_it():
    speakers = ("x", "Bob Ross", "Ann", "7up", "Ann Lee")
    messages, _ = encoded(
        [{"time": 0, "speaker": name, "text": "ANN, bob? x 7"} for name in speakers], (), "chat"
    )
    names = Names.of(messages, "chat")
    assert names.of_word[messages.words["chat"][:1].flat].tolist() == [2, 1, -1, -1, -1]
    assert names.of_speaker.tolist() == [0, 1, 2, 3, 2]


def test_signals():
    rows = [
        (0, "ann", "say", "HELP!"),
        (1, "bob", "say", "Hi"),
        (299, "ann", "dead", "ДА"),
        (700, "ann", "dead", "?"),
    ]
    rows += [(700, "bob", "dead", "a B"), (701, "bob", "say", "")]
    messages, _ = encoded(
        [{"time": t * SECOND, "speaker": s, "channel": c, "text": x} for t, s, c, x in rows]
    )
    signals = Signals(messages, "words", commonest_channels(messages))
    assert messages.capitals.tolist() == [1, 0, 1, 0, 0, 0]
    expected = {"arrivals": [0, 1, 4], "departures": [1, 2, 3, 5], "switches": [2, 5], "channel_2": [2, 3, 4]}
    # Bob says nothing on the main channel for 700 s after his first line, and Ann never again.
    expected["withdrawals"] = [0, 1, 5]
    assert {name: np.flatnonzero(signals.values(name, 0)).tolist() for name in expected} == expected


@pytest.mark.parametrize("cell", [None, 1])
def test_cues(cell):
    chat, events = random_world(2)

    def own(message, event):
        if not cell:
            return message["speaker"] in event["participants"]
        places = [(message[axis], event[axis]) for axis in "xy"]
        return all(
            None not in pair and abs(math.floor(pair[0]) - math.floor(pair[1])) <= 1 for pair in places
        )

    def cues(message):
        lags = [(e, (e["time"] - message["time"]) / SECOND) for e in events if e["world"] == message["world"]]
        return [
            any(low < lag <= high for event, lag in lags if anyone or own(message, event))
            for anyone in (True, False)
            for low, high in ((0, 80), (-50.5, 0))
        ]

    expected, (messages, happened) = np.array([cues(message) for message in chat]), encoded(chat, events)
    assert expected.any(axis=0).all()
    assert np.array_equal(Cues(happened, cell, 30 * SECOND, np.full(4, 50 * SECOND)).find(messages), expected)


def test_cues_follow_the_scale_of_the_logs():
    messages, events = encoded(*random_world(0))
    cues = Cues.of(messages, events, 0)
    assert cues.cell is None and cues.find(messages).mean(axis=0) == pytest.approx([0.3] * 4, abs=0.07)
    unnamed = replace(events, participants=np.full_like(events.participants, -1))
    assert Cues.of(messages, unnamed, 0).cell == pytest.approx(11 / 16, rel=0.1)


def test_text_weights_are_those_of_a_penalised_logistic_regression():
    words = encoded(random_world(0)[0])[0].words["words"]
    counts, random = words.matrix(len(words.vocabulary), np.float32).toarray(), np.random.default_rng(0)
    cues = counts @ random.normal(size=(counts.shape[1], 2)) + random.logistic(size=(len(counts), 2)) > 1
    found = message_model.fit_weights(words.matrix(len(words.vocabulary), np.float32), cues)
    # A prior's variance is the same as a scale on its column under a penalty of 1.
    scales = np.sqrt(
        message_model.prior_variance(words.matrix(len(words.vocabulary), np.float32), cues.astype(np.float32))
    )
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
    scorer = fit_message_models(messages, activities, [slice(0, 160), slice(160, 200)], SPEC)[1]
    scores = (
        np.stack([*scorer.score(said("wyrm", "rat", "dragon", "unheard")).values()]).transpose(2, 0, 1) / UNIT
    )
    before = scores[:, CUES.index("before_near")]
    assert (before[:, :2] > 1).tolist() == [[True, False], [False, True]]
    assert np.array_equal(scores[..., 2], scores[..., 3])


@pytest.mark.parametrize("telling", [True, False])
def test_meaning_reaches_unseen_words_and_is_dropped_where_it_does_not_help(telling):
    from scipy.sparse import csr_array

    random = np.random.default_rng(0)
    vectors, word = random.normal(size=(1500, 8)), random.permutation(1500)
    design = csr_array(np.eye(1500, dtype=np.float32)[word])
    truth = np.tile((vectors[word, 0] > 0.5 if telling else random.random(1500) < 0.3)[:, None], len(CUES))
    # Where the vectors say nothing, the words by themselves do.
    fitted = np.tile(design.T @ (truth + random.normal(size=truth.shape)) * (not telling), (2, 1, 1))
    added = weights_from_meaning(design, truth, [slice(0, 750), slice(750, 1500)], fitted, vectors)
    unseen = word[:750]
    assert np.corrcoef(added[0, unseen, 0], vectors[unseen, 0])[0, 1] > 0.9 if telling else not added.any()


@pytest.mark.parametrize("grid", GRIDS, ids=lambda grid: grid.name)
def test_features(grid):
    chat = random_world(2)[0]
    messages, _ = encoded(chat)
    values = np.random.default_rng(0).integers(-9, 9, (2, len(CUES), len(chat)))
    words, groups = messages.words["words"], Groups.of(messages, grid)
    windows = {axis: groups.position(slice(None, None, 13), axis) for axis in groups.lattice.axes}
    scored = replace(messages, extra=dict(zip(CUES, values.transpose(1, 2, 0), strict=True)))
    around = Surroundings(Signals(scored, "words", []), View.of(SPEC, grid))
    features = Features(around, windows, None)
    windows = {axis: own[features.order] for axis, own in windows.items()}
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
        if grid.square:
            x, y = (getattr(messages, axis) - windows[axis][number] * 2 for axis in "xy")
            close = world & inside & (x >= -2) & (x < 6) & (y >= -2) & (y < 6)
            expected["margin.messages"] = (close & ~own).sum()
        found = {
            name: features.get(name, 1)[number] / (1 if name.endswith(CUES) else UNIT) for name in expected
        }
        assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("grid", GRIDS, ids=lambda grid: grid.name)
def test_examples_are_the_judged_groups_and_thinning_keeps_the_odds(grid, monkeypatch):
    messages, events = encoded(*random_world(1, messages=4000, events=1500, seconds=100_000))
    groups, random = Groups.of(messages, grid), np.random.default_rng(0)
    judged = groups.judged(events)
    monkeypatch.setattr(sampling, "_NEGATIVES", (10**6, 10**6))
    drawn = sampling.sample_windows(Training(messages, {"a": events}, grid), ["a"], random)
    assert np.array_equal(groups.lattice.keys(drawn.windows), groups.keys[judged])
    assert np.array_equal(drawn.labels[0], groups.labels(events)[judged])

    for name, value in {"_NEGATIVES": (50, 50), "_MOST_POSITIVES": 30, "_MESSAGES": 1200}.items():
        monkeypatch.setattr(sampling, name, value)
    thinned, counts = (
        sampling.sample_windows(Training(messages, {"a": events}, grid), ["a"], random),
        np.bincount(drawn.labels[0]),
    )
    assert np.bincount(thinned.labels[0]).tolist() == [50, 30]
    labels = dict(zip(groups.keys[judged], drawn.labels[0], strict=True))
    assert [labels[key] for key in groups.lattice.keys(thinned.windows)] == thinned.labels[0].tolist()
    assert 30 / 50 * np.exp(thinned.shifts[0]) == pytest.approx(counts[1] / counts[0], rel=0.3)
    assert thinned.groups == pytest.approx(len(groups), rel=0.15)


def test_the_regression_is_scikit_learns_and_selection_skips_a_copy():
    random = np.random.default_rng(0)
    table = random.normal(size=(6, 4000)).astype(np.float32) * UNIT
    table[0] = table[4]
    truth = (table[4] - table[2] / 2 + UNIT * random.logistic(size=4000) > 0).astype(np.float32)
    regression = StackRegression.of([*"abcdef"], table, truth, GRIDS[0])
    weights, hessian = regression.fit(truth)
    expected = LogisticRegression(C=1 / regression.precision[0]).fit(regression.design[:, :-1], truth)
    assert weights[:-1] == pytest.approx(expected.coef_[0], abs=0.005)
    assert forward_selection(weights, hessian, 2).tolist() in ([0, 2], [2, 4])


def test_tables_of_answers_score_as_lightgbm_does():
    import lightgbm

    random = np.random.default_rng(0)
    table = random.normal(size=(4, 600)).round(1).astype(np.float32)
    truth = (table[0] > 0.3) != (table[1] + random.normal(size=600) / 3 > 0)
    settings = {"objective": "binary", "num_leaves": trees.QUESTIONS + 1, "num_threads": 1, "verbose": -1}
    booster = lightgbm.train(settings | {"min_gain_to_split": 2}, lightgbm.Dataset(table.T, truth), 40)
    grown = booster.dump_model()["tree_info"]
    assert len({tree["num_leaves"] for tree in grown}) > 2
    scores = np.zeros(600, np.float32)
    trees.tabulate([tree["tree_structure"] for tree in grown]).add_to(scores, table.__getitem__)
    assert scores == pytest.approx(booster.predict(table.T, raw_score=True), abs=1e-5)
