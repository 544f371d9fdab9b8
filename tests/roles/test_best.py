"""The starter model, and what `best` learns from labels."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from support.labelling import errands, part_of, talks_of

from worldchat.config.tasks import PAPER_TAXONOMY, TaxonomyEntry
from worldchat.corpus.messages import Texts
from worldchat.roles.best.joint import Evidence, fit_combiner
from worldchat.roles.best.labeller import Labeller, starter_labeller, train_labeller
from worldchat.roles.scheme import TASKS, Scheme, complementary_pairs, listed_names

PAPER = Scheme.of(PAPER_TAXONOMY, {})
# None of these lines is among the starter's own.
PLAIN = [
    ("trading", ["seller", "buyer"], ["WTS saddle, only 35 gold", "too pricey, would you take 20?"]),
    ("knowledge transfer", ["learner", "teacher"], ["how do I tame a wolf?", "you have to right click it"]),
    ("adventuring", ["leader", "adventurer"], ["stay behind me, ill pull the ogre", "oom, need heals"]),
    (
        "crafting",
        ["customer", "craftsman"],
        ["could you craft me a dagger", "i can forge it, bring the mats"],
    ),
    ("social structures", ["organizer", "member"], ["our clan is recruiting", "could I join, invite me"]),
    (
        "story telling",
        ["narrator", "listener"],
        ["last night we got lost and then he fell", "no way, tell me more"],
    ),
    ("other", ["other", "other"], ["zzz", "qqq"]),
]
PLAIN_TALKS = [list(zip(["Ann", "Bo"], texts, strict=True)) for *_, texts in PLAIN]
PLAIN_LABELS = {"activity": [one[0] for one in PLAIN], "role": [role for one in PLAIN for role in one[1]]}


def train(conversations, **used):
    talks, scheme = talks_of(conversations), Scheme.of(PAPER_TAXONOMY, used)
    labels = {task: scheme.number(task, used.get(task, [""] * len(talks.items(task)[1]))) for task in TASKS}
    return train_labeller(scheme, talks, labels, np.arange(len(talks)) % 3)


def guess(labeller, conversations):
    guesses = labeller.predict(talks_of(conversations))
    return {task: labeller.scheme.name(task, guesses[task]).tolist() for task in TASKS}


@pytest.fixture(scope="module")
def learned():
    conversations, activities = zip(*errands(40), strict=True)
    return train(conversations, activity=activities, role=["asker", "helper"] * 40)[0]


def test_the_starter_labels_plain_cases():
    assert guess(starter_labeller(PAPER), PLAIN_TALKS) == PLAIN_LABELS


def test_small_talk_gives_the_starter_no_role():
    texts = ["hi", "brb dinner", "lol", "my cat is on the keyboard", "this server is laggy", "good night all"]
    guesses = guess(starter_labeller(PAPER), [list(zip(["Ann", "Bo"] * 3, texts, strict=True))])
    assert guesses == {"activity": ["other"], "role": ["other", "other"]}


@pytest.mark.parametrize("activities", [["trading"], ["trading", "trading", "crafting"], ["duelling"]])
def test_a_handful_of_labels_keeps_what_the_starter_knew(activities):
    conversations = [
        [("Cy", f"the zorb{n} is here"), ("Di", "a zorb for me")] for n in range(len(activities))
    ]
    labeller, _ = train(conversations, activity=activities, role=["seller", "buyer"] * len(activities))
    assert guess(labeller, PLAIN_TALKS) == PLAIN_LABELS


def test_a_handful_of_labels_teaches_a_games_own_words():
    slang = [[("Cy", "flogging zorbs"), ("Di", "gimme zorbs")], [("Cy", "yarn: moons past"), ("Di", "gasp")]]
    assert guess(starter_labeller(PAPER), slang)["activity"] == ["other", "other"]
    truth = {"activity": ["trading", "story telling"], "role": ["seller", "buyer", "narrator", "listener"]}
    labeller, _ = train(slang * 3, **{task: names * 3 for task, names in truth.items()})
    assert guess(labeller, slang) == truth


def trios(count, seed, alike):
    """Two speakers give their roles away. The silent third has the role that is left, or else theirs."""
    random, names = np.random.default_rng(seed), np.array(["red", "green", "blue"])
    conversations, roles = [], []
    for _ in range(count):
        cast = names[[random.integers(3)] * 3 if alike else random.permutation(3)].tolist()
        silent = random.integers(3)
        conversations.append([(f"p{i}", "mm" if i == silent else f"call {cast[i]}") for i in range(3)])
        roles += cast
    return conversations, roles


@pytest.mark.parametrize("alike", [False, True])
def test_which_roles_go_together_is_learned_and_not_assumed(alike):
    conversations, roles = trios(90, 0, alike)
    fresh, expected = trios(30, 1, alike)
    assert guess(train(conversations, role=roles)[0], fresh)["role"] == expected


def test_the_activity_settles_a_role_that_words_do_not():
    conversations, activities = zip(*errands(60), strict=True)
    conversations = [[*lines, ("Cy", "mm"), ("Di", "mm"), ("Ed", "mm")] for lines in conversations]
    roles = [role for activity in activities for role in ["asker", "helper", *[f"{activity} fan"] * 3]]
    labeller, _ = train(conversations[:50], activity=activities[:50], role=roles[:250])
    assert guess(labeller, conversations[50:])["role"] == roles[250:]


def test_cross_validated_guesses_of_random_labels_are_at_chance():
    random = np.random.default_rng(0)
    conversations = [[("Ann", " ".join(f"w{n}x" for n in random.integers(0, 3000, 8)))] for _ in range(240)]
    labels = random.choice(["heads", "tails"], 240).tolist()
    labeller, held_out = train(conversations, activity=labels)
    assert np.mean(labeller.scheme.name("activity", held_out["activity"]) == labels) < 0.62


def test_names_worlds_dates_and_other_conversations_change_nothing(learned):
    lines = [("Ann", "kindly fetch the keels"), ("Bo", "behold a mast"), ("Ann", "?")]
    renamed = [({"Ann": "Bo", "Bo": "Ann"}[speaker], text) for speaker, text in lines]
    alone, among = (learned.probabilities(talks_of(own)) for own in ([lines], [*PLAIN_TALKS, renamed]))
    for task in TASKS:
        np.testing.assert_allclose(alone[task], among[task][-len(alone[task]) :], atol=1e-9)


def test_parts_and_a_stored_model_give_the_same(learned, tmp_path):
    learned.save(tmp_path)
    talks = talks_of([*PLAIN_TALKS, *(lines for lines, _ in errands(9, seed=5))])
    parts = [part_of(talks, own) for own in np.array_split(np.arange(len(talks)), 5)]
    assert len(parts) > 3
    for task, expected in learned.probabilities(talks).items():
        pieces = [Labeller.load(tmp_path).probabilities(part)[task] for part in parts]
        np.testing.assert_allclose(np.concatenate(pieces), expected, atol=1e-9)


def test_the_combiner_is_a_logistic_regression():
    random = np.random.default_rng(0)
    features = random.normal(size=(3000, 4))
    labels = (features @ random.normal(size=(4, 3)) + random.gumbel(size=(3000, 3))).argmax(axis=1)
    evidence = Evidence([np.zeros((3000, 3))], [1.0], features)
    expected = LogisticRegression(C=1 / 40).fit(features, labels).predict_proba(features)
    np.testing.assert_allclose(fit_combiner(evidence, labels).probabilities(evidence), expected, atol=0.02)


def test_labels_add_to_the_taxonomy_or_replace_it():
    listed = listed_names(PAPER_TAXONOMY)
    assert Scheme.of(PAPER_TAXONOMY, {"activity": ["duel", "duel", "race"]}).names == {
        "activity": [*listed["activity"], "duel", "race"],
        "role": listed["role"],
    }
    own = Scheme.of(PAPER_TAXONOMY, {"role": ["medic", "scout"] * 3})
    assert own.names == {"activity": ["other"], "role": ["medic", "scout"]}
    assert Scheme.of(PAPER_TAXONOMY, {"role": ["buyer", "seller"] * 150}).names["role"] == ["seller", "buyer"]


def test_pairs_come_from_the_taxonomy_or_the_labels(learned):
    def pairs(labeller):
        return complementary_pairs(labeller.scheme, labeller.joint.company)

    assert pairs(starter_labeller(PAPER)) == [tuple(kind.roles) for kind in PAPER_TAXONOMY[:-1]]
    assert (
        pairs(starter_labeller(Scheme.of([TaxonomyEntry(activity="raid", roles=["a", "b", "c"])], {}))) == []
    )
    assert pairs(learned) == [("asker", "helper")]


def topics(count, seed):
    """Thirty topics, each with a few words of its own among many common ones."""
    random = np.random.default_rng(seed)
    words = np.array(
        ["".join(own) for own in np.random.default_rng(9).choice([*"abcdefghijklmnop"], (300, 6))]
    )
    topic = np.arange(count) % 30
    texts = [
        " ".join(words[[*(5 * own + random.integers(5, size=2)), *random.integers(300, size=5)]])
        for own in topic
    ]
    return texts, [f"t{own}" for own in topic]


def test_it_keeps_up_with_a_plain_svm_on_many_topics_with_few_labels():
    (texts, labels), (fresh, truth) = topics(120, 0), topics(600, 1)
    labeller, _ = train([[("Ann", text)] for text in texts], activity=labels)
    own = np.equal(guess(labeller, [[("Ann", text)] for text in fresh])["activity"], truth).mean()
    plain = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC()).fit(texts, labels)
    assert own >= plain.score(fresh, truth) - 0.01


@pytest.mark.parametrize("telling", [True, False])
def test_the_encoder_is_used_only_where_it_helps(telling, tmp_path):
    """A stand-in for it knows each line's label, where the words do not, or else is noise, where they do."""
    random, labels = np.random.default_rng(0), np.array(["heads", "tails"] * 40)
    texts = ["".join(random.choice([*"abcdefgh"], 9)) if telling else label for label in labels]
    vectors = random.normal(size=(80, 8)) + 3 * telling * (labels == "heads")[:, None] - 1.5 * telling

    class Encoded(Texts):
        def vectors(self):
            return vectors[self.positions]

    talks = talks_of([[("Ann", text)] for text in texts])
    talks.messages = replace(talks.messages, text=Encoded(None, range(80), "an encoder"))
    scheme = Scheme.of(PAPER_TAXONOMY, {"activity": labels.tolist()})
    numbers = {"activity": scheme.number("activity", labels[:60]), "role": np.full(60, -1)}
    train_labeller(scheme, part_of(talks, np.arange(60)), numbers, np.arange(60) // 12)[0].save(tmp_path)
    labeller = Labeller.load(tmp_path)
    assert ("activity_meaning" in labeller.scorers) == telling
    assert (scheme.name("activity", labeller.predict(talks)["activity"]) == labels).all()
