"""A user's own estimator or tokeniser, the plain baseline, comparisons, and holding out worlds."""

import itertools
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import roc_auc_score
from support import naive
from support.detection import Stages
from support.worlds import SECOND, random_world

import worldchat
from worldchat.config.settings import Settings, check
from worldchat.corpus.encoding import tokenise
from worldchat.corpus.grids import Grid
from worldchat.corpus.terms import tf_idf
from worldchat.detection.models.specs import specs_of
from worldchat.errors import WorldchatError
from worldchat.logs.schema import CHAT, EVENTS
from worldchat.measures.intervals import judge
from worldchat.measures.ranking import Ranking
from worldchat.own_code import digest_of, load_own

KILL = [{"name": "kill", "type": "kill"}]
MODULE = """
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import helper


def make():
    return make_pipeline(make_column_transformer((CountVectorizer(), "text")), MultinomialNB())


def unfit():
    return MultinomialNB()


def broken():
    return helper.fail()


def leaving():
    raise SystemExit(0)


class Sure:
    def fit(self, frame, labels):
        import warnings

        warnings.warn("did not converge\\nTry more steps.")

    def predict_proba(self, frame):
        return 10.0 ** (frame.messages - 100)


def pairs(text):
    return [text[i : i + 2] for i in range(len(text) - 1)]
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """The user's working folder."""
    (tmp_path / "mine.py").write_text(MODULE)
    (tmp_path / "helper.py").write_text("def fail():\n    return 1 / 0\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name in ("mine", "helper"):
        sys.modules.pop(name, None)


def specs(*models):
    return specs_of(check(Settings, {"models": list(models)}))


def judged(folder, models, grid, world=None, **split):
    stages = Stages(folder, *(world or random_world(1)), specs(*models), 1500 * SECOND, **split)
    stages.train(grid, KILL)
    stages.score(grid)
    return stages.evaluate(grid, KILL)


def tables(chat, events, keep=lambda row: True):
    return [
        pa.Table.from_pylist([*filter(keep, rows)], schema)
        for rows, schema in [(chat, CHAT), (events, EVENTS)]
    ]


@pytest.mark.parametrize("grid", [Grid(200, 4), Grid(120, by_speaker=True)], ids=lambda grid: grid.name)
def test_an_own_estimator_gets_the_auc_that_it_has_on_the_groups_from_python(own, grid):
    [row] = judged(own / "out", ["mine:make"], grid, parts=3)
    train, test = (
        worldchat.groups(
            *tables(*random_world(1), lambda row, early=early: (row["time"] < 1500 * SECOND) == early),
            KILL,
            f"{grid.span}s",
            grid.square,
            grid.task,
        )
        for early in (True, False)
    )
    fitted = load_own("mine:make")().fit(train.drop(columns="label"), train.label)
    scores = fitted.predict_proba(test.drop(columns="label"))[:, 1]
    assert (row["model"], row["positives"]) == ("make", test.label.sum())
    assert row["auc"] == pytest.approx(roc_auc_score(test.label, scores.round(9)), abs=1e-4)
    with pytest.raises(WorldchatError, match="only the test scores"):
        worldchat.load_model(own / "out/models" / grid.name / "only-make/make/0")


def test_groups_hold_their_messages_in_order_one_a_line():
    said = [(0, "b", "one"), (20, "a", "two\nlines"), (40, "b", "three")]
    chat = [{"time": time * SECOND, "speaker": name, "text": text} for time, name, text in said]
    found = worldchat.groups(
        *tables(chat, [{"time": 45 * SECOND, "type": "kill", "participants": []}]), "kill", "1min"
    )
    assert found.text.tolist() == ["one\ntwo lines", "one\ntwo lines\nthree", "three"]
    assert (found.messages.tolist(), found.label.tolist()) == ([2, 3, 1], [False, True, True])


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("mine:broken", r"helper\.py, line 2 \(`mine:broken`\): ZeroDivisionError"),
        ("mine:unfit", r"mine\.py, line 14 \(`mine:unfit`\)"),
        ("mine:leaving", r"mine\.py, line 23 \(`mine:leaving`\): SystemExit"),
        ("tokenize:make", r"also called tokenize\. Rename your tokenize\.py"),
        ("mine:absent", "has no attribute 'absent'"),
        ("lost:make", r"there is no lost\.py in"),
    ],
)
def test_an_error_points_at_the_users_line(own, kind, message):
    (own / "tokenize.py").write_text(MODULE)
    with pytest.raises(WorldchatError, match=message):
        judged(own / "out", [kind], Grid(60))


def test_an_edit_to_the_module_or_its_helper_shows_but_a_comment_does_not(own):
    first = digest_of("mine:make")
    (own / "mine.py").write_text(MODULE + "# a comment\n")
    (own / "unrelated.py").write_text("x = 1")
    assert digest_of("mine:make") == first
    (own / "helper.py").write_text("x = 1")
    assert digest_of("mine:make") != first
    (own / "helper.py").write_text("\ndef fail(:")
    with pytest.raises(WorldchatError, match=r"helper\.py, line 2: SyntaxError"):
        digest_of("mine:make")


def test_an_edit_shows_in_what_imports_it_wherever_that_lies_and_in_nothing_else(own):
    files = {
        "src/models/one.py": "from . import shared\nimport far",
        "src/models/shared.py": "from ..base import x",
        "src/models/two.py": "import numpy, os",
        "src/base.py": "",
        "src/draft.py": "def (",
        "elsewhere/far.py": "",
        "elsewhere/src/other.py": "",
    }
    for name, text in files.items():
        (own / name).parent.mkdir(parents=True, exist_ok=True)
        (own / name).write_text(text)
    sys.path.insert(0, str(own / "elsewhere"))
    for edited in ("src/models/one.py", "src/models/shared.py", "src/base.py", "elsewhere/far.py"):
        one, two = digest_of("src.models.one:make"), digest_of("src.models.two:make")
        (own / edited).write_text(files[edited] + "\nx = 1")
        assert digest_of("src.models.one:make") != one
        assert digest_of("src.models.two:make") == two


@pytest.mark.filterwarnings("default")
def test_tiny_probabilities_keep_their_order_and_an_estimators_warning_is_passed_on(own, caplog):
    sure, volume = judged(own / "out", ["mine:Sure", "volume"], Grid(60))
    assert sure["auc"] == pytest.approx(volume["auc"]) != 0.5
    assert caplog.messages == ["`mine:Sure` at 1 min: UserWarning: did not converge"]
    found = worldchat.groups(*tables(*random_world(1)), KILL, "1min")
    [auc] = worldchat.evaluate(found.assign(score=10.0 ** (found.messages - 100))).auc
    assert auc == pytest.approx(roc_auc_score(found.label, found.messages))


def test_evaluate_keeps_named_squares_apart_and_refuses_missing_scores():
    found = [worldchat.groups(*tables(*random_world(1)), KILL, "200s", side) for side in (2, 8)]
    stacked = pd.concat(
        own.assign(square=side, score=own.messages) for own, side in zip(found, (2, 8), strict=True)
    )
    aucs = [roc_auc_score(own.label, own.messages) for own in found]
    assert worldchat.evaluate(stacked).auc.tolist() == pytest.approx(aucs)
    with pytest.raises(WorldchatError, match="groups have no score"):
        worldchat.evaluate(stacked.assign(score=stacked.score.where(stacked.label)))


def test_evaluate_ranks_infinite_scores_as_the_first_release_did():
    found = worldchat.groups(*tables(*random_world(1)), KILL, "1min")
    ranks = pd.Series(found.index % 4)
    [auc] = worldchat.evaluate(found.assign(score=ranks.replace({0: -np.inf, 3: np.inf}))).auc
    assert auc == pytest.approx(roc_auc_score(found.label, ranks))


def test_an_own_tokeniser_sees_whole_texts_and_no_stored_model_runs_it_unasked(own):
    words = tokenise(pa.array(["a b", "", "a b", "b\nc"]), "mine:pairs")
    assert (words.vocabulary.words, list(words.ids)) == (["a ", " b", "b ", " c"], [0, 1, 0, 1, 2, 3])
    logs = tables(*random_world(1))
    model = worldchat.train(*logs, "kill", "1min", model={"kind": "paper", "tokeniser": "mine:pairs"})
    worldchat.save_model(model, own / "stored")
    with pytest.raises(WorldchatError, match="`mine:pairs`, which is code"):
        worldchat.load_model(own / "stored")
    again = worldchat.load_model(own / "stored", tokeniser="mine:pairs")
    assert worldchat.score(again, *logs).equals(worldchat.score(model, *logs))


def test_tf_idf_is_scikit_learns():
    counts = csr_array(np.random.default_rng(0).poisson(0.7, (30, 8)).astype(np.float32))
    theirs = TfidfTransformer(sublinear_tf=True).fit(counts)
    assert tf_idf(counts, theirs.idf_).toarray() == pytest.approx(
        theirs.transform(counts).toarray(), abs=1e-6
    )


def test_regression_learns_a_telling_word_whatever_the_parts(tmp_path):
    chat, events = random_world(0, events=20)
    kills = {event["time"] for event in events if event["type"] == "kill"}
    chat += [{"time": time, "world": "a", "speaker": "p1", "text": "got him"} for time in kills]
    world = sorted(chat, key=lambda row: row["time"]), events
    [whole], [cut] = (judged(tmp_path / str(n), ["regression"], Grid(30), world, parts=n) for n in (1, 4))
    assert whole["auc"] == cut["auc"] > 0.95
    assert whole["words"][0][0] in ("got", "him", "got him")


def test_holding_out_a_world_equals_training_on_the_others_first(tmp_path):
    chat, events = random_world(1)
    events = [event for event in events if event["type"] == "kill"]
    [row] = judged(
        tmp_path, ["paper"], Grid(100, 4), (chat, events), parts=2, by="world", test_worlds=["[b]*"]
    )
    later = [
        [r | {"time": r["time"] + 10**10 * (r["world"] == "b")} for r in rows] for rows in (chat, events)
    ]
    scores, labels, _ = zip(*naive.paper(*later, 5 * 10**9, 5 * 10**9, 100, 4, False).values(), strict=True)
    assert row["auc"] == pytest.approx(roc_auc_score(labels, np.round(scores, 9)))
    assert row["events"] == sum(event["world"] == "b" for event in events)
    assert {chat[number]["world"] for hit in row["hits"] for number in hit["rows"]} == {"b"}


@pytest.mark.parametrize(
    ("worlds", "message"), [(["c"], "no world with chat fits 'c'"), (["*"], "none to train on")]
)
def test_worlds_that_cannot_be_held_out_are_named(tmp_path, worlds, message):
    with pytest.raises(WorldchatError, match=message):
        judged(tmp_path, ["paper"], Grid(100), by="world", test_worlds=worlds)


def test_every_two_models_are_compared_and_the_words_get_a_verdict():
    random = np.random.default_rng(0)
    labels, blocks = random.random(4000) < 0.2, np.repeat(np.arange(40, dtype=np.uint8), 100)
    noise = random.normal(size=4000)
    scores = {"no_text": noise + labels, "best": noise + 2 * labels, "paper": noise, "same": noise + labels}
    rankings = {name: Ranking.of(own, labels, blocks) for name, own in scores.items()}
    rows = judge(rankings, {name: name for name in scores}, 0)
    pairs = {(pair["other"], name): pair for name, row in rows.items() for pair in row["comparisons"]}
    assert set(pairs) == set(itertools.combinations(scores, 2))
    for (other, name), pair in pairs.items():
        expected = roc_auc_score(labels, scores[name]) - roc_auc_score(labels, scores[other])
        assert (
            pair["low"] <= pair["difference"] == pytest.approx(expected)
            and pair["difference"] <= pair["high"]
        )
    assert [row.get("words_verdict") for row in rows.values()] == [
        *[None, "the words helped", "worse than without words", "the words made no clear difference"]
    ]


def test_evaluate_keeps_stacked_models_apart_and_compares_each_with_the_message_count():
    logs = tables(*random_world(0, seconds=30000, events=200))
    scored = {
        name: worldchat.score(worldchat.train(*logs, "kill", "1min", model=name), *logs)
        for name in ("paper", "volume")
    }
    aucs = [roc_auc_score(own.label, own.score.round(9)) for own in scored.values()]
    named = pd.concat(own.assign(model=name) for name, own in scored.items())
    for stacked in (
        named,
        named.drop(columns="messages"),
        named.drop(columns="model"),
        pd.concat(scored, names=["model"]),
    ):
        found = worldchat.evaluate(stacked)
        assert found.auc.tolist() == pytest.approx(aucs)
        assert found.vs_volume[0] == pytest.approx(aucs[0] - aucs[1])
