"""Label files, folds, accuracies and the tables that are made of them."""

import numpy as np
import pytest
from scipy.stats import PermutationMethod, wilcoxon
from support.labelling import Run, chat_of, errands, write_csv

from worldchat.errors import WorldchatError
from worldchat.report.figures import confusion_figure
from worldchat.results.arrays import read_arrays
from worldchat.results.files import read_document
from worldchat.roles.examples import Example, RoleExamples, assign_folds
from worldchat.roles.judging import accuracy, signed_rank_test

CONVERSATIONS, ACTIVITIES = zip(*errands(60), strict=True)
CHAT = chat_of(CONVERSATIONS)
SCORES = "accuracy", "accuracy_found_best"


def label(run, activities=ACTIVITIES, roles=None, test=range(40, 60)):
    """`test` has the numbers of the test side's conversations."""
    messages = [
        (f"{n}.{turn}", f"c{n}", "test" if n in test else "train") for n in range(60) for turn in (0, 1)
    ]
    roles = roles or [(f"c{n}", *pair) for n in range(60) for pair in [("Ann", "asker"), ("Bo", "helper")]]
    named = [(f"c{n}", activity) for n, activity in enumerate(activities)]
    write_csv(run.labels / "conversations.csv", [("id", "conversation", "split"), *messages])
    write_csv(run.labels / "activities.csv", [("conversation", "activity"), *named])
    write_csv(run.labels / "roles.csv", [("conversation", "speaker", "role"), *roles])
    return run


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """The found conversations cut each of the last five in two."""
    found = [name if float(name) >= 55 else name.split(".")[0] for name in CHAT["id"].to_pylist()]
    return label(Run(tmp_path_factory.mktemp("judged"), CHAT, found))()


def test_role_accuracy_is_a_mean_over_conversations():
    assert accuracy(np.array([1, 1, 1, 0, 0]), np.array([4, 4, 4, 4, 9])) == 0.375


@pytest.mark.parametrize("groups", [2, 5, 8])
def test_the_signed_rank_test_agrees_with_scipy_where_ranks_tie(groups):
    right, rival = np.random.default_rng(groups).random((2, 4 * groups)) < [[0.8], [0.4]]
    conversation = np.arange(4 * groups)
    differences = (right.astype(float) - rival).reshape(groups, 4).mean(axis=1)
    expected = wilcoxon(differences[differences != 0], method=PermutationMethod()).pvalue
    assert signed_rank_test(right, rival, conversation, conversation // 4)["p"] == pytest.approx(expected)


def test_the_signed_rank_test_pairs_whole_groups():
    right, conversation = np.ones(60, bool), np.arange(60)
    rival = np.array([turn > group for group in range(6) for turn in range(10)])
    outcome = signed_rank_test(right, rival, conversation, conversation // 10)
    assert outcome == pytest.approx({"difference": 0.35, "pairs": 6, "wins": 6, "losses": 0, "p": 2 / 2**6})
    assert signed_rank_test(right, right, conversation, conversation)["p"] == 1


def test_folds_keep_groups_whole_and_leave_the_test_side_out():
    examples = [
        Example(str(n), np.array([n]), n >= 80, f"g{n // 4}", activity="ab"[n // 4 % 2]) for n in range(100)
    ]
    fold = assign_folds(RoleExamples.of(examples, np.zeros(100, int)), 10, seed=0)
    assert (fold[80:] == -1).all()
    assert (np.ptp(fold.reshape(-1, 4), axis=1) == 0).all()
    assert sorted(fold[0:80:8]) == sorted(fold[4:80:8]) == list(range(10))


def test_paper_is_the_method_that_cross_validates_best(tmp_path):
    noisy = ["baking" if n % 3 == 0 else activity for n, activity in enumerate(ACTIVITIES)]
    judged = label(Run(tmp_path, CHAT), noisy)("labels", "learn", "judge")
    rows = [
        row
        for row in judged.rows("labelling", *SCORES)
        if (row["task"], row["model"]) == ("activity", "paper")
    ]
    validated = {row["method"]: row["accuracy"] for row in rows if row["side"] == "cv"}
    (tested,) = (row["method"] for row in rows if row["side"] == "test")
    assert validated[tested] == max(validated.values()) > min(validated.values())


def test_accuracies_follow_from_the_predictions(judged):
    tested = {(r["task"], r["model"]): r for r in judged.rows("labelling", *SCORES) if r["side"] == "test"}
    assert len(tested) == 8
    for (task, model), row in tested.items():
        own = [p for p in judged.rows("predictions") if (p["task"], p["model"]) == (task, model)]
        truth = [
            {"Ann": "asker", "Bo": "helper", "": ACTIVITIES[int(p["conversation"][1:])]}[p["speaker"]]
            for p in own
        ]
        assert row["accuracy"] == pytest.approx(np.mean(np.array([p["predicted"] for p in own]) == truth))
        cells = [c for c in judged.rows("confusion", "count") if (c["task"], c["model"]) == (task, model)]
        assert sum(cell["count"] for cell in cells) == len(own) == {"activity": 20, "role": 40}[task]
    assert tested["role", "best"]["accuracy"] == 1
    # In 5 of 20 conversations, one of the two speakers is missing from the nearest found one.
    assert tested["role", "best"]["accuracy_found_best"] == 1 - 5 / 20 / 2


def test_every_message_gets_its_speakers_role(judged):
    arrays, about = read_arrays(judged["assigned"])
    assert [about["roles"][role] for role in arrays["role"][:110]] == ["asker", "helper"] * 55
    assert tuple(about["activities"][own] for own in arrays["activity"][:110:2]) == ACTIVITIES[:55]
    assert about["validated"]
    assert [judged.rows("roles")[1][key] for key in ("conversation", "speaker", "role")] == [
        "0.0",
        "Bo",
        "helper",
    ]


def test_test_labels_change_no_guess(judged, tmp_path):
    changed = label(Run(tmp_path, CHAT), [*ACTIVITIES[:40], *["Unheard_Of"] * 20])("labels", "learn", "judge")
    before, after = ([row["predicted"] for row in run.rows("predictions")] for run in (judged, changed))
    assert before == after
    assert {path.name: path.read_bytes() for path in judged["model"].iterdir()} == {
        path.name: path.read_bytes() for path in changed["model"].iterdir()
    }


def test_the_test_sides_channels_change_no_cross_validation(tmp_path):
    def validated(first):
        channels = [first] * 20 + ["a", "b", "c", "c"] * 10
        chat = chat_of(
            [[("Ann", "hi", {"channel": name}), ("Bo", "hi", {"channel": name})] for name in channels]
        )
        (tmp_path / first).mkdir()
        run = label(Run(tmp_path / first, chat), channels, test=range(20))("labels", "learn", "judge")
        return [row for row in run.rows("labelling") if row["side"] == "cv"]

    assert validated("b") == validated("c") != []


def test_the_confusion_matrix_has_labels_down_and_guesses_across():
    cells = [("a", "a", 3), ("a", "b", 1), ("b", "b", 2)]
    rows = [{"task": "role", "model": "best", "label": a, "predicted": b, "count": n} for a, b, n in cells]
    assert confusion_figure(rows, "role").axes[0].images[0].get_array().tolist() == [[0.75, 0.25], [0, 1]]


def test_a_few_unknown_names_are_reported_and_skipped(tmp_path, caplog):
    roles = [
        ("c0", "Annie", "Teacher"),
        ("c0", "Zed", "learner"),
        ("c99", "Bo", "learner"),
        ("c1", "Bo", "lerner"),
    ]
    run = label(Run(tmp_path, CHAT, aliases=[{"name": "Ann", "also": ["Annie"]}]), roles=roles)("labels")
    assert RoleExamples.load(run["examples"]).labels["role"][:4].tolist() == ["teacher", "", "", "lerner"]
    assert "roles.csv, line 3: 'Zed' says nothing in conversation 'c0'" in caplog.text
    assert "roles.csv, line 4: there is no conversation 'c99'" in caplog.text
    assert "line 5: 'lerner' is read as a new role. Did you mean 'learner'?" in caplog.text


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ([("c0", "Zed", "asker")], "line 2: 'Zed' says nothing"),
        ([("elsewhere", "Ann", "asker")], "line 2: there is no conversation 'elsewhere'"),
        ([("c0", "Ann", "asker"), ("c0", "Ann", "helper")], "line 3: 'helper' contradicts 'asker'"),
    ],
)
def test_labels_that_cannot_be_used_stop_the_run(tmp_path, roles, message):
    with pytest.raises(WorldchatError, match=message):
        label(Run(tmp_path, CHAT), roles=roles)("labels")


def test_roles_need_their_conversations(tmp_path):
    run = label(Run(tmp_path, CHAT))
    (run.labels / "conversations.csv").unlink()
    with pytest.raises(WorldchatError, match=r"needs conversations\.csv"):
        run("labels")


@pytest.mark.parametrize(
    ("conversations", "settings", "reason"),
    [
        ([], {}, "no messages"),
        ([[("Ann", "...")]], {}, None),
        ([[("Ann", "wts bow")]], {"taxonomy": [{"activity": "duel", "roles": ["foe"]}]}, "knows no name"),
    ],
)
def test_without_labels_the_status_says_what_there_is(tmp_path, conversations, settings, reason):
    run = Run(tmp_path, chat_of(conversations), **settings)()
    assert run.rows("labelling") == []
    assert len(run.rows("roles")) == (reason is None)
    status = read_document(run("summarise")["status"])
    if reason:
        assert reason in status["reason"]
    else:
        assert status["reason"] is None
        for text in status["summary"], run.rows("roles")[0]["basis"], run["role_shares"].read_text():
            assert "unvalidated" in text
            assert "model-written" in text
        assert not read_arrays(run["assigned"])[1]["validated"]


@pytest.mark.parametrize("seed", range(6))
def test_any_small_set_of_labels_gives_every_speaker_a_role(tmp_path, seed):
    """Few conversations, wordless messages, missing labels, a single class, an empty side, a lone group."""
    random = np.random.default_rng(seed)
    texts = ["...", "wts bow", "how do i", "ok"][: random.integers(1, 5)]
    conversations = [
        [(str(random.choice([*"ABC"])), str(random.choice(texts))) for _ in range(random.integers(1, 4))]
        for _ in range(random.integers(1, 9))
    ]
    run = Run(tmp_path, chat_of(conversations))
    sides = random.choice(["train", "test"], len(conversations), p=[[0.7, 0.3], [1, 0], [0.2, 0.8]][seed % 3])
    speakers = {(n, line[0]) for n, lines in enumerate(conversations) for line in lines}
    messages = [(f"{n}.{t}", n, sides[n]) for n, lines in enumerate(conversations) for t in range(len(lines))]
    activities = [(n, random.choice(["", "x", "trading"][: 1 + seed % 4])) for n in range(len(conversations))]
    roles = [(*who, random.choice(["y", "", "z"][: 1 + seed % 5])) for who in sorted(speakers)]
    write_csv(run.labels / "conversations.csv", [("id", "conversation", "split"), *messages])
    write_csv(run.labels / "activities.csv", [("conversation", "activity"), *activities])
    write_csv(run.labels / "roles.csv", [("conversation", "speaker", "role"), *roles])
    rows = run().rows("roles", "confidence")
    assert {(int(float(row["conversation"])), row["speaker"]) for row in rows} == speakers
    assert all(0 < row["confidence"] <= 1 for row in rows)
    asked = {(str(n), speaker) for n, speaker, role in roles if role and sides[n] == "test"}
    assert {
        (row["conversation"], row["speaker"]) for row in run.rows("predictions") if row["speaker"]
    } == asked
