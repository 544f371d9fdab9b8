"""The paper's methods against loops over dictionaries, hand-worked values and scikit-learn."""

import math
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import SVC
from support.labelling import talks_of

from worldchat.config.tasks import PaperMethods
from worldchat.roles.paper import (
    MAJORITY,
    NAMES,
    SVM,
    Items,
    cross_validate,
    language_model_scores,
    nearest,
    nonverbal_features,
    predict_all,
    rescale,
    votes,
    within_limit,
)
from worldchat.roles.talks import ngrams_of

SETTINGS = PaperMethods(
    ngrams=[3], smoothing=[0.7], neighbours=[1, 5], squashing=[0.1], weights={"words": 0.3}
)
WORDS = ["a", "the", "sword", "swords", "shield", "gold", "golden", "heal", "healer", "run", "rune", "ore"]


@pytest.fixture(scope="module")
def sample():
    random = np.random.default_rng(1)
    labels = random.choice(3, 90, p=[0.2, 0.5, 0.3])
    tastes = random.dirichlet(np.ones(len(WORDS)), 3)
    conversations = [
        [
            (
                "Ann",
                " ".join(random.choice(WORDS, random.integers(1, 9), p=tastes[label])),
                {"x": x, "y": 2.0},
            )
            for x in random.random(random.integers(1, 4))
        ]
        for label in labels
    ]
    texts = [" ".join(line[1] for line in lines).split() for lines in conversations]
    return Items.of(talks_of(conversations), "activity", [3]), labels, texts


def test_ngrams_are_those_of_the_papers_example():
    found = [
        gram for word in ["did", "you", "find", "the", "mystery", "sword"] for gram in ngrams_of(word, 2)
    ]
    assert " ".join(found) == "di id yo ou fi in nd th he my ys st te er ry sw wo or rd"
    assert ngrams_of("ok", 4) == ["ok"]


def test_nonverbal_features_by_hand():
    lines = [
        ("Ann", "one two three", {"x": 0.0, "y": 0.0, "channel": "tell"}),
        ("Bo", "one", {"x": 9.0, "y": 2.0, "channel": "say"}),
        ("Ann", "one, two", {"x": 3.0, "y": 4.0, "channel": "say"}),
    ]
    talks = talks_of([lines, [("Cy", "?")]])
    nan = math.nan
    whole = [[2, 2 / 3, 3, 6, 2, 1, 4, 2, 10, 0, 5], [0, 0, 1, 0, 1, 2, nan, nan, 0, 0, 0]]
    np.testing.assert_allclose(nonverbal_features(talks, "activity"), whole)
    np.testing.assert_allclose(
        nonverbal_features(talks, "role")[0], [2.5, 0.25, 2, 5, 2, 0, 1.5, 2, 20, 0, 5]
    )


def test_rescaling_uses_the_training_range():
    training = np.tile([[2.0], [6.0]], len(NAMES))
    training[:, -1] = 7
    scaled = rescale(np.tile([[3.0], [9.0], [np.nan]], len(NAMES)), training, 20, {"length_variance": 0.5})
    assert scaled[:, [0, 1, -1]].tolist() == [[5, 2.5, 0], [20, 10, 0], [0, 0, 0]]


def test_language_model_by_hand():
    texts = ["buy gold", "gold gold", "run", "gold run unseen"]
    counts = Items.of(talks_of([[("Ann", text)] for text in texts]), "activity", []).counts["word"]
    scores = language_model_scores(counts[:3], np.array([0, 0, 1]), counts[3:], 0.8)
    expected = [2 / 3 * (0.8 * 3 / 4 + 0.2 * 3 / 5) * (0.2 / 5), 1 / 3 * (0.2 * 3 / 5) * (0.8 + 0.2 / 5)]
    np.testing.assert_allclose(np.exp(scores[0]), expected)


def naive_similarity(name, a, b, frequencies, documents):
    product = sum(a[w] * b.get(w, 0) for w in a)
    aa, bb = (sum(value**2 for value in v.values()) for v in (a, b))
    if name.startswith("TF/IDF"):
        size_a, size_b = (sum(v[w] for w in v if isinstance(w, str)) for v in (a, b))
        return sum(
            a[w]
            / (a[w] + 0.1 * size_a)
            * b[w]
            / (b[w] + 0.1 * size_b)
            * math.log((documents + 1) / (frequencies[w] + 0.5)) ** 2
            for w in a.keys() & b.keys()
        )
    return {
        "inner product": product,
        "Euclidean": -math.sqrt(sum((a.get(w, 0) - b.get(w, 0)) ** 2 for w in a.keys() | b.keys())),
        "Dice": 2 * product / (aa + bb),
        "cosine": product / math.sqrt(aa * bb),
        "Jaccard": product / (aa + bb - product),
    }[name]


@pytest.mark.parametrize("extent", ["", " + non-verbal"])
@pytest.mark.parametrize("space", ["binary", "word counts", "char 3-gram counts"])
def test_vector_methods_equal_naive_ones(sample, space, extent):
    items, labels, texts = sample
    guesses = predict_all(items[np.arange(75)], labels[:75], items[np.arange(75, 90)], SETTINGS)
    if space.startswith("char"):
        texts = [[word[i : i + 3] for word in text for i in range(max(1, len(word) - 2))] for text in texts]
    vectors = [dict(Counter(set(text) if space == "binary" else text)) for text in texts]
    if extent:
        largest = max(max(vector.values()) for vector in vectors[:75])
        extra = rescale(items.nonverbal, items.nonverbal[:75], largest, SETTINGS.weights)
        vectors = [
            vector | {i: x for i, x in enumerate(row) if x}
            for vector, row in zip(vectors, extra, strict=True)
        ]
    frequencies = Counter(w for vector in vectors[:75] for w in vector)
    centroids = [Counter() for _ in range(3)]
    for vector, label in zip(vectors[:75], labels, strict=False):
        centroids[label].update({w: value / sum(labels[:75] == label) for w, value in vector.items()})
    checked = 0
    for name in ["inner product", "Euclidean", "Dice", "cosine", "Jaccard", "TF/IDF (K=0.1)"]:
        for number, query in enumerate(vectors[75:]):
            near = [naive_similarity(name, query, centroid, frequencies, 75) for centroid in centroids]
            assert near[guesses[f"{name} / {space}{extent} / centroid"][number]] == pytest.approx(max(near))
            near = np.array([naive_similarity(name, query, other, frequencies, 75) for other in vectors[:75]])
            ranked = np.argsort(-near, kind="stable")[:6]
            gaps = -np.diff(near[ranked])
            if ((gaps > 1e-5) | (gaps == 0) & (name in ("inner product", "Euclidean")) & (not extent)).all():
                for k in (1, 5):
                    winner = Counter(labels[ranked[:k]]).most_common(1)[0][0]
                    assert guesses[f"{name} / {space}{extent} / {k}-NN"][number] == winner
                checked += 1
    assert checked >= 25


def test_svm_equals_scikit_learn_with_its_own_kernel(sample):
    items, labels, _ = sample
    counts = items.counts["word"]
    extra = rescale(items.nonverbal, items.nonverbal[:50], counts[:50].max(), SETTINGS.weights)
    features = np.hstack([TfidfTransformer().fit(counts[:50]).transform(counts).toarray(), extra])
    expected = SVC(C=1, gamma=0.01).fit(features[:50], labels[:50]).predict(features[50:])
    guesses = predict_all(items[np.arange(50)], labels[:50], items[np.arange(50, 90)], SETTINGS)
    assert len(set(expected)) > 1
    assert guesses[SVM].tolist() == expected.tolist()
    assert set(guesses[MAJORITY]) == {Counter(labels[:50]).most_common(1)[0][0]}


@pytest.mark.parametrize("targets", [1, 3, 19, 20, 21, 500])
def test_nearest_equals_a_stable_sort(targets):
    values = np.random.default_rng(targets).integers(0, 30, (40, targets)).astype(float)
    assert (nearest(values, 5) == np.argsort(-values, axis=1, kind="stable")[:, :5]).all()


def test_a_tied_vote_goes_to_the_nearer_label():
    assert [int(own[0]) for own in votes(np.array([[2, 0, 0, 2, 1]]), [1, 3, 4, 9])] == [2, 0, 2, 2]


def test_a_fold_never_sees_its_own_labels_and_threads_change_nothing(sample):
    items, labels, _ = sample
    fold = np.arange(90) % 3
    before = cross_validate(items, labels, fold, SETTINGS)
    after = cross_validate(items, np.where(fold == 0, (labels + 1) % 3, labels), fold, SETTINGS, threads=2)
    assert len(before) == 2 + 2 + 3 * 2 * 6 * 3
    assert all((before[name][fold == 0] == after[name][fold == 0]).all() for name in before)
    assert any((before[name] != after[name]).any() for name in before)


def test_the_limit_keeps_conversations_whole():
    conversation = np.repeat(np.arange(100), 3)
    assert sorted(Counter(conversation[within_limit(conversation, 50, 0)]).values()) == [3] * 17
