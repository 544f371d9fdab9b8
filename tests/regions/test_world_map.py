import math
from collections import Counter, defaultdict
from itertools import combinations, product

import numpy as np
import pyarrow as pa
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from worldchat.config.tasks import Map
from worldchat.corpus.encoding import tokenise
from worldchat.corpus.messages import Messages
from worldchat.regions import tree as distances_module
from worldchat.regions.segments import NothingToMap, Segments, count_words, find_segments
from worldchat.regions.tree import distances
from worldchat.regions.world_map import is_content_word, map_world, recovery
from worldchat.report.atlas import Tiles
from worldchat.simulation.world import simulate


def corpus(rows):
    """Rows of x, y, text and maybe a world's number."""
    x, y = (np.array([row[axis] for row in rows], float) for axis in (0, 1))
    world = np.array([row[3] if len(row) > 3 else 0 for row in rows])
    messages = Messages(np.arange(len(rows)), world, world * 0, x, y, ["a", "b"], ["ann"])
    return messages, tokenise(pa.array([row[2] for row in rows]), "words")


def random_rows(seed, count=150):
    rng = np.random.default_rng(seed)
    texts = (" ".join(f"w{word}" for word in rng.zipf(1.4, rng.integers(1, 9)) % 90) for _ in range(count))
    rows = [(*rng.uniform(-4, 4, 2), text) for text in texts]
    return [*rows, (30, 30, "?!"), (-50, 9, "..."), (math.nan, math.nan, "w1 nowhere")]


def naive_bags(rows, square):
    bags = defaultdict(Counter)
    for x, y, text in rows:
        for left, down in product((0, 1), repeat=2) if not math.isnan(x) else ():
            window = math.floor(2 * x / square) - left, math.floor(2 * y / square) - down
            bags[window].update(word for word in text.split() if word.isalnum())
    return dict(sorted(bags.items()))


def naive_distances(bags, smoothing):
    everything = sum(bags.values(), Counter())
    background = np.array(list(everything.values())) / everything.total()
    models = [
        smoothing * np.array([bag[word] for word in everything]) / bag.total() + (1 - smoothing) * background
        if bag
        else background
        for bag in bags.values()
    ]
    return np.array([(p @ np.log(p / q) + q @ np.log(q / p)) / 2 for p, q in combinations(models, 2)])


def found_distances(rows, square, smoothing):
    messages, words = corpus(rows)
    segments = find_segments(messages, square, 1000)
    return distances(count_words(messages, words, segments), segments.membership(), smoothing)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(Messages.stretches, "__defaults__", (37,))
    monkeypatch.setattr(distances_module, "_DENSE_WORDS", 3)
    monkeypatch.setattr(distances_module, "_SPARSE_ENTRIES", 40)
    monkeypatch.setattr(distances_module, "_ROWS", 16)


@pytest.mark.parametrize(("seed", "square", "smoothing"), [(0, 2, 0.9), (1, 1.5, 0.6), (2, 5, 0.99)])
def test_distances_equal_the_sum_over_the_whole_vocabulary(small_pieces, seed, square, smoothing):
    rows = random_rows(seed)
    expected = naive_distances(naive_bags(rows, square), smoothing)
    assert found_distances(rows, square, smoothing) == pytest.approx(expected, abs=1e-10)


def test_regions_and_terms_equal_a_naive_version():
    rows = random_rows(4, 600)
    bags = naive_bags(rows, 2)
    expected = fcluster(linkage(np.sqrt(naive_distances(bags, 0.9).clip(0)), "ward"), 8, "maxclust")
    found = map_world(*corpus(rows), Map(clusters=8, regions=3, filter_terms=False))
    segments = found.segments.to_pydict()
    assert list(zip(segments["x"], segments["y"], strict=True)) == list(bags)
    assert adjusted_rand_score(expected, segments["cluster"]) == 1
    sizes = sorted(Counter(expected).values(), reverse=True)
    assert np.bincount(segments["region"]).tolist() == [*sizes[:3], sum(sizes[3:])]

    everything = sum(bags.values(), Counter())
    own = sum((bag for bag, n in zip(bags.values(), segments["region"], strict=True) if n == 1), Counter())
    share = {word: count / own.total() for word, count in own.items()}
    clarity = {word: p * math.log(p * everything.total() / everything[word]) for word, p in share.items()}
    terms = [row for row in found.terms.to_pylist() if row["region"] == 1]
    assert [row["clarity"] for row in terms] == pytest.approx(sorted(clarity.values(), reverse=True)[:20])
    assert all(row["clarity"] == pytest.approx(clarity[row["term"]]) for row in terms)


def test_segments_with_the_same_words_are_never_parted():
    found = map_world(*corpus([(0, 0, "river water boat"), (9, 9, "dragon fight")]), Map())
    assert found.segments["cluster"].to_pylist() == [0] * 4 + [1] * 4


def test_too_many_segments_double_the_square_no_further_than_needed(small_pieces):
    messages, _ = corpus([(x, y, "hi") for x in range(32) for y in range(32)])
    squares = [find_segments(messages, 2, most).square for most in (33**2, 33**2 - 1, 17**2 - 1)]
    assert squares == [2, 4, 8]


@pytest.mark.parametrize("far", [3e7, -1e300])
def test_a_far_outlier_adds_four_segments_and_is_not_drawn(far):
    rows = [(x, y, "hello there") for x in range(9) for y in range(9)]
    found = map_world(*corpus([*rows, (far, 2, "lost")]), Map())
    assert (found.square, len(found.segments)) == (2, 104)
    tiles = Tiles(*(found.segments[name].to_numpy() for name in ("x", "y", "region")), 2)
    assert (tiles.outliers, tiles.bounds) == (4, (-1.5, 10.5, -1.5, 10.5))


def test_worlds_are_pooled_unless_some_are_chosen():
    both = corpus([(0, 0, "river", 0), (20, 0, "dragon", 1)])
    assert set(map_world(*both, Map()).terms["term"].to_pylist()) == {"river", "dragon"}
    assert map_world(*both, Map(worlds=["b"])).terms["term"].to_pylist() == ["dragon"]


@pytest.mark.parametrize(
    ("row", "worlds", "reason"),
    [
        ((math.nan, math.nan, "hi"), [], "coordinates"),
        ((0, 0, "?"), [], "word"),
        ((0, 0, "hi"), ["c"], "a, b"),
    ],
)
def test_nothing_to_map_says_why(row, worlds, reason):
    with pytest.raises(NothingToMap, match=reason):
        map_world(*corpus([row]), Map(worlds=worlds))


def test_the_filter_keeps_nouns_verbs_and_unknown_words():
    words = "dragon cave quickly beautiful great their didnt youre killed wurms level family better"
    assert list(filter(is_content_word, words.split())) == ["dragon", "killed", "wurms", "level", "family"]


def test_the_filter_keeps_short_words_of_scripts_without_spaces():
    assert list(filter(is_content_word, ["巨龙", "龙", "사냥", "狩り", "café"])) == [
        "巨龙",
        "龙",
        "사냥",
        "狩り",
    ]


def test_recovery_by_hand():
    segments = Segments(2, np.array([0, 10, 20], complex))
    terrain = pa.table({"x": [0.0, 10, 20, 99], "y": [0.0] * 4, "terrain": ["sea", "sea", "wood", "ice"]})
    rows = recovery(segments, np.array([0] * 6 + [1] * 6), terrain).to_pylist()
    assert [tuple(row.values())[:5] for row in rows] == [
        ("sea", 8, 0, 6 / 8, 1),
        ("wood", 4, 1, 1, 4 / 6),
        ("all", 12, None, 10 / 12, 10 / 12),
    ]


def test_the_simulated_terrain_comes_back():
    world = simulate(days=70, players=30, size=16, specialists=2, labelled=0)
    messages, words = corpus([(row["x"], row["y"], row["text"]) for row in world.chat.to_pylist()])
    region = map_world(messages, words, Map(clusters=8)).segments["region"].to_numpy()
    rows = recovery(find_segments(messages, 2, 1000), region, world.truth["terrain"]).to_pylist()
    countries = [row for row in rows if row["terrain"] not in ("town", "water", "all")]
    assert len({row["region"] for row in countries}) == 5 and rows[-1]["adjusted_rand"] > 0.4
